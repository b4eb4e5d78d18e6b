// Tuning for energy on an imagined GPU, and what a launcher then takes.

#include <set>

#include "runtime/launch/lookup.hpp"
#include "runtime/store/tuned_json.hpp"
#include "tests/tuner/scripted_tuning.hpp"
#include "tuner/exchange/merge.hpp"

namespace hone::test {
namespace {

using detail::Task;

int block_in(const Settings& config) { return int(std::get<std::int64_t>(config.at("block"))); }

Blocks blocks_in(const std::vector<Measured>& front) {
  Blocks blocks;
  for (const Measured& point : front) blocks.push_back(block_in(point.config));
  return blocks;
}

/// A config takes as many µs as its block has threads. 104 is beaten by 102, and those from 400 on
/// are too slow to be frugal at any power that the others show.
struct ImaginedGpu {
  const std::map<int, double> watts{{100, 700}, {102, 660}, {104, 670}, {110, 580}, {120, 600}};
  Faulty workload{.blocks = {120, 100, 102, 104, 110}};
  const Settings problem{{"n", std::int64_t{256}}};
  const detail::Target target{device_profile("h100"), "scripted", "scripted"};
  Bench bench;
  std::multiset<int> observed;
  /// The configs that are wrong in many runs and that crash, and why there is no energy.
  int racy = 0, crashing = -1;
  std::string fault;

  ImaginedGpu() {
    for (int block = 400; block < 420; ++block) workload.blocks.push_back(block);
  }

  TuneResult tune() {
    observed.clear();
    ScriptedEvaluator evaluator([&](Task task, const Blocks& blocks) {
      if (blocks == Blocks{crashing}) return failed_as(detail::Status::crash);
      return task == Task::verify && blocks == Blocks{racy} ? failed_as(detail::Status::wrong)
                                                            : timed_by_size(blocks, 1);
    });
    evaluator.observe = [&](const std::vector<std::string>& names, int block) -> detail::Observed {
      if (!fault.empty()) return {{}, {{names.at(0), fault}}};
      if (block == 0) return {};
      observed.insert(block);
      const double power = watts.contains(block) ? watts.at(block) : 620;
      return {{{"energy_j", 1e-6 * block * power}, {"power_w", power}}};
    };
    return detail::tune_problem(workload, problem, bench.options, {target, evaluator, false});
  }

