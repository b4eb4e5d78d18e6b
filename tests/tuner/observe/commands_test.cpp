// Observers and fronts from the command line.

#include "tests/tuner/console.hpp"

namespace hone::test {
namespace {

TEST_SUITE_BEGIN("device");

const std::string with_sensors =
    "LD_LIBRARY_PATH=" HONE_BINARY_DIR "/tests/stand_in/nvml:$LD_LIBRARY_PATH ";
const std::string tune_columns =
    "research_tool tune columns --n 4096 --timeout 60s --journal j.jsonl ";

TEST_CASE("a front of time and energy is found, exported, checked and used") {
  const Console console;
  const Document tuned = console.json(with_sensors + tune_columns +
                                      "--pareto time_us,energy_j --metric 'mj=1000*energy_j'");
  const Document& metrics = tuned["front"].at(0)["metrics"];
  CHECK(metrics["energy_j"] > 0);
  CHECK(metrics["mj"] == doctest::Approx(1000 * metrics["energy_j"].get<double>()));
  CHECK(metrics["clock_mhz"] == 1410);
  CHECK(metrics["temperature_c"] == 61);
  CHECK(metrics["throttled"] == 1);

  for (const std::string format : {"csv", "t4", "kernel-tuner"})
    check_holds(console.expect("hone export j.jsonl --format " + format + " --output /dev/stdout"),
                "temperature_c");
  CHECK(console.json("research_tool status")["current"] == 1);
  const std::string run = "research_tool run columns --n 4096 ";
  CHECK(console.json(run + "--strict --objective energy_j --within time_us=5%")["match"] ==
        "exact");
  CHECK(console.json(run)["match"] == "default");
  check_holds(console.run(run + "--objective power_w").err,
              "no config is saved for power_w, so it goes by the time");

  const Document stale = console.json("EXTRA_WORK=1 research_tool status")["stale"];
  check_holds(stale.at(0)["reason"], "its refresh needs --pareto time_us,energy_j");
  console.expect("EXTRA_WORK=1 " + with_sensors +
                 "research_tool tune --refresh --timeout 60s --pareto time_us,energy_j");
  CHECK(console.json("EXTRA_WORK=1 research_tool status")["stale"].empty());
}

TEST_CASE("what cannot be observed is named, and the tuning goes on") {
  const Console console;
  const Finished tuned = console.run("STAND_IN_NO_ENERGY=1 HONE_CUPTI=/none/libcupti.so " +
                                     with_sensors + tune_columns + "--observe Energy,counters");
  CHECK(tuned.status == 0);
  check_holds(
      tuned.err,
      "the observer energy is left out: nvmlDeviceGetTotalEnergyConsumption says: Not Supported");
  check_holds(tuned.err, "the observer counters is left out: ");
  check_holds(tuned.err, "CUPTI");
  const Finished needed = console.run("STAND_IN_NO_ENERGY=1 " + with_sensors + tune_columns +
                                      "--objective 'energy_j*time_us'");
  CHECK(needed.status == 1);
  check_holds(needed.err, "energy_j*time_us cannot be tuned for");
}

TEST_CASE("bad observers, fronts and limits are refused") {
  const Console console;
  console.refuses(tune_columns + "--observe enrgy",
                  "there is no observer 'enrgy'; valid names: energy, counters");
  console.refuses(tune_columns + "--pareto time_us", "a front needs the names of two metrics");
  console.refuses(tune_columns + "--pareto time_us,joules", "'joules' is none");
  console.refuses(tune_columns + "--pareto time_us,energy_j --objective time_us", "and not both");
  console.refuses(tune_columns + "--refresh --objective energy_j",
                  "there is no stored config to refresh");
  console.refuses("hone tune gemv --rows 1..9 --cols 8 --observe energy",
                  "a range cannot be tuned with observers");
  console.refuses("research_tool run columns --n 256 --within 5%",
                  "--within: expected METRIC=NUMBER");
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
