// Tuning a range on an imagined GPU, whose times a script gives.

#include <filesystem>

#include "runtime/launch/lookup.hpp"
#include "tests/runtime/toy.hpp"
#include "tests/tuner/scripted_tuning.hpp"
#include "tuner/exchange/merge.hpp"
#include "tuner/ranges/range_tuning.hpp"
#include "tuner/ranges/relatives.hpp"
#include "tuner/tuning/priors.hpp"

namespace hone::test {
namespace {

/// The best block is 4 below n = 1000, 32 from there to 100,000, and 128 above.
int best_block(std::int64_t n) { return n < 1000 ? 4 : n < 100'000 ? 32 : 128; }

class ScriptedRange {
 public:
  ScriptedRange() {
    bench.options.strategy = "auto";
    bench.options.budget = 300;
    bench.options.slice = {{"vector", {std::int64_t{1}}}};
  }

  RangeResult tune(const detail::RangeTask& task) {
    return detail::tune_task(task, bench.options, {target, evaluator_, false});
  }
  RangeResult tune(int max_configs = 4) {
    return tune({Marked{}, {.sizes = {{"n", 10, 10'000'000}}, .max_configs = max_configs}});
  }

  [[nodiscard]] detail::TunedRange stored() const {
    return detail::read_tuned_file(
               detail::tuned_file_path(bench.options.configs, Marked::name, target.device))
        ->ranges.at(0);
  }

  [[nodiscard]] Choice choice_for(std::int64_t n) const {
    const LaunchOptions options{.configs = bench.options.configs};
    detail::Catalog catalog(Workload(Marked{}), options);
    return detail::look_up(Marked{}, {{"n", n}}, target, options, catalog).choice;
  }

  [[nodiscard]] std::int64_t block_for(std::int64_t n) const {
    const Choice choice = choice_for(n);
    CHECK(choice.match == Match::range);
    return std::get<std::int64_t>(choice.config.at("block"));
  }

  Bench bench;
  std::function<bool(int block, std::int64_t n)> is_wrong = [](int, std::int64_t) { return false; };
  std::function<int(std::int64_t n)> best = best_block;
  int tried = 0;
  detail::Target target{device_profile("h100"), "scripted", "scripted"};

 private:
  ScriptedEvaluator evaluator_{[this](detail::Task task, const Blocks& blocks) {
    const std::int64_t n = evaluator_.count;
    if (task == detail::Task::trial) ++tried;
    const bool is_reference = task == detail::Task::probe || task == detail::Task::reference;
    std::vector<double> times;
    for (const int block : blocks) {
      if (!is_reference && is_wrong(block, n))
        return failed_as(detail::Status::wrong, times.size());
      times.push_back(10 + 3 * std::abs(std::log2(double(block) / best(n))));
    }
    return timed_at(times);
  }};
};

TEST_CASE("a range gets the configs that win somewhere, and a selector that finds their regions") {
  ScriptedRange range;
  const RangeResult result = range.tune();
  CHECK(result.configs.size() == 3);
  for (const std::int64_t n : {10, 77, 401, 3001, 40'000, 300'001, 10'000'000})
    CHECK(range.block_for(n) == best_block(n));
  CHECK(result.evaluated <= 300 + result.held_out.value().problems);
  CHECK(result.held_out->problems >= 5);
  CHECK(result.held_out->mean > 0.9);
}

TEST_CASE("a range that may have one config gets the best compromise, and reports its loss") {
  ScriptedRange range;
  const RangeResult result = range.tune(1);
  CHECK(range.block_for(5000) == 32);
  CHECK(result.held_out.value().worst < 0.7);
  CHECK(result.held_out->mean < 0.9);
}

TEST_CASE("a config that is wrong only at the range's edge is not chosen") {
  ScriptedRange range;
  range.is_wrong = [](int block, std::int64_t n) { return block == 128 && n > 9'999'990; };
  const RangeResult result = range.tune();
  CHECK(range.block_for(1'000'000) != 128);
  CHECK(result.failed.wrong == 1);
  check_holds(range.bench.warnings, "wrong");
}

TEST_CASE("a range in which nothing works saves nothing, and says why") {
  ScriptedRange range;
  range.is_wrong = [](int, std::int64_t) { return true; };
  check_holds(message_of<Error>([&] { range.tune(); }), "as scripted");
  CHECK(files_below(range.bench.options.configs).empty());
}

TEST_CASE("a range that is stopped goes on from its journal") {
  ScriptedRange range;
  range.bench.options.should_stop = [&] { return range.tried >= 100; };
  const RangeResult first = range.tune();
  CHECK(first.stopped);
  range.bench.options.should_stop = {};
  const RangeResult second = range.tune();
  CHECK(second.reused == first.evaluated);
  CHECK(second.reused >= 99);
  CHECK(second.evaluated <= 220);
  CHECK(range.block_for(50) == 4);
}

TEST_CASE(
    "a short tuning does not replace a better stored range, but one on a changed device does") {
  ScriptedRange range;
  range.bench.options.slice = {};
  range.tune();
  range.bench.options.journal = range.bench.folder / "second.jsonl";
  range.bench.options.budget = 30;
  CHECK(range.tune().kept);
  range.bench.options.journal = range.bench.folder / "third.jsonl";
  range.bench.options.budget = 200;
  range.best = [](std::int64_t) { return 8; };
  CHECK(!range.tune().kept);
  CHECK(range.block_for(5000) == 8);
}

TEST_CASE("a short tuning takes over the range of another device, unless that is poor here") {
  ScriptedRange range;
  range.bench.options.slice = {};
  range.tune();
  const auto tune_on = [&](const std::string& name) {
    range.target.device.name = name;
    range.bench.options.journal = range.bench.folder / (name + ".jsonl");
    return range.tune();
  };
  const Settings from_first = range.stored().configs.at(0).config;
  const std::size_t nodes = range.stored().selector.nodes.size();
  range.bench.options.budget = 40;
  CHECK(!tune_on("Twin").kept);
  CHECK(range.stored().configs.at(0).config == from_first);
  CHECK(range.stored().selector.nodes.size() == nodes);
  for (const std::int64_t n : {10, 3001, 10'000'000}) CHECK(range.block_for(n) == best_block(n));

  range.bench.options.budget = 200;
  range.best = [](std::int64_t) { return 8; };
  tune_on("Stranger");
  CHECK(range.block_for(5000) == 8);
}

/// A range on a new device, where another has a long tuning of these sizes.
void tune_elsewhere_first(ScriptedRange& range, const SizeRange::Bounds& bounds) {
  range.tune({Marked{}, {.sizes = {bounds}, .max_configs = 4}});
  range.target.device.name = "Twin";
  range.bench.options.journal = range.bench.folder / "twin.jsonl";
  range.bench.options.slice = {};
  range.bench.options.budget = 40;
}

TEST_CASE("a relative whose configs serve only some of the sizes is not taken over") {
  for (const std::int64_t step : {1, 2}) {
    ScriptedRange range;
    range.bench.options.slice = {{"vector", {std::int64_t{2}}}};
    tune_elsewhere_first(range, {"n", 10, 10'000'000, 2});
    const DeviceInfo first = device_profile("h100");
    const std::string path =
        detail::tuned_file_path(range.bench.options.configs, Marked::name, first);
    detail::TunedRange claimed = detail::read_tuned_file(path)->ranges.at(0);
    claimed.range.sizes[0].multiple_of = step;
    detail::save_range(path, Marked::name, first, claimed);
    range.tune();
    for (const std::int64_t n : {11, 3001, 9'999'999})
      CHECK(range.choice_for(n).match == Match::range);
  }
}

TEST_CASE("a relative's config is verified where it serves") {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    ScriptedRange range;
    range.best = [](std::int64_t n) { return n >= 1000 && n < 2500 ? 4 : 128; };
    range.bench.options.budget = 600;
    tune_elsewhere_first(range, {"n", 10, 10'000'000});
    range.is_wrong = [](int block, std::int64_t n) { return block == 4 && n > 500 && n < 5000; };
    range.bench.options.seed = seed;
    range.tune();
    CHECK(range.block_for(1500) != 4);
  }
}

TEST_CASE("recorded problems go by their own times, whatever a relative chooses") {
  ScriptedRange range;
  tune_elsewhere_first(range, {"n", 10, 10'000'000});
  range.best = [](std::int64_t n) { return n == 5000 ? 4 : best_block(n); };
  range.bench.options.budget = 200;
  std::vector<WeightedProblem> problems{{{{"n", 5000}}, 1000}};
  for (const int n : {20, 100, 400, 20'000, 60'000, 300'000, 900'000})
    problems.push_back({{{"n", n}}, 1});
  range.tune(detail::tasks_of(Marked{}, problems, 4, range.target.device).at(0));
  CHECK(range.block_for(5000) == 4);
}

TEST_CASE("a range that was cut short still takes its relative over") {
  ScriptedRange range;
  range.bench.options.slice = {};
  tune_elsewhere_first(range, {"n", 10, 10'000'000});
  range.bench.options.budget = 4;
  CHECK(!range.tune().held_out);
  range.bench.options.budget = 40;
  range.tune();
  for (const std::int64_t n : {10, 700, 1400, 70'000, 140'000})
    CHECK(range.block_for(n) == best_block(n));
}

TEST_CASE("a tuning of a problem or two takes its relative over") {
  ScriptedRange range;
  range.bench.options.slice = {};
  tune_elsewhere_first(range, {"n", 10, 10'000'000});
  range.bench.options.budget = 4;
  CHECK(range.tune().problems < 4);
  for (const std::int64_t n : {10, 3001, 10'000'000}) CHECK(range.block_for(n) == best_block(n));
}

TEST_CASE(
    "the nearest relative differs in its type rather than in a field, and has known configs") {
  Store store;
  const DeviceInfo info = device_profile("h100");
  const std::vector<SizeRange::Bounds> sizes{{"rows", 1, 99}, {"cols", 1, 99}};
  const Workload workload = Twice<>{};
  const detail::Domain domain(workload, detail::whole_range(workload, {sizes}, info), info, {});
  const auto block_after = [&](const std::string& type, bool negate, std::int64_t block) {
    detail::save_range(store.file(info), "twice", info,
                       {.range = {sizes, {{"type", type}, {"negate", negate}}},
                        .configs = {{{{"block", block}}, {2, 2}, std::string(32, '0')}},
                        .selector = {{{.configs = {0}}}}});
    detail::Catalog catalog(workload, store.options());
    const detail::TunedRange* found = detail::nearest_relative(workload, domain, info, catalog);
    return found != nullptr ? to_string(found->configs[0].config) : "none";
  };
  CHECK(block_after("i32", false, 5) == "none");
  CHECK(block_after("f32", true, 4) == "block=4");
  CHECK(block_after("f64", false, 8) == "block=8");
}

TEST_CASE("a refresh drops a stored config that has become wrong") {
  ScriptedRange range;
  range.tune();
  range.bench.options = {.configs = range.bench.options.configs,
                         .journal = range.bench.options.journal,
                         .warn = range.bench.options.warn};
  range.bench.options.refresh = true;
  CHECK(range.tune().kept);
  range.is_wrong = [](int block, std::int64_t) { return block == 4; };
  CHECK(!range.tune().kept);
  CHECK(range.block_for(50) == 32);
  CHECK(range.stored().withdrawn.size() == 1);
}

TEST_CASE("a range whose configs have all become wrong serves no more, even after a merge") {
  ScriptedRange range;
  range.tune(1);
  const std::string copy = range.bench.folder / "copy";
  std::filesystem::copy(range.bench.options.configs, copy,
                        std::filesystem::copy_options::recursive);
  range.bench.options.journal = range.bench.folder / "second.jsonl";
  range.is_wrong = [](int, std::int64_t) { return true; };
  CHECK_THROWS_AS(range.tune(1), Error);
  CHECK(range.choice_for(5000).match == Match::default_config);
  detail::merge_tuned_folders({range.bench.options.configs}, copy);
  range.bench.options.configs = copy;
  CHECK(range.choice_for(5000).match == Match::default_config);
}

/// It has other code for a few sizes.
struct Branching : Marked {
  static void plan(Plan& plan, const Symbolic<Length>& p, const Config& c, Out<int> out) {
    const Size n = p[&Length::n];
    plan.launch(n > 2000 && n < 2600 ? "rare" : "usual", SizeThreads{n}, Block{c.block},
                [&] { out[0] = 1; });
  }
};

TEST_CASE("code that only a few sizes have is verified, although none of them was timed") {
  ScriptedRange range;
  range.bench.options.budget = 12;
  range.is_wrong = [](int block, std::int64_t n) { return block == 32 && n > 2000 && n < 2600; };
  range.best = [](std::int64_t) { return 32; };
  const RangeResult result =
      range.tune({Branching{}, {.sizes = {{"n", 100, 100'000}}, .max_configs = 1}});
  CHECK(result.failed.wrong == 1);
  CHECK(to_string(result.configs.at(0).at("block")) != "32");
}

TEST_CASE("a recorded number below 1 is a field of its range, and no size") {
  const auto tasks = detail::tasks_of(Twice<>{},
                                      {{{{"rows", 5}, {"cols", 0}, {"negate", false}}},
                                       {{{"rows", 9}, {"cols", 0}, {"negate", false}}}},
                                      1, device_profile("h100"));
  CHECK(tasks.at(0).range.sizes == std::vector<SizeRange::Bounds>{{"rows", 5, 9}});
  CHECK(tasks[0].range.problem.at("cols") == Setting(std::int64_t{0}));
}

TEST_CASE("recorded problems are the only ones that are searched, and the frequent ones decide") {
  for (const double weight : {0.01, 100.0}) {
    ScriptedRange range;
    const auto tasks = detail::tasks_of(Marked{}, {{{{"n", 200}}, weight}, {{{"n", 500'000}}, 1}},
                                        1, device_profile("h100"));
    REQUIRE(tasks.size() == 1);
    const RangeResult result = range.tune(tasks[0]);
    CHECK(result.range.sizes == std::vector<SizeRange::Bounds>{{"n", 200, 500'000}});
    CHECK(result.problems == 2);
    CHECK(range.block_for(200) == (weight > 1 ? 4 : 128));
  }
}

TEST_CASE("samples that lie close together share the weight of their region") {
  std::vector<detail::Sample> population;
  for (const std::int64_t n : {11, 101, 1001, 10'001}) population.push_back({{n}, 2});
  const std::vector<detail::Sizes> sizes{{33}, {3001}, {9001}, {20'001}};
  CHECK(detail::nearest_shares(population, sizes) == std::vector{0.5, 0.25, 0.25, 0.0});
}

TEST_CASE("tuning one problem starts from the choice of a range") {
  Store store;
  store.add_range({100, 4000}, "block=4", "block=8");
  detail::Catalog catalog(Workload(Marked{}), store.options());
  const auto priors = detail::priors_nearby(Marked{}, {{"n", 2000}}, device().info(), catalog);
  REQUIRE(priors.size() == 1);
  CHECK(to_string(priors[0].results.at(0).config) == "block=8,vector=1");
}

TEST_CASE("ranges share a budget by their weights, the heaviest first") {
  std::vector<std::int64_t> budgets;
  detail::share_among({{Marked{}, {.weight = 1}}, {Marked{}, {.weight = 3}}}, {.budget = 100},
                      [&](const detail::RangeTask&, const TuneOptions& options) {
                        return budgets.emplace_back(*options.budget) - 5;
                      });
  CHECK(budgets == std::vector<std::int64_t>{75, 30});
}

TEST_CASE("a range that is malformed is refused with its cause") {
  ScriptedRange range;
  const auto refusal = [&](const SizeRange& given) {
    return message_of<UsageError>([&] { range.tune({Marked{}, given}); });
  };
  check_holds(refusal({}), "needs bounds for a size; valid sizes: n");
  check_holds(refusal({{{"m", 1, 9}}}), "'m' cannot have a range");
  check_holds(refusal({{{"n", 9, 1}}}), "a range goes upwards");
  check_holds(refusal({{{"n", 9, 15, 8}}}), "holds a multiple of its step");
  check_holds(refusal({{{"n", 1, 9}, {"n", 1, 9}}}), "gives 'n' twice");
  check_holds(refusal({.sizes = {{"n", 1, 9}}, .max_configs = 0}), "1 to 256 configs");
  check_holds(refusal({.sizes = {{"n", 1, 9}}, .min_bytes = 1000}),
              "none is valid and within its limits");
}

}  // namespace
}  // namespace hone::test
