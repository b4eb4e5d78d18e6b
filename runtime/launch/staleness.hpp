#pragma once

// What has changed since something was tuned, or "" if nothing has.

#include "runtime/compile/target.hpp"
#include "runtime/store/tuned_file.hpp"
#include "runtime/verify/verification.hpp"

namespace hone::detail {

std::string staleness(const Workload& workload, const TunedEntry& entry, const TunedConfig& tuned,
                      const PlanData& plan, const Target& target);

/// For one config of a range, whose plan for some problem is given. Its reference is left out, so
/// that most often nothing is traced.
std::string staleness(const Workload& workload, const TunedRange& tuned, const RangeConfig& config,
                      const PlanData& plan, const Target& target);
/// For all of a range.
std::string staleness(const Workload& workload, const TunedRange& tuned, const Target& target);

/// How the configs of an entry or a range were verified.
Verification verification_of(const Provenance& found,
                             const std::optional<Settings>& reference_config = {});

/// Those of a range's records whose code and reference have not changed since.
std::vector<WithdrawnConfig> standing_withdrawals(const Workload& workload, const TunedRange& tuned,
                                                  const DeviceInfo& device);

}  // namespace hone::detail