  [[nodiscard]] Choice look_up(LaunchOptions options) const {
    if (options.configs.empty()) options.configs = bench.options.configs;
    detail::Catalog catalog(workload, options);
    return detail::look_up(workload, problem, target, options, catalog).choice;
  }
  [[nodiscard]] int takes(const LaunchOptions& options) const {
    return block_in(look_up(options).config);
  }
};

TEST_CASE("the winner by energy stands beside the problem's own, and only rivals are observed") {
  ImaginedGpu gpu;
  gpu.tune();
  CHECK(gpu.observed.empty());
  gpu.bench.options.objective = Objective{"energy_j"};
  const TuneResult result = gpu.tune();
  CHECK(blocks_in(result.front) == Blocks{110});
  CHECK(result.best.metrics.at("power_w") == Setting(580.0));
  CHECK(result.evaluated == 0);
  CHECK(*gpu.observed.rbegin() < 410);

  CHECK(gpu.takes({}) == 100);
  CHECK(gpu.takes({.strict = true, .objective = "energy_j"}) == 110);

  // The journal has the second round, so the final alone is observed again.
  CHECK(block_in(gpu.tune().best.config) == 110);
  CHECK(gpu.observed.count(110) == 1);
  gpu.bench.options.skip_if_tuned = true;
  CHECK(gpu.tune().skipped);
  gpu.bench.options.objective = Objective{"power_w"};
  CHECK_FALSE(gpu.tune().skipped);
  CHECK(gpu.takes({.objective = "energy_j"}) == 110);
}

TEST_CASE("a launcher picks from a front by its limits") {
  ImaginedGpu gpu;
  gpu.bench.options.pareto = {{"time_us"}, {"energy_j"}};
  SUBCASE("after trying all") {}
  SUBCASE("after a search") {
    gpu.bench.options.strategy = "auto";
    gpu.bench.options.budget = 25;
  }
  CHECK(blocks_in(gpu.tune().front) == Blocks{100, 102, 110});
  CHECK(gpu.look_up({}).match == Match::default_config);
  CHECK(gpu.takes({.objective = "energy_j"}) == 110);
  CHECK(gpu.takes({.objective = "energy_j", .limits = {{.metric = "time_us", .within = 0.05}}}) ==
        102);
  CHECK(gpu.takes({.objective = "energy_j", .limits = {{.metric = "time_us", .within = 0}}}) ==
        100);
  CHECK(gpu.takes({.limits = {{.metric = "energy_j", .at_most = 0.068}}}) == 102);

  check_holds(message_of<NotTuned>(
                  [&] { return gpu.takes({.limits = {{.metric = "energy_j", .at_most = 0.01}}}); }),
              "no config is saved for time_us with energy_j at most 0.01");
  check_holds(gpu.look_up({.objective = "power_w"}).note, "none is saved for power_w");
  CHECK_THROWS_AS(static_cast<void>(gpu.takes({.strict = true, .objective = "power_w"})), NotTuned);
  check_holds(message_of<UsageError>([] { Launcher<Faulty>({}, {.limits = {{"time_us"}}}); }),
              "needs a metric, and a `within`");
}

TEST_CASE("a front may maximise, and a point that is wrong is withdrawn and makes way") {
  ImaginedGpu gpu;
  gpu.bench.options.observe = {"energy"};
  gpu.bench.options.metrics = {{"runs_per_j", [](const TuneOptions::Trial& trial) {
                                  return 1 / std::get<double>(trial.metrics.at("energy_j"));
                                }}};
  gpu.bench.options.pareto = {{"runs_per_j", {}, true}, {"time_us"}};
  CHECK(blocks_in(gpu.tune().front) == Blocks{110, 102, 100});
  CHECK(gpu.takes({.objective = "runs_per_j"}) == 110);
  const std::string copy = gpu.bench.folder / "copy";
  detail::merge_tuned_folders({gpu.bench.options.configs}, copy);
  const LaunchOptions nearly_fastest{
      .configs = copy, .objective = "runs_per_j", .limits = {{"time_us", 0.05}}};
  CHECK(gpu.takes(nearly_fastest) == 102);

  gpu.racy = 102;
  CHECK(blocks_in(gpu.tune().front) == Blocks{110, 104, 100});
  check_holds(gpu.bench.warnings, "block=102 is withdrawn");
  detail::merge_tuned_folders({gpu.bench.options.configs}, copy);
  CHECK(gpu.takes(nearly_fastest) != 102);
}

TEST_CASE("a derived objective stands beside the entry only if it reads an observer") {
  ImaginedGpu gpu;
  const auto product_with = [](const char* metric) {
    return [=](const TuneOptions::Trial& trial) {
      return trial.timing.median_us * std::get<double>(trial.metrics.at(metric));
    };
  };
  gpu.bench.options.observe = {"energy"};
  gpu.bench.options.metrics = {{"square", product_with("time_us")},
                               {"delay", product_with("energy_j")}};
  gpu.bench.options.objective = Objective{"delay"};
  CHECK(blocks_in(gpu.tune().front) == Blocks{102});
  CHECK(gpu.look_up({}).match == Match::default_config);

  gpu.bench.options.objective = Objective{"square"};
  const TuneResult own = gpu.tune();
  CHECK(own.front.empty());
  CHECK(own.best.metrics.find("delay") != nullptr);
  CHECK(gpu.takes({.strict = true, .objective = "square"}) == 100);
  CHECK(gpu.takes({.strict = true, .objective = "delay"}) == 102);
}

TEST_CASE("an objective that only compares an observer's metric reads it too") {
  ImaginedGpu gpu;
  gpu.bench.options.observe = {"energy"};
  gpu.bench.options.metrics = {{"capped", [](const TuneOptions::Trial& trial) {
                                  return std::get<double>(trial.metrics.at("power_w")) < 590
                                             ? trial.timing.median_us
                                             : INFINITY;
                                }}};
  gpu.bench.options.objective = Objective{"capped"};
  CHECK(blocks_in(gpu.tune().front) == Blocks{110});
  CHECK(gpu.look_up({}).match == Match::default_config);

  // The later direction replaces the earlier, and an infinite value can be saved.
  gpu.bench.options.objective->maximize = gpu.bench.options.skip_if_tuned = true;
  CHECK(gpu.tune().best.metrics.at("capped") == Setting(HUGE_VAL));
  CHECK(gpu.takes({.objective = "capped"}) != 110);
}

TEST_CASE("a slice or a skipped tuning keeps the stored front, and other code keeps to no bound") {
  ImaginedGpu gpu;
  gpu.bench.options.pareto = {{"time_us"}, {"energy_j"}};
  gpu.tune();
  gpu.bench.options.slice = {{"block", {std::int64_t{104}}}};
  CHECK(blocks_in(gpu.tune().front) == Blocks{100, 102, 110});
  gpu.bench.options.skip_if_tuned = true;
  std::ranges::reverse(gpu.bench.options.pareto);
  const TuneResult skipped = gpu.tune();
  CHECK(skipped.skipped);
  CHECK(blocks_in(skipped.front) == Blocks{110, 102, 100});
  CHECK(skipped.best.metrics.at("power_w") == Setting(580.0));

  const std::string path =
      detail::tuned_file_path(gpu.bench.options.configs, "faulty", gpu.target.device);
  const auto point = detail::read_tuned_file(path)->fronts.at(0).points.back();
  write_text(path, replaced(read_text(path), point.tuned.fingerprint, "other code"));
  CHECK(gpu.takes({.objective = "energy_j"}) == 102);
  CHECK_THROWS_AS(
      static_cast<void>(gpu.takes({.limits = {{.metric = "energy_j", .at_most = 0.065}}})),
      NotTuned);
}

TEST_CASE("if only a stored config works, an observer's objective still leaves its entry alone") {
  ImaginedGpu gpu;
  gpu.tune();
  gpu.crashing = 120;
  gpu.bench.options.journal += ".new";
  gpu.bench.options.budget = 1;
  gpu.bench.options.observe = {"energy"};
  gpu.bench.options.metrics = {{"mj", [](const TuneOptions::Trial& trial) {
                                  return 1e3 * std::get<double>(trial.metrics.at("energy_j"));
                                }}};
  gpu.bench.options.objective = Objective{"mj"};
  const TuneResult result = gpu.tune();
  CHECK(blocks_in(result.front) == Blocks{100});
  CHECK(detail::read_tuned_file(result.saved)->entries.at(0).found.objective.empty());
}

TEST_CASE("every trial is observed on request") {
  ImaginedGpu gpu;
  gpu.tune();
  gpu.bench.options.observe = {"energy"};
  gpu.bench.options.observe_every_trial = true;
  gpu.bench.options.on_trial = [](const TuneOptions::Trial& trial) {
    CHECK(trial.metrics.find("energy_j") != nullptr);
  };
  CHECK(gpu.tune().evaluated == 25);
  CHECK(gpu.tune().evaluated == 0);
}

TEST_CASE("an observer that does not work is left out, unless the objective needs it") {
  ImaginedGpu gpu;
  gpu.fault = "there is no sensor";
  gpu.bench.options.observe = {"energy"};
  CHECK(block_in(gpu.tune().best.config) == 100);
  CHECK(gpu.bench.warnings == "the observer energy is left out: there is no sensor");

  gpu.bench.options.metrics = {{"twice", [](const TuneOptions::Trial& trial) {
                                  return 2 * std::get<double>(trial.metrics.at("power_w"));
                                }}};
  for (const std::string objective : {"energy_j", "twice"}) {
    gpu.bench.options.objective = Objective{objective};
    check_holds(message_of<Error>([&] { gpu.tune(); }),
                objective + " cannot be tuned for, since the observer energy is left out");
  }
  CHECK(gpu.takes({.strict = true}) == 100);
}

TEST_CASE("a tuning for energy that is stopped ahead of the observer saves nothing") {
  ImaginedGpu gpu;
  int told = 0;
  gpu.bench.options.objective = Objective{"energy_j"};
  gpu.bench.options.on_trial = [&](const auto&) { ++told; };
  gpu.bench.options.should_stop = [&] { return told >= 3; };
  const TuneResult result = gpu.tune();
  CHECK(result.stopped);
  CHECK(result.saved.empty());
}

TEST_CASE("the sample of a front reads, and one that is damaged names the cause") {
  const std::string text = read_text(HONE_SOURCE_DIR "/tests/runtime/tuned-fronts-v1.json");
  const detail::TunedFront front = detail::parse_tuned_file("sample", text).fronts.at(0);
  CHECK(front.axes.at(1).metric == "energy_j");
  CHECK(front.points.at(1).metrics.at("energy_j") == Setting(0.021));
  check_holds(message_of<UsageError>([&] {
                detail::parse_tuned_file("sample",
                                         replaced(text, "\"energy_j\": 0.021", "\"joules\": 1"));
              }),
              "front 1: point 2");
}

}  // namespace
}  // namespace hone::test
