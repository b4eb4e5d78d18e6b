// Replays on a simulated clock, and how a search spends limited time.

#include "tests/tuner/search/fixtures.hpp"

namespace hone::test {
namespace {

using detail::Pace;
using detail::Recording;
using detail::replay_on_clock;
using detail::TrialSeconds;
using Seconds = std::vector<double>;

/// The configs x=0, x=1 and so on, each faster than the last.
Recording taking(const std::vector<TrialSeconds>& seconds) {
  std::vector<Prior::Result> results;
  results.reserve(seconds.size());
  for (std::int64_t x = 0; x < std::ssize(seconds); ++x)
    results.push_back({{{"x", x}}, 1 / static_cast<double>(x + 1)});
  return Recording(results, {}, seconds);
}

struct InOrder : Strategy {
  std::optional<Point> ask() override { return Point{next++}; }
  void tell(const Point&, std::optional<double>) override {}
  std::uint32_t next = 0;
};

NamedStrategy in_order() {
  return {"in order", "", [](const SearchSetup&) { return std::make_unique<InOrder>(); }};
}

TEST_CASE("on the clock, trials compile side by side and take turns on the device") {
  const Recording recording = taking({{5, 1}, {1, 2}, {1, 2}, {2, 0}});
  const auto seconds_with = [&](std::int64_t compilers, std::int64_t in_flight) {
    return replay_on_clock(recording, in_order(), {.compilers = compilers, .in_flight = in_flight},
                           0)
        .seconds;
  };
  CHECK(seconds_with(4, 1) == Seconds{6, 9, 12, 14});
  CHECK(seconds_with(1, 4) == Seconds{6, 8, 9, 10});
  CHECK(seconds_with(2, 4) == Seconds{3, 4, 5, 6});
  CHECK(seconds_with(4, 4) == Seconds{2, 3, 5, 6});
}

TEST_CASE("when a replay's time is up, it keeps the results that are in, and at least one") {
  const Recording recording = taking({{1, 1}, {1, 1}, {9, 1}});
  const auto run = replay_on_clock(recording, in_order(), {.compilers = 2, .seconds = 5}, 0);
  CHECK(run.seconds == Seconds{2, 4});
  CHECK(run.total_seconds == 5);
  CHECK(run.fraction_of_optimum == doctest::Approx(2.0 / 3));
  CHECK(replay_on_clock(recording, in_order(), {.seconds = 0.1}, 0).seconds == Seconds{2});
}

TEST_CASE("a recording with no compile or run times has no clock") {
  CHECK(refusal([] { replay_on_clock(made_up_recording(), in_order(), {}, 0); }) ==
        doctest::Contains("has no clock"));
}

TEST_CASE("trials that would only queue for a device are held back, but only if time is short") {
  const auto after = [](TrialSeconds trial, Pace::Setup setup) {
    setup.capacity = {18, 2};
    setup.most_in_flight = 16;
    Pace pace(setup);
    pace.note(trial, 5);
    return pace;
  };
  constexpr TrialSeconds slow_run{1, 4}, slow_compile{8, 0.5};
  CHECK(after(slow_run, {.seconds = 60}).window() == 4);
  CHECK(after(slow_compile, {.seconds = 60}).window() == 16);
  CHECK(after(slow_compile, {.seconds = 60}).charge(slow_compile) == 8.0 / 16 + 0.5 / 2);
  CHECK(after(slow_run, {.seconds = 60, .budget = 100}).window() == 4);
  CHECK(after(slow_run, {.seconds = 60, .exhaustive = true}).window() == 16);
  for (const Pace::Setup& unhurried : {Pace::Setup{.seconds = 60, .budget = 20}, Pace::Setup{}}) {
    CHECK(after(slow_run, unhurried).window() == 16);
    CHECK_FALSE(after(slow_run, unhurried).charge(slow_run));
  }
}

TEST_CASE("with a time limit, auto avoids configs that compile slowly for nothing") {
  std::vector<Prior::Result> results;
  std::vector<TrialSeconds> seconds;
  for (const Prior::Result& result : made_up_results().results) {
    if (result.config.at("method") == Setting("serial")) continue;
    const bool slow = result.config.at("method") == Setting("atomic");
    // Neither method is the faster one.
    results.push_back({result.config, result.time ? std::optional(*result.time / (slow ? 1.2 : 1))
                                                  : std::nullopt});
    seconds.push_back({slow ? 20.0 : 1.0, 0.01});
  }
  const Recording recording(results, {}, seconds);
  const auto seconds_for_40 = [&](std::optional<double> limit) {
    double sum = 0;
    for (int seed = 0; seed < 4; ++seed) {
      // The budget is out of reach in that time.
      const detail::ClockOptions options{
          .seconds = limit, .budget = limit ? 1000 : 40, .in_flight = 1};
      const auto run = replay_on_clock(recording, strategy("model"), options, seed);
      sum += run.total_seconds * 40 / static_cast<double>(run.configs.size());
    }
    return sum;
  };
  CHECK(seconds_for_40(200) < 0.7 * seconds_for_40(std::nullopt));
}

}  // namespace
}  // namespace hone::test
