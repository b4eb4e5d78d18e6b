#include "runtime/launch/traced_plans.hpp"

#include <algorithm>

#include "runtime/devices/process_state.hpp"

namespace hone::detail {
namespace {

PlanData without_ir(PlanData plan) {
  for (Kernel& kernel : plan.kernels) kernel.ir.reset();
  return plan;
}

}  // namespace

TracedPlan::TracedPlan(Context& context, PlanData traced)
    : plan(without_ir(std::move(traced))),
      quick_check(plan, context),
      can_load(can_load_kernels(context, plan)),
      context_(context) {}

Executable& TracedPlan::executable() {
  if (is_loaded_.load(std::memory_order_acquire)) return *executable_;
  refuse_if_ending(context_.info.backend);
  const std::scoped_lock lock(mutex_);
  if (!executable_) executable_.emplace(context_, plan);
  is_loaded_.store(true, std::memory_order_release);
  return *executable_;
}

PlanData TracedPlan::outline(FormulaValues numbers) const {
  PlanData own{
      .slots = {plan.slots.begin(), std::ranges::find_if_not(plan.slots, &Slot::is_argument)},
      .in_place = plan.in_place};
  for (Slot& slot : own.slots) slot.count = value_of(slot.formula, slot.count, numbers);
  return own;
}

std::shared_ptr<TracedPlan> ConfigPlans::serving(std::span<const std::int64_t> symbols,
                                                 FormulaRoom& numbers) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      plans_, [&](const auto& own) { return own->plan.formulas.evaluate(symbols, numbers); });
  if (found == plans_.end()) return nullptr;
  std::rotate(plans_.begin(), found, found + 1);
  return plans_.front();
}

bool ConfigPlans::add(std::shared_ptr<TracedPlan> plan) {
  // It is freed outside the lock.
  std::shared_ptr<TracedPlan> dropped;
  const std::scoped_lock lock(mutex_);
  plans_.insert(plans_.begin(), std::move(plan));
  if (plans_.size() <= most_kept) return false;
  dropped = std::move(plans_.back());
  plans_.pop_back();
  return true;
}

}  // namespace hone::detail
