// Launching from a production program.

#include <thread>

#include "hone/gemv.hpp"
#include "runtime/execute/executable.hpp"
#include "runtime/store/problem_file.hpp"
#include "tests/runtime/spy.hpp"
#include "tests/runtime/toy.hpp"

namespace hone::test {
namespace {

std::vector<float> ramp(int count, float factor = 1) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) values[i] = factor * float(i);
  return values;
}

TEST_CASE("an inexact match warns once, and an exact one never") {
  Store store;
  store.add({10, 10}, "block=32");
  const Launcher<Twice<>> twice({}, store.options());
  const Buffer<float> in(stream(), ramp(200));
  Buffer<float> out(device(), 200);
  twice(stream(), {10, 10}, out, in);
  CHECK(store.warnings.empty());
  for (const std::int64_t cols : {11, 12, 20, 20}) twice(stream(), {10, cols}, out, in);
  REQUIRE(store.warnings.size() == 1);
  check_holds(store.warnings[0], "the match is 'nearest'");
  CHECK(out.download(stream()) == ramp(200, 2));
}

TEST_CASE("awkward pointers get a config that holds for them") {
  Store store;
  store.add({10, 10}, "block=32,vector=2", "block=32");
  const auto bound = Launcher<Twice<>>({}, store.options()).bind(device(), {10, 10});
  Buffer<float> data(stream(), ramp(101)), out(device(), 100);
  const auto vector_of = [](const Choice& choice) { return to_string(choice.config.at("vector")); };
  CHECK(vector_of(bound.choice(out, data)) == "2");

  SUBCASE("misaligned") {
    CHECK(vector_of(bound.choice(out, {data, 1})) == "1");
    CHECK(bound.choice(out, {data, 1}).match == Match::exact);
    bound(stream(), out, {data, 1});
    CHECK(out.download(stream())[99] == 200);
  }
  SUBCASE("in place") {
    CHECK(vector_of(bound.choice(data, data)) == "1");
    bound(stream(), data, data);
    CHECK(data.download(stream())[99] == 198);
  }
  SUBCASE("overlapping, which no config allows") {
    check_holds(message_of<UsageError>([&] { bound(stream(), {data, 1}, data); }),
                "'out' and 'in' overlap");
    CHECK(data.download(stream()) == ramp(101));
  }
}

TEST_CASE("a buffer that cannot be the argument is refused before the launch") {
  Store store;
  const Launcher<Twice<>> twice({}, store.options());
  Buffer<float> small(device(), 99), large(device(), 100);
  const auto refusal = [&](DevicePointer<const float> in) {
    return message_of<UsageError>([&] { twice(stream(), {10, 10}, large, in); });
  };
  CHECK(refusal(small) == "twice: 'in' has 99 elements, but the problem needs 100");
  CHECK(refusal(static_cast<float*>(nullptr)) == "twice: 'in' is null");
  if (device().info().backend == Backend::opencl) {
    check_holds(refusal(static_cast<_cl_mem*>(small.native())), "has 99 elements");
    check_holds(refusal(ramp(100).data()), "is cuda memory");
  }
  check_holds(message_of<UsageError>([&] { twice(stream(), {-1, 10}, large, small); }),
              "would have -10 elements");
}

