// Metrics, objectives that name them, and what a caller learns of each trial.

#include "tests/tuner/problem_files.hpp"
#include "tests/tuner/scripted_tuning.hpp"

namespace hone::test {
namespace {

using Seen = TuneOptions::Trial;

double block_of(const Settings& config) {
  return double(std::get<std::int64_t>(config.at("block")));
}

TEST_CASE("a metric of any sign is the objective, and NaN is the worst") {
  const Faulty workload{.blocks = {8, 16, 32, 64}};
  Bench bench;
  bench.options.metrics = {
      {"offset", [](const Seen& trial) { return block_of(trial.config) - 32; }},
      {"score", [](const Seen& trial) {
         const double offset = std::get<double>(trial.metrics.at("offset"));
         return offset == -24 ? NAN : offset;
       }}};
  bench.options.objective = Objective{"score"};
  const TuneResult least = bench.tune(workload);
  CHECK(least.best.metrics ==
        Settings{{"time_us", least.best.time_us}, {"offset", -16.0}, {"score", -16.0}});

  bench.options.objective->maximize = true;
  const TuneResult most = bench.tune(workload);
  CHECK(block_of(most.best.config) == 64);
  CHECK(most.reused == 4);

  bench.options.objective->name = "scor";
  check_holds(message_of<UsageError>([&] { bench.tune(workload); }), "'scor' is none");
  bench.options.metrics[0].name = "block";
  check_holds(message_of<UsageError>([&] { bench.tune(workload); }), "'block' is not one");
}

TEST_CASE("noisy times keep a stored winner only under an objective that goes by the time") {
  const auto winner_after_8 = [](const std::function<double(const Seen&)>& value) {
    Bench bench;
    bench.options.metrics = {{"score", value}};
    ScriptedEvaluator evaluator([](detail::Task, const Blocks& blocks) {
      return timed_at(std::vector<double>(blocks.size(), 10), 100);
    });
    const detail::Target target{device_profile("h100"), "scripted", "scripted"};
    const auto winner = [&](bool maximize) {
      bench.options.objective = Objective{"score", {}, maximize};
      return block_of(detail::tune_problem(Faulty{.blocks = {8, 16}}, {{"n", std::int64_t{256}}},
                                           bench.options, {target, evaluator, false})
                          .best.config);
    };
    REQUIRE(winner(false) == 8);
    return winner(true);
  };
  CHECK(winner_after_8([](const Seen& trial) { return block_of(trial.config); }) == 16);
  CHECK(winner_after_8([](const Seen& trial) {
          return block_of(trial.config) / trial.timing.median_us;
        }) == 8);
}

TEST_CASE("the caller sees each trial, with as many runs as it asks for") {
  const Faulty workload{.faults = {Fault::none, Fault::nan}};
  Bench bench;
  std::vector<Seen> seen;
  bench.options.on_trial = [&](const Seen& trial) { seen.push_back(trial); };
  bench.options.metrics = {{"one", [](const Seen&) { return 1.0; }}};
  bench.options.repeats = 40;
  bench.tune(workload);
  REQUIRE(seen.size() == 2);
  std::ranges::sort(seen, {}, &Seen::status);
  CHECK(seen[0].runs_us.size() == 40);
  CHECK(seen[0].timing.median_us == Timing::of(seen[0].runs_us).median_us);
  CHECK(seen[1].status == "wrong");

  seen.clear();
  bench.options.metrics.clear();
  bench.tune(workload);
  CHECK(std::ranges::count(seen, true, &Seen::reused) == 2);
  CHECK(std::ranges::none_of(seen, [](const Seen& trial) { return trial.metrics.find("one"); }));
  bench.options.repeats = 41;
  CHECK(bench.tune(workload).evaluated == 1);
}

TEST_CASE("the caller's earlier trials are not made again, and cannot make a wrong config win") {
  Bench bench;
  const auto earlier = [](const char* fault, std::int64_t block, const char* fingerprint) {
    return Seen{.config = {{"fault", std::string(fault)}, {"block", block}},
                .timing = {.median_us = 0.001},
                .fingerprint = fingerprint};
  };
  bench.options.earlier = {earlier("nan", 32, ""), earlier("none", 64, "other code")};
  const TuneResult result = bench.tune(Faulty{{Fault::none, Fault::nan}, {32, 64}});
  CHECK(result.reused == 1);
  CHECK(result.evaluated == 3);
  CHECK(to_string(result.best.config.at("fault")) == "none");
}

TEST_CASE("a strategy takes the options that it lists") {
  Bench bench;
  bench.options.strategy_options = {{"population", std::int64_t{1}}};
  check_holds(message_of<UsageError>([&] { bench.tune(Faulty{}); }),
              "exhaustive has no option 'population'");
  bench.options.strategy = "genetic";
  check_holds(message_of<UsageError>([&] { bench.tune(Faulty{}); }), "population must be from 2");
}

TEST_CASE("--metric reaches the result, the journal and every export") {
  const Console console;
  save_problem(console.folder, affine_problem("[0]", "[16, 32, 64]"));
  const std::string tune =
      "hone tune problem.json --timeout 60s --journal j --metric 'GB/s = 2.048 / time_us' "
      "--metric 'warps=block_size_x / 32' ";
  const Document result = console.json(tune + "--objective warps --maximize");
  const Document& metrics = result["best"]["metrics"];
  CHECK(metrics["warps"] == 2);
  CHECK(double(metrics["GB/s"]) * double(metrics["time_us"]) ==
        doctest::Approx(2.048).epsilon(0.01));
  CHECK(console.json(tune + "--objective 'abs(warps - 1)'")["best"]["config"]["block_size_x"] ==
        32);
  check_holds(console.expect(tune + "--objective warps"), "warps = 0.5");

  for (const detail::Trial& trial : console.trials("j"))
    CHECK(std::get<double>(trial.metrics.at("warps")) * 32 ==
          double(std::get<std::int64_t>(trial.config.at("block_size_x"))));
  check_holds(console.expect("hone export j --format csv"), ",metrics.GB/s,metrics.warps\n");
  CHECK(console.json("hone export j --format kernel-tuner")["cache"]["0,16"]["warps"] == 0.5);
  CHECK(console.json("hone export j --format t4")["results"][0]["measurements"][2]["name"] ==
        "warps");
  CHECK(console.json("hone report j --tuning " + std::string(result["tuning"]))["tunings"].size() ==
        1);

  console.refuses("hone report j --tuning none", "valid ids: " + std::string(result["tuning"]));
  console.refuses(tune + "--metric speed", "expected NAME=EXPRESSION");
  console.refuses(tune + "--metric 'a=b + 1'", "the metric a");
  console.refuses(tune + "--metric warps=1", "'warps' is not one");
}

TEST_CASE("a T1 file keeps a parameter from becoming a macro") {
  const Console console;
  Document file = affine_problem();
  const std::string source = replaced(faulty_source, "const int i", "const int TILE = 0, i");
  file["ConfigurationSpace"]["TuningParameters"].push_back(parameter("TILE", "[4]", 4));
  save_problem(console.folder, file, source);
  console.refuses("hone tune problem.json", "compile");
  file["ConfigurationSpace"]["TuningParameters"].back()["Macro"] = false;
  save_problem(console.folder, file, source);
  CHECK(console.json("hone tune problem.json --timeout 60s")["best"]["config"]["TILE"] == 4);
}

}  // namespace
}  // namespace hone::test
