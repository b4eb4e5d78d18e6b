#pragma once

// Verifying one plan in the caller's process.

#include "runtime/verify/test_rig.hpp"

namespace hone::detail {

/// For each argument: the caller's tolerance, else the workload's own for it, else the workload's.
/// An output that the workload does not have compared stays so.
std::vector<std::optional<Tolerance>> asked_tolerances(const Workload& workload,
                                                       std::optional<Tolerance> of_workload,
                                                       std::optional<Tolerance> of_caller);

/// Whether an output with this tolerance is compared at all.
bool is_compared(std::optional<Tolerance> tolerance);

/// What a config is compared with, as an entry names it: "host", "plan", "default", "config" or
/// "none".
std::string reference_kind(const Workload& workload, const Verification& verification);

/// The plan that gives the expected outputs of a workload that has no host reference.
PlanData reference_plan_of(const Workload& workload, const Settings& problem,
                           const DeviceInfo& device, const Verification& verification);

/// It changes with the reference, as far as that is known without running it. Empty for none.
std::string reference_fingerprint(const Workload& workload, const Settings& problem,
                                  const DeviceInfo& device, const Verification& verification);

/// Checks a launch on the caller's own buffers, which have no poison and no guards.
class LaunchVerifier {
 public:
  /// Works out what the arguments should hold after the launch, from what they hold now.
  LaunchVerifier(const Workload& workload, const Settings& problem, Stream stream,
                 RawArguments arguments, const Verification& verification);

  /// Waits for the stream, and throws WrongResult if an output differs.
  void check() const;

 private:
  void run_on_a_copy(const PlanData& reference) const;

  std::string what_;
  Stream stream_;
  RawArguments arguments_;
  HostData data_;
  std::vector<Tolerance> tolerances_;
};

}  // namespace hone::detail
