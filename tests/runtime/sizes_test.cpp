// Sizes as symbols: a new size is launched without a trace, and runs what the lookup would give it.

#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "hone/gemv.hpp"
#include "hone/scaled_gemv.hpp"
#include "hone/sizes.hpp"
#include "hone/stream.hpp"
#include "runtime/store/problem_file.hpp"
#include "tests/runtime/spy.hpp"
#include "tests/runtime/toy.hpp"

namespace hone::test {
namespace {

/// Plans that a config's trace at the first problem gives for the others, where it serves them, are
/// those of fresh traces. Returns how many it has served.
int check_resized(const Workload& workload, const std::vector<Settings>& problems,
                  const std::string& choices) {
  const DeviceInfo h100 = device_profile("h100");
  const auto plan_at = [&](const Settings& problem, const Settings& config) {
    return detail::make_plan(workload, problem, config, h100);
  };
  const Settings first = workload.problem(problems[0], h100);
  const Settings config = workload.space(first, h100).complete(parse_settings(choices));
  const detail::PlanData traced = plan_at(first, config);
  int served = 0;
  for (const Settings& given : problems) {
    const Settings problem = workload.problem(given, h100);
    const detail::Coordinates place = workload.model().coordinates(problem);
    std::vector<std::int64_t> numbers(traced.formulas.steps.size());
    if (!traced.formulas.evaluate({place.symbols.data(), place.symbol_count}, numbers)) continue;
    ++served;
    CAPTURE(to_string(problem));
    CHECK(traced.resized(numbers).fingerprint() == plan_at(problem, config).fingerprint());
  }
  return served;
}

TEST_CASE("a plan that serves other sizes is the plan that they would be traced to") {
  std::mt19937 random(1);
  const auto side = [&] { return std::int64_t(std::exp2(2 + 14 * double(random()) * 0x1p-32)); };
  for (const bool transpose : {false, true}) {
    std::vector<Settings> shapes{{{"rows", 500}, {"cols", 700}, {"transpose", transpose}}};
    for (int i = 0; i < 30; ++i)
      shapes.push_back({{"rows", side()}, {"cols", side()}, {"transpose", transpose}});
    CHECK(check_resized(Gemv<float>{}, shapes, "split=0") > 15);
    CHECK(check_resized(Gemv<double>{}, shapes, "split=4") > 5);
    CHECK(check_resized(ScaledGemv<bf16>{}, shapes, "") > 5);
  }
  std::vector<Settings> lengths{{{"n", 100'000}}};
  for (int i = 0; i < 20; ++i) lengths.push_back({{"n", side() * side()}});
  CHECK(check_resized(StreamTriad<float>{}, lengths, "") > 15);
  CHECK(check_resized(StreamDot<double>{}, lengths, "") > 15);
}

TEST_CASE("a plan with 32-bit indices does not serve sizes that need 64") {
  CHECK(check_resized(StreamCopy<float>{}, {{{"n", 1000}}, {{"n", std::int64_t{1} << 32}}}, "") ==
        1);
}

TEST_CASE("ten thousand sizes are traced once, and one that is repeated allocates nothing") {
  Spy& spy = Spy::fresh();
  spy.mute_launches = true;
  const Stream queue{Device(spy)};
  Store store;
  store.add_range({1, 20'000}, "block=16", "block=16");
  Marked workload;
  const Launcher launcher(workload, store.options());
  Buffer<int> out(queue.device(), 20'000);
  launcher(queue, {100}, out);
  const int traces = *workload.traces;
  for (std::int64_t n = 1; n <= 10'000; ++n) launcher(queue, {n}, out);
  const std::int64_t allocations = heap_allocations();
  launcher(queue, {10'000}, out);
  CHECK(heap_allocations() == allocations);
  CHECK(*workload.traces == traces);
  CHECK(spy.launches == 10'002);
  CHECK(spy.loads == 1);
  CHECK(store.warnings.empty());
}

TEST_CASE("a launch runs the config that a lookup names, whatever came before it") {
  Store store;
  store.add_range({100, 3000}, "block=4,vector=2", "block=8");
  store.add_marked(1500, "block=64");
  store.add_marked(8, "block=16,vector=2");
  const Launcher<Marked> launcher({}, store.options());
  Buffer<int> out(device(), 200'000);
  std::set<std::string> seen;
  std::mt19937 random(2);
  for (int i = 0; i < 400; ++i) {
    const auto n = i % 50 == 0 ? 1500 : std::int64_t(std::exp2(17.5 * double(random()) * 0x1p-32));
    launcher(stream(), {n}, out);
    const Choice choice = launcher.look_up(device(), {n});
    CAPTURE(n);
    REQUIRE(Setting(std::int64_t{out.download(stream())[n - 1]}) == choice.config.at("block"));
    seen.emplace(to_string(choice.match));
  }
  CHECK(seen == std::set<std::string>{"exact", "range", "nearest", "distant", "default"});
}

TEST_CASE("a range's fallback takes a misaligned pointer, and the next launch is not affected") {
  Store store;
  store.add_range({10, 3000}, "block=4,vector=2", "block=8");
  const Launcher<Marked> launcher({}, store.options());
  Buffer<int> out(device(), 101);
  for (const int first : {0, 1, 0, 1}) {
    launcher(stream(), {100}, {out, first});
    CHECK(out.download(stream())[50] == (first == 0 ? 4 : 8));
  }
}

TEST_CASE("a buffer that is too small for a new size is refused") {
  Store store;
  const Launcher<Marked> launcher({}, store.options());
  Buffer<int> out(device(), 100);
  launcher(stream(), {100}, out);
  CHECK(message_of<UsageError>([&] { launcher(stream(), {101}, out); }) ==
        "marked: 'out' has 100 elements, but the problem needs 101");
  check_holds(message_of<UsageError>([&] { launcher(stream(), {-1}, out); }), "-1 elements");
}

TEST_CASE("threads that launch different sizes on their own streams get their own sums") {
  const Launcher<Gemv<float>> launcher({}, {.pinned = parse_settings("lanes=8,split=4")});
  std::vector<int> right(4);
  {
    std::vector<std::jthread> callers;
    callers.reserve(right.size());
    for (int t = 0; t < 4; ++t) {
      callers.emplace_back([&, t] {
        const Stream own(device());
        const Buffer<float> ones(own, std::vector<float>(200'000, 1));
        Buffer<float> y(own.device(), 4);
        for (int i = 1; i <= 50; ++i) {
          const int cols = i * 900 + t;
          launcher(own, {1 + i % 4, cols}, y, ones, ones);
          right[t] += y.download(own)[i % 4] == float(cols) ? 1 : 0;
        }
      });
    }
  }
  CHECK(right == std::vector<int>(4, 50));
}

TEST_CASE("a map whose function captures something is traced for each length") {
  float factor = 1;
  const Launcher scale(map("scale", [&](Value<float> x) { return x * factor; }),
                       {.pinned = Settings{}});
  const Buffer<float> ones(stream(), std::vector<float>(10, 1));
  Buffer<float> out(device(), 10);
  for (const int n : {5, 6}) {
    factor = float(n);
    scale(stream(), {n}, out, ones);
    CHECK(out.download(stream())[0] == float(n));
  }
}

TEST_CASE("a pattern that reads a global variable sees its value at each new length") {
  static float count = 0;
  const Launcher mean(reduce("mean", [](Value<float> x) { return x / count; }),
                      {.pinned = Settings{}});
  const Launcher passed(map("passed", [](Value<float> x) { return x * argument("count", count); }),
                        {.pinned = Settings{}});
  const Buffer<float> ones(stream(), std::vector<float>(256, 1));
  Buffer<float> out(device(), 256);
  for (const int n : {64, 128, 256}) {
    count = float(n);
    mean(stream(), {n}, out, ones);
    CHECK(out.download(stream())[0] == 1);
    passed(stream(), {n}, out, ones);
    CHECK(out.download(stream())[0] == count);
  }
}

TEST_CASE("a pattern that captures nothing needs no binding for a new length") {
  Store store;
  LaunchOptions options = store.options();
  options.pinned = Settings{};
  options.capacity = 1;
  const Launcher most(reduce(
                          "most", [](Scalar<float> a, const Value<float>& x) { return a * x; }, 0.F,
                          [](auto a, auto b) { return max(a, b); }),
                      options);
  std::vector<float> ramp(600);
  std::iota(ramp.begin(), ramp.end(), 1);
  const Buffer<float> in(stream(), ramp);
  Buffer<float> out(device(), 1);
  for (int n = 1; n <= 600; ++n) {
    most(stream(), {n}, out, 2.F, in);
    REQUIRE(out.download(stream())[0] == float(2 * n));
  }
  CHECK(store.warnings.empty());
}

TEST_CASE("a graph keeps only the scratch that its own size needs") {
  Spy& spy = Spy::fresh();
  const Stream queue{Device(spy)};
  const Launcher<Gemv<float>> launcher(
      {}, {.pinned = parse_settings("lanes=8,rows_per_block=1,split=16")});
  Buffer<float> data(queue.device(), 1'000'000), y(queue.device(), 8);
  std::vector<std::int64_t> bytes;
  spy.on_allocate = [&](void*, std::int64_t own) { bytes.back() += own; };
  for (const std::int64_t cols : {100'000, 100'000, 200}) {
    bytes.push_back(0);
    ++spy.pretended_capture;
    launcher(queue, {2, cols}, y, data, data);
  }
  spy.on_allocate = {};
  CHECK(bytes[2] > 0);
  CHECK(bytes[2] < bytes[1] / 2);
}

TEST_CASE("a launcher that keeps dropping problems warns once") {
  Store store;
  LaunchOptions options = store.options();
  options.pinned = Settings{};
  options.capacity = 4;
  const Launcher<Twice<>> twice({}, options);
  for (int i = 0; i < 100; ++i) (void)twice.bind(device(), {1, 1 + i});
  Buffer<float> data(device(), 8);
  for (int i = 0; i < 100; ++i) twice(stream(), {1, 1 + i % 8}, data, data);
  CHECK(store.warnings.empty());
  for (int i = 0; i < 500; ++i) twice(stream(), {1, 1 + i % 8}, data, data);
  REQUIRE(store.warnings.size() == 1);
  check_holds(store.warnings[0], "keeps dropping problems");
  check_holds(store.warnings[0], "sizes as symbols");
}

TEST_CASE("launches of a range's problems are recorded with their counts") {
  Store store;
  store.add_range({10, 3000}, "block=8", "block=8");
  LaunchOptions options = store.options();
  options.record = store.folder / "record.json";
  const Launcher<Marked> launcher({}, options);
  Buffer<int> out(device(), 100);
  for (const int n : {20, 30, 20, 20}) launcher(stream(), {n}, out);
  launcher.save_record();
  const auto problems = detail::read_problems(options.record);
  REQUIRE(problems.size() == 2);
  CHECK(problems[0].count == 3);
  CHECK(problems[0].problem.at("n") == Setting(std::int64_t{20}));
}

}  // namespace
}  // namespace hone::test
