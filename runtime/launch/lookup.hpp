#pragma once

#include "hone/dsl/workload.hpp"
#include "runtime/compile/target.hpp"
#include "runtime/store/catalog.hpp"
#include "runtime/verify/verification.hpp"

namespace hone::detail {

struct Found {
  Choice choice;
  PlanData plan;
  /// As the config was verified when it was tuned.
  Verification verification;
  /// Whether the entry or the range that it comes from is out of date.
  bool is_stale = false;
  /// What the user should know of the problem's space.
  std::string warning;
  /// The configs that were tried in turn, this one last. Every problem of the same leaf of a range,
  /// or else of the same cell, starts with these. Empty if that is not so.
  std::vector<Settings> route;
  /// What it was tuned for, if that was not the time.
  std::string objective;
  /// Whether the options ask for an objective or limits that it was not tuned for.
  bool misses_wish = false;
};

/// What a launcher adds to a lookup. Each may be empty.
struct LookupHooks {
  /// Why a plan will not do for the launch at hand, or "" if it will.
  std::function<std::string(const PlanData&)> objection;
  /// A config's plan, checked against the device's limits. One that is `as_tuned` must be the very
  /// plan that the tuner would trace.
  std::function<PlanData(const Settings& config, bool as_tuned)> trace;
};

/// The first config, in the order of the matches, whose constraints hold, whose plan fits the
/// device, and against which there is no objection. Throws NotTuned in strict mode, and UsageError
/// if not even the default or the pinned config will do.
Found look_up(const Workload& workload, const Settings& problem, const Target& target,
              const LaunchOptions& options, Catalog& catalog, const LookupHooks& hooks = {});

}  // namespace hone::detail
