// What must throw while tracing, and with which line. What must not compile is in rejected.cpp.

#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

/// The kernel sets `line` on the line that the message must name.
void check_refused(const std::string& reason,
                   const std::function<void(Out<float>, In<float>, int&)>& kernel) {
  int line = 0;
  const std::string message = message_of<TraceError>(
      [&] { trace([&](Out<float> out, In<float> a) { kernel(out, a, line); }); });
  check_holds(message, reason);
  check_holds(message, std::string(__FILE__) + ":" + std::to_string(line) + ": ");
}

TEST_CASE("a value that is used outside its scope names the line of the use") {
  check_refused("outside the device loop or branch", [](Out<float> out, In<float> a, int& line) {
    Value<float> leaked;
    when(thread_id() == 0, [&] { out[0] = leaked = a[0]; });
    line = __LINE__ + 1;
    out[1] = leaked + 1.F;
  });
  check_refused("outside the device loop or branch", [](Out<float> out, In<float>, int& line) {
    std::vector<Index> counters;
    for (const Index i : range(4)) counters.push_back(i);
    line = __LINE__ + 1;
    out[counters[0]] = 0.F;
  });
}

TEST_CASE("a Value that is rebound inside a device loop or branch points to Var") {
  check_refused("make it a Var", [](Out<float> out, In<float> a, int& line) {
    Value<float> sum = 0.F;
    line = __LINE__ + 1;
    for (const Index i : range(4)) sum = sum + a[i];
    out[0] = sum;
  });
  check_refused("make it a Var", [](Out<float> out, In<float> a, int& line) {
    Value<float> chosen = a[0];
    const Value<float> other = a[1];
    line = __LINE__ + 1;
    when(thread_id() == 0, [&] { chosen = other; });
    out[0] = chosen;
  });
}

TEST_CASE("a host break or return out of a device loop names the loop") {
  check_refused("break_loop()", [](Out<float> out, In<float>, int& line) {
    line = __LINE__ + 1;
    for (const Index i : range(4)) {
      out[i] = 1.F;
      break;
    }
    out[9] = 1.F;
  });
  check_refused("break_loop()", [](Out<float>, In<float>, int& line) {
    line = __LINE__ + 1;
    for ([[maybe_unused]] const Index i : range(4)) return;
  });
}

TEST_CASE("an empty when points to exit_thread") {
  check_refused("exit_thread()", [](Out<float>, In<float>, int& line) {
    line = __LINE__ + 1;
    when(global_id() >= 5, [] {});
  });
}

TEST_CASE("smaller mistakes name their line too") {
  check_refused("does not fit in i32", [](Out<float>, In<float>, int& line) {
    line = __LINE__ + 1;
    (void)(cast<int>(thread_id()) + 3'000'000'000);
  });
  check_refused("a power of two", [](Out<float>, In<float> a, int& line) {
    line = __LINE__ + 1;
    (void)a.load(0, 3);
  });
  check_refused("does not divide the block of 64", [](Out<float>, In<float> a, int& line) {
    line = __LINE__ + 1;
    group_sum(a[0], 48);
  });
  check_refused("need a device loop", [](Out<float>, In<float>, int& line) {
    line = __LINE__ + 1;
    break_loop();
  });
  check_refused("never given a value", [](Out<float> out, In<float>, int& line) {
    const Value<float> empty;
    line = __LINE__ + 1;
    out[0] = empty;
  });
}

TEST_CASE("values and buffers do not carry over to another kernel or plan") {
  Value<float> kept;
  std::optional<In<float>> buffer;
  trace([&](Out<float>, In<float> a) {
    kept = a[0];
    buffer = a;
  });
  check_holds(
      message_of<TraceError>([&] { trace([&](Out<float> out, In<float>) { out[0] = kept; }); }),
      "another kernel");
  check_holds(message_of<TraceError>(
                  [&] { trace([&](Out<float> out, In<float>) { out[0] = (*buffer)[0]; }); }),
              "another plan");
  check_holds(message_of<TraceError>([] { thread_id(); }), "only inside the kernel");
}

TEST_CASE("nesting past the limit is refused") {
  const std::function<void()> nest = [&] { when(thread_id() > 0, nest); };
  check_holds(message_of<TraceError>([&] { trace([&](Out<float>, In<float>) { nest(); }); }),
              "nested more than 100 deep");
}

}  // namespace
}  // namespace hone::test
