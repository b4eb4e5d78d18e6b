#pragma once

// Plans whose sizes are symbols, each traced and loaded once for all the sizes that meet its
// conditions. All of it is safe to use from many threads.

#include <atomic>
#include <map>

#include "runtime/execute/executable.hpp"
#include "runtime/launch/arguments.hpp"

namespace hone::detail {

class TracedPlan {
 public:
  TracedPlan(Context& context, PlanData traced);

  const PlanData plan;
  const QuickCheck quick_check;
  /// False if its kernels are not embedded, and there is no compiler.
  const bool can_load;

  /// The first call compiles. All its sizes share its scratch.
  Executable& executable();
  /// What its arguments must meet for these values of its formulas: their slots, and `in_place`.
  [[nodiscard]] PlanData outline(FormulaValues numbers) const;

 private:
  Context& context_;
  std::mutex mutex_;
  std::optional<Executable> executable_;
  std::atomic<bool> is_loaded_ = false;
};

/// Room for the values of any plan's formulas.
using FormulaRoom = std::array<std::int64_t, most_formulas>;

/// Those of one config on one device.
class ConfigPlans {
 public:
  static constexpr std::size_t most_kept = 32;

  /// The plan that serves these symbols, or null. `numbers` gets the values of its formulas.
  std::shared_ptr<TracedPlan> serving(std::span<const std::int64_t> symbols, FormulaRoom& numbers);
  /// Returns whether the plan that had gone unused longest had to make room.
  bool add(std::shared_ptr<TracedPlan> plan);

 private:
  std::mutex mutex_;
  /// The latest to serve first.
  std::vector<std::shared_ptr<TracedPlan>> plans_;
};

}  // namespace hone::detail
