#pragma once

#include "dsl/check/machine.hpp"
#include "hone/hardware.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {

/// What the checker finds in the launches that `build` makes for an H100.
inline std::vector<Finding> findings_of(const std::function<void(Plan&)>& build,
                                        checker::Schedule schedule = {}) {
  const DeviceInfo h100 = device_profile("h100");
  Plan plan(h100, {}, {.portable = true});
  build(plan);
  const detail::PlanData data = std::move(plan).data();
  checker::Machine machine(data, h100, CheckOptions{}.max_operations, schedule);
  machine.run(detail::main_stage);
  return machine.findings;
}

inline std::string text_of(const std::vector<Finding>& findings) {
  return to_string(CheckResult{findings});
}

/// A kernel with a bug that can be switched on.
struct Trial {
  Plan& plan;
  bool bug;
  int& line;

  /// Passes a value through, and marks the line on which the checker should report the bug.
  template <class T>
  T blame(T value, Location where = Location::current()) const {
    line = where.line;
    return value;
  }
  void launch(int threads, const std::function<void()>& kernel, int cluster = 1) const {
    plan.launch("trial", Grid{2 * cluster}, Block{threads}, kernel, {.cluster = cluster});
  }
};

/// In each of several orders, the first finding is this one; and there is none without the bug.
inline void expect_found(Finding::Kind kind, const std::string& message,
                         const std::function<void(const Trial&)>& body) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    int line = 0;
    const auto mended = findings_of([&](Plan& plan) { body({plan, false, line}); }, {seed});
    const auto broken = findings_of([&](Plan& plan) { body({plan, true, line}); }, {seed});
    INFO("seed ", seed, "\nmended: ", text_of(mended), "\nbroken: ", text_of(broken));
    CHECK(mended.empty());
    REQUIRE_FALSE(broken.empty());
    CHECK(to_string(broken.front().kind) == to_string(kind));
    CHECK(broken.front().line == line);
    check_holds(broken.front().message, message);
  }
}

}  // namespace hone::test
