// The control: the config that a search times again, to see whether times drift.

#include "tests/tuner/scripted_tuning.hpp"

namespace hone::test {
namespace {

/// A search that is long enough for its control, block=1, to be run at least twice.
ScriptedTuning with_control(const detail::Evaluation& first, const detail::Evaluation& later,
                            int& runs) {
  return {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, [&](detail::Task task, const Blocks& blocks) {
            if (task != detail::Task::control) return timed_by_size(blocks);
            return ++runs == 1 ? first : later;
          }};
}

TEST_CASE("times that drift either way during the search get one warning") {
  for (const int later : {110, 90}) {
    int runs = 0;
    const ScriptedTuning tuning = with_control(timed_at({100}), timed_at({double(later)}), runs);
    REQUIRE(tuning.warnings.size() == 1);
    check_holds(tuning.warnings[0],
                "times are drifting: fault=none,block=1 took 100.00 µs at first, and now takes " +
                    std::to_string(later) + ".00 µs");
    CHECK(tuning.result.failed.total() == 0);
  }
}

TEST_CASE("times that are steady, or merely noisy, get no warning") {
  detail::Evaluation first = timed_at({100}), later = first;
  SUBCASE("the same") {}
  SUBCASE("within a few percent") { later = timed_at({104}); }
  SUBCASE("within the spread of the runs") {
    first = timed_at({100}, 5);
    later = timed_at({110}, 5);
  }
  SUBCASE("within the timer's resolution") {
    first = timed_at({2});
    later = timed_at({2.5});
  }
  int runs = 0;
  CHECK(with_control(first, later, runs).warnings.empty());
  CHECK(runs >= 2);
}

TEST_CASE(
    "a control that passed and later fails is reported, journalled as failed, and not run again") {
  const detail::Evaluation wrong = failed_as(detail::Status::wrong);
  for (const int failing_run : {1, 2}) {
    CAPTURE(failing_run);
    int runs = 0;
    const ScriptedTuning tuning =
        with_control(failing_run == 1 ? wrong : timed_at({100}), wrong, runs);
    CHECK(runs == failing_run);
    CHECK(tuning.warnings.at(0) ==
          "fault=none,block=1 passed, and failed when it was run again (wrong): as scripted");
    CHECK(tuning.journal.trials.front().status == detail::Status::ok);
    const detail::Trial& last = tuning.journal.trials.back();
    CHECK(to_string(last.config) == "fault=none,block=1");
    CHECK(last.status == detail::Status::wrong);
    CHECK(tuning.result.failed.wrong == 1);
    CHECK(to_string(tuning.result.best.config) == "fault=none,block=2");
  }
}

}  // namespace
}  // namespace hone::test
