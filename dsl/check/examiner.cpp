#include "dsl/check/examiner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "dsl/describe/test_data.hpp"
#include "dsl/describe/workload.hpp"
#include "dsl/emit/emit.hpp"
#include "support/text.hpp"

namespace hone::checker {
namespace {

using detail::Role;

constexpr detail::TraceOptions for_interpreting{.portable = true, .any_fence = true};

std::vector<std::string> stages_around(std::string_view middle) {
  return {std::string(detail::prepare_stage), std::string(middle),
          std::string(detail::finish_stage)};
}

/// Whether running these stages must give the reference's outputs.
bool gives_outputs(const std::vector<std::string>& stages) {
  return stages == stages_around(detail::main_stage) ||
         stages == stages_around(detail::audit_stage);
}

}  // namespace

Examiner::Examiner(Workload workload, Settings problem, DeviceInfo device,
                   const CheckOptions& options)
    : workload_(std::move(workload)),
      problem_(std::move(problem)),
      device_(std::move(device)),
      devices_are_chosen_(!options.devices.empty()),
      max_operations_(options.max_operations),
      schedule_{options.seed, options.shuffle_blocks},
      stages_(options.stages.empty() ? stages_around(detail::main_stage) : options.stages),
      slots_(detail::argument_slots(workload_, problem_)) {
  check_size(slots_);
  for (const detail::Slot& slot : slots_) {
    initial_.emplace_back(slot.is_read() ? slot.bytes() : 0);
    expected_.emplace_back(slot.is_written() ? slot.bytes() : 0);
  }
  detail::generate_inputs(workload_, problem_, slots_, views(false));
}

std::vector<detail::HostView> Examiner::views(bool for_reference) {
  std::vector<detail::HostView> result;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const bool expected = for_reference ? slots_[i].is_written() : !slots_[i].is_read();
    result.push_back({(expected ? expected_ : initial_)[i].data(), std::size_t(slots_[i].count)});
  }
  return result;
}

detail::PlanData Examiner::trace(const Settings& config, const DeviceInfo& device) const {
  detail::PlanData plan = detail::make_plan(workload_, problem_, config, device, for_interpreting);
  plan.check_limits(device);
  const std::vector<std::string> standard = stages_around(detail::main_stage);
  for (const std::string& stage : stages_) {
    if (std::ranges::count(standard, stage) > 0) continue;
    if (std::ranges::count(plan.stages, stage, &detail::Stage::name) > 0) continue;
    throw UsageError(fmt::format("the plan has no stage '{}'; valid stages: {}", stage,
                                 detail::join_names(plan.stages)));
  }
  return plan;
}

void Examiner::run(Machine& machine, const std::vector<std::string>& stages) const {
  for (int i = 0; i < std::ssize(slots_); ++i) {
    if (slots_[i].is_read()) machine.set(i, initial_[i]);
  }
  for (const std::string& stage : stages) machine.run(stage);
}

void Examiner::rehearse(const detail::PlanData& plan, const DeviceInfo& device) const {
  Machine machine(plan, device, max_operations_, schedule_);
  run(machine, stages_);
}

std::vector<Finding> Examiner::examine(const Settings& config, const DeviceInfo& device) {
  const detail::PlanData plan = trace(config, device);
  std::string refusal;
  for (const detail::Kernel& kernel : plan.kernels) {
    if (kernel.ir && refusal.empty()) refusal = fence_refusal(*kernel.ir, device);
  }
  // That some devices refuse a plan is no bug, so it is checked in the form that the others run.
  if (!refusal.empty() && !devices_are_chosen_)
    return examine(config, device_profile("opencl-3.0"));
  std::vector<Finding> findings = bugs_of(plan, device);
  if (!refusal.empty() && findings.empty()) throw DeviceError(refusal);
  return findings;
}

std::vector<Finding> Examiner::bugs_of(const detail::PlanData& plan, const DeviceInfo& device) {
  const auto attempt = [&](const std::array<int, 2>* in_place) {
    Machine machine(plan, device, max_operations_, schedule_);
    if (in_place != nullptr) machine.alias((*in_place)[0], (*in_place)[1]);
    run(machine, stages_);
    if (machine.findings.empty() && gives_outputs(stages_)) judge(machine, plan);
    return std::move(machine.findings);
  };
  std::vector<Finding> findings = attempt(nullptr);
  for (const auto& pair : plan.in_place) {
    const detail::Slot &written = plan.slots[pair[0]], &read = plan.slots[pair[1]];
    const bool has_same_answer =
        written.role == Role::output && read.role == Role::input && written.count == read.count;
    if (!findings.empty() || !has_same_answer) continue;
    findings = attempt(&pair);
    for (Finding& finding : findings) {
      finding.message += fmt::format(" (with {} and {} as one buffer)", written.name, read.name);
    }
  }
  return findings;
}

void Examiner::run_reference_plan() {
  Settings config;
  if (!workload_.model().has_reference_plan)
    config = workload_.space(problem_, device_).complete({});
  const detail::PlanData plan =
      detail::make_reference_plan(workload_, problem_, device_, for_interpreting);
  Machine machine(plan, device_, max_operations_);
  run(machine, stages_around(detail::main_stage));
  for (int i = 0; i < std::ssize(slots_); ++i) {
    if (slots_[i].is_written()) std::ranges::copy(machine.contents(i), expected_[i].begin());
  }
  reference_bugs_ = std::move(machine.findings);
  for (Finding& finding : reference_bugs_) {
    finding.message += " (in the plan that serves as the reference)";
    finding.config = config;
    finding.backend = device_.backend;
  }
}

void Examiner::compute_expected() {
  const std::scoped_lock lock(mutex_);
  if (has_expected_) return;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].role == Role::in_out) expected_[i] = initial_[i];
  }
  const std::optional<Tolerance> asked = workload_.model().reference(problem_, views(true));
  if (!workload_.model().has_reference) run_reference_plan();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const std::optional<Tolerance> own = workload_.model().tolerance_of(i);
    tolerances_.push_back(detail::tolerance_for(slots_[i].type, expected_[i], own ? own : asked));
  }
  has_expected_ = true;
}

void Examiner::judge(Machine& machine, const detail::PlanData& plan) {
  compute_expected();
  for (int i = 0; i < std::ssize(plan.slots); ++i) {
    const detail::Slot& slot = plan.slots[i];
    const bool is_counter = slot.role == Role::counters;
    if (!is_counter && !(slot.is_written() && reference_bugs_.empty())) continue;
    const Bytes zeros(is_counter ? slot.bytes() : 0);
    const Bytes& expected = is_counter ? zeros : expected_[i];
    const Tolerance tolerance = is_counter ? Tolerance{} : tolerances_[i];
    if (std::isinf(tolerance.absolute)) continue;
    const auto actual = machine.contents(i);
    const std::int64_t unwritten = machine.first_undefined(i);
    const std::int64_t index =
        unwritten >= 0 ? unwritten : detail::find_mismatch(slot.type, actual, expected, tolerance);
    if (index < 0) continue;
    const std::int64_t byte = index * size_of(slot.type);
    machine.report_result(
        i, index,
        detail::mismatch_text(slot, index, unwritten >= 0 ? nullptr : &actual[byte],
                              &expected[byte], tolerance) +
            (is_counter ? ", since each run must leave its counters at zero" : ""));
  }
}

}  // namespace hone::checker
