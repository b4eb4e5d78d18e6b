// How trials are timed, and how the winner is chosen. Configs differ in their work by a factor of a
// hundred or more, so nothing here depends on the machine's speed.

#include <unistd.h>

#include <numeric>

#include "tests/tuner/console.hpp"
#include "tests/tuner/toys.hpp"

namespace hone::test {
namespace {

constexpr int quick = 1, slow = 200'000;

/// out = in + 1, after some rounds of idle work. Every config has the same source.
struct Laborious {
  static constexpr auto name = "laborious";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, rounds), (int, variant));
  };

  std::vector<int> rounds{slow, quick};
  int variants = 1;
  std::int64_t scratch = 1;
  /// Its audit spoils the output of configs with fewer rounds than this.
  int sound_from = 0;

  static Arguments arguments(const Length& p) { return {{"out", p.n}, {"in", p.n}}; }
  void space(Space<Config>& s, const Length&, const DeviceInfo&) const {
    std::vector<int> all(variants);
    std::iota(all.begin(), all.end(), 0);
    s.choose(&Config::rounds, rounds, Default{rounds.front()});
    s.choose(&Config::variant, all, Default{0});
  }
  void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in) const {
    const auto sink = plan.scratch<std::uint32_t>("sink", scratch + c.variant);
    const auto launch = [&](float step) {
      plan.launch("toil", Threads{c.rounds > 0 ? p.n : 0}, Block{32}, [&] {
        Var<std::uint32_t> state("state", cast<std::uint32_t>(global_id()));
        for ([[maybe_unused]] const Index i : range(argument("rounds", c.rounds)))
          state = state * state + 3;
        when(state == argument("rare", 12345U), [&] { sink[0] = 0; });
        out[global_id()] = in[global_id()] + argument("step", step);
      });
    };
    launch(1);
    if (sound_from == 0) return;
    plan.stage("audit", [&] {
      plan.include("main", 2);
      if (c.rounds < sound_from) launch(2);
    });
  }
  static void reference(const Length&, std::span<float> out, std::span<const float> in) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = in[i] + 1;
  }
};

std::int64_t rounds_of(const TuneResult& result) {
  return std::get<std::int64_t>(result.best.config.at("rounds"));
}

std::vector<pid_t> measuring_workers() {
  return processes_with({"measure", "PPid:\t" + std::to_string(getpid()) + "\n"});
}

std::int64_t resident_kib(pid_t pid) {
  const std::string status = shell("grep VmRSS /proc/" + std::to_string(pid) + "/status").out;
  return std::stoll(status.substr(status.find(':') + 1));
}

TEST_CASE("a config that launches nothing cannot win, and the state of the cache is recorded") {
  Bench bench;
  bench.options.verify = false;
  bench.options.cache = CacheState::warm;
  const TuneResult result = bench.tune(Laborious{.rounds = {quick, 0}}, 64);
  CHECK(rounds_of(result) == quick);
  CHECK(result.failed.launch == 1);
  check_holds(read_text(result.saved), R"("cache": "warm")");
}

TEST_CASE("one fast outlier in the search does not win the final") {
  Bench bench;
  const TuneResult first = bench.tune(Laborious{}, 64);
  auto sections = detail::read_journal(first.journal).sections;
  for (detail::Trial& trial : sections.at(0).trials) {
    if (trial.config.at("rounds") == Setting(std::int64_t{slow})) trial.timing.median_us = 0.01;
  }
  write_text(first.journal, detail::journal_text(sections));
  bench.options.configs += "-new";
  const TuneResult second = bench.tune(Laborious{}, 64);
  CHECK(second.reused == 2);
  CHECK(rounds_of(second) == quick);
  CHECK_FALSE(second.tie);
  CHECK(second.default_config->time_us > second.best.time_us);
}

TEST_CASE("the default and the stored winner run in the final, and only a clear win replaces one") {
  Bench bench;
  const auto tune_only = [&](const char* parameter, const Setting& value,
                             const Workload& workload) {
    bench.options.slice = {{parameter, {value}}};
    return bench.tune(workload, 64);
  };
  const auto stored = [&](const auto& workload, const char* parameter) {
    return to_string(Launcher(workload, {.configs = bench.options.configs})
                         .look_up(device(), {64})
                         .config.at(parameter));
  };
  const Laborious laborious{.rounds = {quick, slow}};
  for (const auto& [rounds, then_stored] : {std::pair(slow, slow), {quick, quick}, {slow, quick}}) {
    const TuneResult result = tune_only("rounds", std::int64_t{rounds}, laborious);
    CHECK(rounds_of(result) == rounds);
    CHECK(result.default_config.has_value());
    CHECK(stored(laborious, "rounds") == std::to_string(then_stored));
  }
  check_holds(bench.warnings, "outside the slice, is faster");

  bench.options.slice.clear();
  bench.tune(Faulty{.faults = {Fault::also_none}}, 64);
  const Faulty twins{.faults = {Fault::none, Fault::also_none, Fault::nan}};
  bench.tune(twins, 64);
  CHECK(stored(twins, "fault") == "also_none");
  check_holds(message_of<Error>([&] { tune_only("fault", "nan", twins); }), "no config works");
}

TEST_CASE("a clear loser is timed once, and the others a few dozen times at most") {
  const Bench bench;
  const auto trials =
      detail::read_journal(bench.tune(Laborious{.rounds = {quick, slow}}, 64).journal)
          .sections.at(0)
          .trials;
  REQUIRE(trials.size() == 2);
  CHECK(trials[0].timing.repeats >= 3);
  CHECK(trials[0].timing.repeats <= 33);
  CHECK(trials[1].timing.repeats == 1);
}

TEST_CASE("a finalist that fails its audit makes way for the next") {
  const Bench bench;
  const TuneResult result =
      bench.tune(Laborious{.rounds = {quick, slow / 10}, .variants = 8, .sound_from = 2}, 64);
  CHECK(result.failed.wrong == 8);
  CHECK(rounds_of(result) == slow / 10);
  check_holds(bench.warnings, "failed in the final (wrong): in its audit, out[0] is ");
}

TEST_CASE("memory stays flat over 5,000 configs" * doctest::test_suite("memory")) {
  Bench bench;
  bench.options.cache = CacheState::warm;
  std::vector<std::int64_t> own, workers;
  bench.options.progress = [&](const TuneProgress& progress) {
    if (progress.tried != 500 && progress.tried != 5000) return;
    own.push_back(resident_kib(getpid()));
    workers.push_back(resident_kib(measuring_workers().at(0)));
  };
  // Each plan has 256 KiB of its own, so a leak of them would pass a gigabyte.
  CHECK(bench.tune(Laborious{.rounds = {quick}, .variants = 5000, .scratch = 1 << 16}, 32)
            .evaluated == 5000);
  REQUIRE(own.size() == 2);
  CHECK(own[1] - own[0] < 16 << 10);
  CHECK(workers[1] - workers[0] < 16 << 10);
}

}  // namespace
}  // namespace hone::test
