// Chooses the configs, spreads them over the cores, and gathers what they show.

#include "dsl/check/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "dsl/check/examiner.hpp"
#include "dsl/check/sampler.hpp"
#include "dsl/describe/workload.hpp"
#include "dsl/hardware/backends.hpp"
#include "support/parallel.hpp"

namespace hone {
namespace checker {
namespace {

/// Sampling gives up on a device that refuses this many configs for each that was asked for.
constexpr std::int64_t most_skipped_per_sample = 20;

std::vector<DeviceInfo> devices_of(const CheckOptions& options) {
  if (!options.devices.empty()) return options.devices;
  std::vector<DeviceInfo> profiles;
  profiles.reserve(detail::backends.size());
  for (const auto& traits : detail::backends)
    profiles.push_back(detail::profile_of(traits.backend));
  return profiles;
}

struct Verdict {
  std::vector<Finding> findings;
  /// The device's limit that the config exceeds.
  std::string refusal;
  std::exception_ptr error;
};

/// After an error, the verdicts of later configs may be missing.
std::vector<Verdict> examine_all(Examiner& examiner, const std::vector<Settings>& configs,
                                 const DeviceInfo& device) {
  std::vector<Verdict> verdicts(configs.size());
  std::atomic<std::size_t> next = 0;
  parallel_for(std::min<std::int64_t>(detail::core_count(), std::ssize(configs)), [&](auto, auto) {
    for (std::size_t i = next++; i < configs.size(); i = next++) {
      try {
        verdicts[i].findings = examiner.examine(configs[i], device);
      } catch (const DeviceError& error) {
        verdicts[i].refusal = error.what();
      } catch (...) {
        verdicts[i].error = std::current_exception();
        next = configs.size();
      }
    }
  });
  return verdicts;
}

auto find_alike(std::vector<Finding>& findings, const Finding& finding) {
  return std::ranges::find_if(findings, [&](const Finding& known) {
    return known.kind == finding.kind && known.line == finding.line && known.file == finding.file;
  });
}

/// An unrolled loop has many accesses on one line, and many configs share a bug.
void gather(CheckResult& result, const std::vector<Finding>& of_one_config) {
  std::vector<Finding> distinct;
  for (const Finding& finding : of_one_config) {
    if (find_alike(distinct, finding) == distinct.end()) distinct.push_back(finding);
  }
  for (Finding& finding : distinct) {
    if (const auto known = find_alike(result.findings, finding); known != result.findings.end()) {
      ++known->configs;
    } else {
      result.findings.push_back(std::move(finding));
    }
  }
}

/// Returns the last refusal, if there was one.
std::string check_configs(Examiner& examiner, const std::vector<Settings>& configs,
                          const DeviceInfo& device, CheckResult& result) {
  std::vector<Verdict> verdicts = examine_all(examiner, configs, device);
  std::string refusal;
  for (std::size_t i = 0; i < configs.size(); ++i) {
    Verdict& verdict = verdicts[i];
    try {
      if (verdict.error) std::rethrow_exception(verdict.error);
    } catch (const TraceError& error) {
      throw TraceError(fmt::format("{} (with {})", error.what(), to_string(configs[i])));
    }
    ++(verdict.refusal.empty() ? result.checked : result.skipped);
    if (!verdict.refusal.empty()) refusal = verdict.refusal;
    for (Finding& finding : verdict.findings) {
      finding.config = configs[i];
      finding.backend = device.backend;
    }
    gather(result, verdict.findings);
  }
  return refusal;
}

void check_device(Examiner& examiner, const DynamicSpace& space, const DeviceInfo& device,
                  const CheckOptions& options, CheckResult& result) {
  const int checked = result.checked, skipped = result.skipped;
  std::string refusal;
  if (options.sample == 0) {
    refusal = check_configs(examiner, {space.complete(options.config)}, device, result);
  } else {
    Sampler sampler(space, options.config, options.seed);
    while (result.skipped - skipped < most_skipped_per_sample * options.sample) {
      std::vector<Settings> configs;
      while (result.checked - checked + std::ssize(configs) < options.sample) {
        std::optional<Settings> config = sampler.next();
        if (!config) break;
        configs.push_back(std::move(*config));
      }
      if (configs.empty()) break;
      refusal = check_configs(examiner, configs, device, result);
    }
  }
  if (result.checked > checked) return;
  if (!refusal.empty()) throw DeviceError(refusal);
  throw UsageError(fmt::format("no config with {} meets the constraints on {}",
                               to_string(options.config), device.name));
}

/// The problem's integers that are above `cap`, set to it. With `in_proportion` they keep their
/// order, for sizes that bound each other: all are raised to the power that takes the largest
/// there.
Settings capped(const Workload& workload, const Settings& problem, std::int64_t cap,
                bool in_proportion) {
  constexpr std::int64_t too_small_to_be_a_size = 16;
  std::vector<std::pair<std::string, std::int64_t>> integers;
  std::int64_t largest = 0;
  for (const detail::ProblemField& field : workload.model().fields) {
    const auto* value = std::get_if<std::int64_t>(problem.find(field.name));
    if (value != nullptr)
      largest = std::max(largest, integers.emplace_back(field.name, *value).second);
  }
  Settings sizes;
  if (largest <= cap) return sizes;
  const double power = std::log(double(cap)) / std::log(double(largest));
  for (const auto& [name, value] : integers) {
    if (value <= (in_proportion ? too_small_to_be_a_size : cap)) continue;
    sizes.set(name, in_proportion ? std::int64_t(std::round(std::pow(value, power))) : cap);
  }
  return sizes;
}

/// Whether the workload takes these sizes. Throws TooLarge if they are not quick to check.
bool rehearse(const Workload& workload, Settings problem, const Settings& sizes,
              const CheckOptions& options) {
  // Other configs may take many times the work of the default.
  const CheckOptions quick{.stages = options.stages,
                           .max_operations = options.max_operations / 200};
  const DeviceInfo device = devices_of(options).front();
  for (const auto& [name, value] : sizes) problem.set(name, value);
  try {
    problem = workload.problem(problem, device);
    const Examiner examiner(workload, problem, device, quick);
    examiner.rehearse(examiner.trace(workload.space(problem, device).complete({}), device), device);
    return true;
  } catch (const TooLarge&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

CheckResult check_problem(const Workload& workload, const Settings& problem,
                          const CheckOptions& options) {
  if (options.sample < 0) {
    throw UsageError(fmt::format("sample={}: valid values are 0 and up", options.sample));
  }
  const std::vector<DeviceInfo> devices = devices_of(options);
  Examiner examiner(workload, problem, devices.front(), options);
  CheckResult result;
  for (const DeviceInfo& device : devices) {
    check_device(examiner, workload.space(problem, device), device, options, result);
  }
  for (const Finding& finding : examiner.reference_findings()) {
    if (find_alike(result.findings, finding) == result.findings.end())
      result.findings.push_back(finding);
  }
  return result;
}

Settings smaller_sizes(const Workload& workload, const Settings& problem,
                       const CheckOptions& options) {
  // Primes, which no tile divides. They start close, for work that grows like a factorial.
  static constexpr std::array caps = {3,    5,     7,     11,    13,     17,    31,
                                      67,   131,   257,   521,   1031,   2053,  4099,
                                      8209, 16411, 32771, 65537, 131101, 262147};
  Settings found;
  for (const int cap : caps) {
    for (const bool in_proportion : {false, true}) {
      const Settings sizes = capped(workload, problem, cap, in_proportion);
      try {
        if (sizes.empty() || !rehearse(workload, problem, sizes, options)) continue;
      } catch (const TooLarge&) {
        return found.empty() ? sizes : found;
      }
      found = sizes;
      break;
    }
  }
  return found;
}

}  // namespace checker

CheckResult check(const Workload& workload, const Settings& problem, const CheckOptions& options) {
  const Settings whole = workload.problem(problem, checker::devices_of(options).front());
  try {
    return checker::check_problem(workload, whole, options);
  } catch (const checker::TooLarge& error) {
    const Settings sizes = checker::smaller_sizes(workload, whole, options);
    throw UsageError(fmt::format("{} is too large to check: {}; try {}",
                                 detail::describe(workload, whole), error.what(),
                                 sizes.empty() ? "a smaller problem" : to_string(sizes)));
  }
}

}  // namespace hone
