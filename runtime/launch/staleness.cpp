#include "runtime/launch/staleness.hpp"

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/launch/placed_range.hpp"
#include "runtime/verify/verify.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

bool has_other_reference(const Workload& workload, const TunedEntry& entry,
                         const TunedConfig& tuned, const DeviceInfo& device) {
  const Verification terms = verification_of(entry.found, tuned.reference_config);
  // The first release says "default" of any config, and keeps no fingerprint.
  const std::string kind = reference_kind(workload, terms);
  if (kind != entry.found.reference && (kind != "config" || entry.found.reference != "default"))
    return true;
  if (tuned.reference_fingerprint.empty()) {
    const WorkloadModel& model = workload.model();
    return kind == "host" && !model.has_fixed_reference && !model.reference_version().empty();
  }
  try {
    return tuned.reference_fingerprint !=
           reference_fingerprint(workload, entry.problem, device, terms);
  } catch (const Error&) {
    return true;
  }
}

bool has_other_code(const Workload& workload, const TunedRange& tuned, const RangeConfig& own,
                    const DeviceInfo& device) {
  try {
    const Settings problem = problem_at(workload, tuned.range, own.at, device);
    const Settings config = workload.space(problem, device).complete(own.config);
    return make_plan(workload, problem, config, device).code_fingerprint() != own.fingerprint;
  } catch (const Error&) {
    return true;
  }
}

bool has_other_reference(const Workload& workload, const TunedRange& tuned,
                         const DeviceInfo& device) {
  try {
    const TunedEntry entry{
        .problem = problem_at(workload, tuned.range, tuned.configs.at(0).at, device),
        .best = {.reference_fingerprint = tuned.reference_fingerprint},
        .found = tuned.found};
    return has_other_reference(workload, entry, entry.best, device);
  } catch (const Error&) {
    return true;
  }
}

std::string changes_since(const Provenance& found, bool in_code, bool in_reference,
                          const Target& target) {
  std::vector<std::string> changes;
  if (!found.final) changes.emplace_back("its tuning was stopped before the final");
  if (in_code) changes.emplace_back("the generated code, its options or its launch has changed");
  if (in_reference) changes.emplace_back("the reference that it was verified against has changed");
  if (!target.toolchain.empty() && target.toolchain != found.toolchain) {
    changes.push_back(
        fmt::format("the toolchain was {} and is {}", found.toolchain, target.toolchain));
  }
  if (!target.driver.empty() && target.driver != found.driver)
    changes.push_back(fmt::format("the driver was {} and is {}", found.driver, target.driver));
  return join(changes, "; ");
}

}  // namespace

std::string staleness(const Workload& workload, const TunedEntry& entry, const TunedConfig& tuned,
                      const PlanData& plan, const Target& target) {
  return changes_since(entry.found, plan.fingerprint() != tuned.fingerprint,
                       has_other_reference(workload, entry, tuned, target.device), target);
}

std::string staleness(const Workload& workload, const TunedRange& tuned, const RangeConfig& config,
                      const PlanData& plan, const Target& target) {
  // Other sizes may have other code, such as wider indices.
  const bool in_code = plan.code_fingerprint() != config.fingerprint &&
                       has_other_code(workload, tuned, config, target.device);
  return changes_since(tuned.found, in_code, false, target);
}

std::string staleness(const Workload& workload, const TunedRange& tuned, const Target& target) {
  const bool in_code = std::ranges::any_of(tuned.configs, [&](const RangeConfig& own) {
    return has_other_code(workload, tuned, own, target.device);
  });
  for (const WithdrawnConfig& record : tuned.withdrawn) {
    if (std::ranges::any_of(tuned.configs, [&](const RangeConfig& own) {
          return own.config == record.config.config && tuned.has_withdrawn(own);
        }))
      return fmt::format("its config {} is withdrawn: {}", to_string(record.config.config),
                         record.reason);
  }
  return changes_since(tuned.found, in_code, has_other_reference(workload, tuned, target.device),
                       target);
}

std::vector<WithdrawnConfig> standing_withdrawals(const Workload& workload, const TunedRange& tuned,
                                                  const DeviceInfo& device) {
  if (tuned.withdrawn.empty() || has_other_reference(workload, tuned, device)) return {};
  std::vector<WithdrawnConfig> records = tuned.withdrawn;
  std::erase_if(records, [&](const WithdrawnConfig& own) {
    return has_other_code(workload, tuned, own.config, device);
  });
  return records;
}

Verification verification_of(const Provenance& found,
                             const std::optional<Settings>& reference_config) {
  return {found.reference != "none", found.tolerance, reference_config};
}

}  // namespace hone::detail
