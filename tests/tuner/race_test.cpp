// Finalists that pass alone, and fail when they are timed in turns.

#include <nlohmann/json.hpp>

#include "tests/tuner/scripted_tuning.hpp"

namespace hone::test {
namespace {

TEST_CASE("a finalist that fails in the race is put out, and the next best wins a new race") {
  detail::Evaluation failure{};
  std::vector<Blocks> expected_races;
  SUBCASE("the race names its culprit") {
    failure = failed_as(detail::Status::wrong, 1);
    expected_races = {{4, 1, 2, 3}, {4, 2, 3}};
  }
  SUBCASE("a crash names nobody, so each runs alone") {
    failure = failed_as(detail::Status::crash);
    expected_races = {{4, 1, 2, 3}, {4}, {1}, {2}, {3}, {4, 2, 3}};
  }
  std::vector<Blocks> races;
  const ScriptedTuning tuning({4, 3, 2, 1}, [&](detail::Task task, const Blocks& blocks) {
    if (task != detail::Task::race) return timed_by_size(blocks, 100);
    races.push_back(blocks);
    return std::ranges::count(blocks, 1) > 0 ? failure : timed_by_size(blocks, 110);
  });
  CHECK(races == expected_races);
  CHECK(tuning.warnings == std::vector{"fault=none,block=1 failed in the final (" +
                                       std::string(to_string(failure.status)) + "): as scripted"});

  CHECK(to_string(tuning.result.best.config) == "fault=none,block=2");
  const auto saved = nlohmann::json::parse(read_text(tuning.result.saved))["entries"][0]["best"];
  CHECK(saved.at("config").at("block") == 2);
  CHECK(saved.at("time_us") == 220);

  REQUIRE(tuning.journal.trials.size() == 5);
  const detail::Trial& last = tuning.journal.trials.back();
  CHECK(to_string(last.config) == "fault=none,block=1");
  CHECK(last.status == failure.status);
  const detail::FinalRecord& final = tuning.journal.finals.at(0);
  CHECK(final.winner == tuning.result.best.config);
  CHECK(final.results.at(1).status == failure.status);
}

}  // namespace
}  // namespace hone::test
