// Real counters and real sensors.

#include <fmt/format.h>

#include "tests/support/skip.hpp"
#include "tests/tuner/console.hpp"

namespace hone::test {
namespace {

TEST_SUITE_BEGIN("gpu");

Document tune_planted(const Console& console, const std::string& options) {
  device();
  const Finished tuned = console.run("research_tool tune planted --n 16777216 --json " + options);
  if (tuned.err.find("is left out") != std::string::npos) skip(tuned.err);
  REQUIRE_MESSAGE(tuned.status == 0, tuned.err);
  return Document::parse(tuned.out)["best"]["metrics"];
}

TEST_CASE("the report names a planted bank conflict, uncoalesced load and spill") {
  const Console console;
  for (const auto& [flaw, cause] :
       std::map<std::string, std::string>{{"none", "memory"},
                                          {"conflict", "bank conflicts"},
                                          {"scatter", "uncoalesced access"},
                                          {"spill", "spills"}}) {
    const Document metrics = tune_planted(
        console,
        fmt::format("--observe counters,resources --fix flaw={0} --journal {0}.jsonl", flaw));
    const Document bound = console.json("hone report " + flaw + ".jsonl")["tunings"][0]["bound"];
    CHECK_MESSAGE(bound["cause"] == cause, metrics.dump());
    MESSAGE(bound["sentence"].get<std::string>());
    CHECK((metrics["spill_bytes"] > 0) == (flaw == "spill"));
  }
}

TEST_CASE("a metric of CUPTI counts what the kernel does, and one that it lacks is refused") {
  const Console console;
  const Document metrics =
      tune_planted(console, "--fix flaw=none --observe energy,smsp__warps_launched.sum");
  CHECK(metrics["smsp__warps_launched.sum"] == 16777216 / 4 / 32);
  CHECK(metrics["power_w"] > 0);
  console.refuses("research_tool tune planted --n 4096 --observe dram__none.sum",
                  "CUPTI has no metric 'dram__none.sum'");
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