TEST_CASE("1,000 unseen sizes take one compile and bounded memory") {
  Spy& spy = Spy::fresh();
  const Stream queue{Device(spy)};
  const Launcher<Gemv<float>> launcher(
      {}, {.pinned = parse_settings("lanes=8,rows_per_block=4"), .capacity = 16});
  const Buffer<float> ones(queue, std::vector<float>(30'000, 1));
  Buffer<float> y(queue.device(), 3);
  for (int size = 1; size <= 1000; ++size) {
    launcher(queue, {3, size * 10}, y, ones, ones);
    REQUIRE(y.download(queue)[2] == float(size * 10));
  }
  CHECK(spy.loads == 1);
  CHECK(spy.allocations < 50);
  CHECK(spy.live_allocations <= 2 + 2 * 16);
}

TEST_CASE("16 threads that make the first call compile once, and share no scratch") {
  const TempFolder cold;
  const ScopedVariable cache("HONE_CACHE_DIR", cold.path().c_str());
  Spy& spy = Spy::fresh();
  const Launcher<Gemv<float>> launcher({}, {.pinned = parse_settings("lanes=8,rows_per_block=4")});
  constexpr int cols = 50'000;
  std::vector<int> right(16);
  {
    std::vector<std::jthread> callers;
    callers.reserve(16);
    for (int t = 0; t < 16; ++t) {
      callers.emplace_back([&, t] {
        const Stream own{Device(spy)};
        const Buffer<float> values(own, std::vector<float>(cols, float(t)));
        Buffer<float> y(own.device(), 1);
        for (int i = 0; i < 20; ++i) {
          launcher(own, {1, cols}, y, values, values);
          right[t] += y.download(own)[0] == float(cols * t * t) ? 1 : 0;
        }
      });
    }
  }
  CHECK(spy.compiles == 1);
  CHECK(right == std::vector<int>(16, 20));
}

TEST_CASE("each stream has scratch of its own") {
  Plan plan(device().info(), {});
  const int slot = plan.scratch<float>("scratch", 4).handle().index;
  detail::Executable executable(device().context(), std::move(plan).data());
  const Stream other(device());
  void* const first = executable.scratch(stream().native(), slot).memory;
  CHECK(executable.scratch(other.native(), slot).memory != first);
  CHECK(executable.scratch(stream().native(), slot).memory == first);
}

TEST_CASE("a captured graph keeps its scratch to itself, for good") {
  Spy& spy = Spy::fresh();
  {
    Plan plan(device().info(), {});
    const int slot = plan.scratch<float>("scratch", 4).handle().index;
    detail::Executable executable(spy, std::move(plan).data());
    const auto scratch_in = [&](std::uint64_t capture) {
      spy.pretended_capture = capture;
      executable.call(stream().native(), {});
      return executable.scratch(stream().native(), slot).memory;
    };
    void* const warm = scratch_in(0);
    CHECK(scratch_in(1) == warm);
    CHECK(scratch_in(1) == warm);
    void* const second = scratch_in(2);
    CHECK(second != warm);
    CHECK(scratch_in(0) != second);
  }
  CHECK(spy.live_allocations == 2);
}

TEST_CASE("a warm launch does not wait, allocate or read a file") {
  Store store;
  store.add({10, 10}, "block=32");
  Spy& spy = Spy::fresh();
  const Stream queue{Device(spy)};
  const Launcher<Twice<>> twice({}, store.options());
  const Launcher<Gemv<float>> split({}, {.pinned = parse_settings("lanes=8,rows_per_block=4")});
  const Buffer<float> in(queue, ramp(5000));
  Buffer<float> out(queue.device(), 100);
  const auto launch_both = [&] {
    twice(queue, {10, 10}, out, in);
    split(queue, {1, 5000}, out, in, in);
  };
  launch_both();
  write_text(store.file(), "no longer readable");

  const int calls = spy.allocations + spy.waits + spy.loads;
  spy.mute_launches = true;
  const std::int64_t heap_calls = heap_allocations();
  for (int i = 0; i < 100; ++i) launch_both();
  CHECK(heap_allocations() == heap_calls);
  CHECK(spy.allocations + spy.waits + spy.loads == calls);
  CHECK(spy.launches == 202);
  CHECK(store.warnings.empty());
}

TEST_CASE("the binary cache spares a compile, and a damaged entry only costs one") {
  const TempFolder folder;
  const ScopedVariable cache("HONE_CACHE_DIR", folder.path().c_str());
  const auto compiles_of_a_new_process = [] {
    Spy& spy = Spy::fresh();
    (void)Launcher<Twice<>>({}, {.pinned = Settings{}}).bind(Device(spy), {4, 4});
    return spy.compiles.load();
  };
  CHECK(compiles_of_a_new_process() == 1);
  CHECK(compiles_of_a_new_process() == 0);
  const auto [path, contents] = files_below(folder / "binaries").at(0);
  write_text(path, contents.substr(0, contents.size() - 10));
  CHECK(compiles_of_a_new_process() == 1);
}

TEST_CASE("production runs with no HOME, and with a cache that cannot be written") {
  const ScopedVariable home("HOME", nullptr), xdg("XDG_CACHE_HOME", nullptr);
  for (const char* folder : {static_cast<const char*>(nullptr), "/proc/version/cache"}) {
    const ScopedVariable cache("HONE_CACHE_DIR", folder);
    const Stream queue{Device(Spy::fresh())};
    Buffer<float> data(queue, ramp(16));
    Launcher<Twice<>>({}, {.configs = "/proc/version/configs", .warn = [](const std::string&) {}})(
        queue, {4, 4}, data, data);
    CHECK(data.download(queue) == ramp(16, 2));
  }
}

TEST_CASE("HONE_VERIFY checks an inexact match once, on the caller's data") {
  const ScopedVariable verify("HONE_VERIFY", "1");
  Store store;
  store.add({10, 10}, "wrong=true");
  store.add({900, 1}, "block=32");
  Spy& spy = Spy::fresh();
  const Stream queue{Device(spy)};
  const Launcher<Twice<>> twice({}, store.options());
  Buffer<float> data(queue, ramp(1000)), out(queue.device(), 1000);
  check_holds(message_of<WrongResult>([&] { twice(queue, {10, 11}, out, data); }),
              "out[0] is 1, expected 0");

  twice(queue, {1000, 1}, data, data);
  const int waits = spy.waits;
  twice(queue, {1000, 1}, data, data);
  CHECK(spy.waits == waits);
  CHECK(data.download(queue) == ramp(1000, 4));
}

TEST_CASE("problems without an exact match are recorded with their counts, across runs") {
  Store store;
  store.add({10, 10}, "block=32");
  LaunchOptions options = store.options();
  options.record = store.folder / "missed.json";
  options.capacity = 1;
  Buffer<float> data(stream(), ramp(200));
  for (int run = 0; run < 2; ++run) {
    const Launcher<Twice<>> twice({}, options);
    for (const std::int64_t cols : {11, 10, 12, 12, 10, 12})
      twice(stream(), {10, cols}, data, data);
  }
  const auto problems = detail::read_problems(options.record);
  REQUIRE(problems.size() == 2);
  CHECK(to_string(problems[0].problem) == "type=f32,rows=10,cols=12,negate=false");
  CHECK(problems[0].count == 6);
  CHECK(problems[1].count == 2);
}

}  // namespace
}  // namespace hone::test
