#pragma once

// Checks of a launch's real arguments. Those that pass allocate nothing.

#include "hone/detail/binder.hpp"

namespace hone::detail {

inline constexpr int widest_alignment = 16;

/// In bytes, up to the widest.
int alignment_of(const RawArgument& argument);

/// The bytes from one buffer's start to another's, if they overlap and one of them is written.
std::optional<std::int64_t> distance_if_overlapping(std::span<const Slot> slots,
                                                    RawArguments arguments, std::size_t first,
                                                    std::size_t second);

/// Lets the usual launch through in a few instructions: buffers that are large enough, aligned as
/// the plan assumes, and apart. What it does not pass may still be fine, and the functions below
/// decide.
class QuickCheck {
 public:
  QuickCheck(const PlanData& plan, const Context& context);
  [[nodiscard]] bool passes(RawArguments arguments, FormulaValues numbers = {}) const;

 private:
  struct Rule {
    std::uint32_t slot, misalignment;
    bool written;
    int element_bytes, formula;
    std::int64_t count;
  };
  const Context* context_;
  Backend backend_;
  /// Those of written buffers first.
  std::vector<Rule> rules_;
};

/// Throws UsageError for a buffer that is null, too small, misaligned for its type, or of another
/// device or back end.
void check_arguments(const std::string& workload, std::span<const Slot> slots, Context& context,
                     RawArguments arguments);

/// Whether the arguments have the alignment and the aliasing that the plan assumes.
bool meets_assumptions(const PlanData& plan, RawArguments arguments);

/// Which assumption of the plan the arguments break, or "" if none.
std::string broken_assumption(const PlanData& plan, RawArguments arguments);

/// Equal for two sets of arguments that every plan treats alike.
std::uint64_t layout_of(std::span<const Slot> slots, RawArguments arguments);

}  // namespace hone::detail
