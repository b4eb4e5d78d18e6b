#pragma once

#include <mutex>

#include "dsl/check/machine.hpp"

namespace hone::checker {

/// Runs plans of one problem on its inputs, and judges their outputs. Safe to use from many
/// threads.
class Examiner {
 public:
  /// The problem is whole. A reference plan is traced for `device`.
  Examiner(Workload workload, Settings problem, DeviceInfo device, const CheckOptions& options);

  /// Throws DeviceError if the device could not run it, fences aside.
  [[nodiscard]] detail::PlanData trace(const Settings& config, const DeviceInfo& device) const;
  /// The bugs of the config's plan, without their config. Throws DeviceError as `trace` does, and
  /// for a plan with no bugs whose fences the device refuses.
  [[nodiscard]] std::vector<Finding> examine(const Settings& config, const DeviceInfo& device);
  /// Runs the plan and judges nothing, to see whether it throws TooLarge.
  void rehearse(const detail::PlanData& plan, const DeviceInfo& device) const;

  /// Those of a reference plan. If it has any, no output is compared.
  [[nodiscard]] const std::vector<Finding>& reference_findings() const { return reference_bugs_; }

 private:
  using Bytes = std::vector<std::byte>;

  std::vector<Finding> bugs_of(const detail::PlanData& plan, const DeviceInfo& device);
  void run(Machine& machine, const std::vector<std::string>& stages) const;
  void compute_expected();
  void run_reference_plan();
  void judge(Machine& machine, const detail::PlanData& plan);
  [[nodiscard]] std::vector<detail::HostView> views(bool for_reference);

  const Workload workload_;
  const Settings problem_;
  const DeviceInfo device_;
  const bool devices_are_chosen_;
  const std::int64_t max_operations_;
  const Schedule schedule_;
  const std::vector<std::string> stages_;
  const std::vector<detail::Slot> slots_;
  /// By slot. Empty for what is not read, and for what is not written.
  std::vector<Bytes> initial_, expected_;
  std::vector<Tolerance> tolerances_;
  std::vector<Finding> reference_bugs_;
  /// The reference waits for the first plan, so that a problem that is too large never reaches it.
  std::mutex mutex_;
  bool has_expected_ = false;
};

}  // namespace hone::checker
