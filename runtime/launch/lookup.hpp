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
};

/// Why a plan will not do for the launch at hand, or "" if it will.
using Objection = std::function<std::string(const PlanData&)>;

/// What has changed since the config was tuned, or "" if nothing has.
std::string staleness(const Workload& workload, const TunedEntry& entry, const TunedConfig& tuned,
                      const PlanData& plan, const Target& target);

/// The first config, in the order of the matches, whose constraints hold, whose plan fits the
/// device, and against which there is no objection. Throws NotTuned in strict mode, and UsageError
/// if not even the default or the pinned config will do. Unless the caller `needs_plan`, a config
/// is traced only to see whether it is stale, and else has an empty plan.
Found look_up(const Workload& workload, const Settings& problem, const Target& target,
              const LaunchOptions& options, Catalog& catalog, const Objection& objection = {},
              bool needs_plan = true);

}  // namespace hone::detail
