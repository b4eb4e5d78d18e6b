#include "runtime/launch/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "dsl/hardware/backends.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/devices/platform.hpp"

namespace hone::detail {
namespace {

enum class Overlap { none, same, partial };

bool is_pointer(const RawArgument& argument) { return traits_of(argument.backend).has_pointers; }

/// An address, or the offset from a handle, whose start is aligned for every vector.
std::uint64_t position(const RawArgument& argument) {
  const auto base = reinterpret_cast<std::uintptr_t>(argument.address.memory);
  return argument.address.offset + (is_pointer(argument) ? base : 0);
}

bool holds_data(const Slot& slot) { return slot.role != Role::scalar && slot.count > 0; }

/// Only overlaps with something that is written count.
Overlap overlap(std::span<const Slot> slots, RawArguments arguments, std::size_t i, std::size_t j) {
  if (!holds_data(slots[i]) || !holds_data(slots[j]) ||
      !(slots[i].is_written() || slots[j].is_written()) ||
      (!is_pointer(arguments[i]) && arguments[i].address.memory != arguments[j].address.memory)) {
    return Overlap::none;
  }
  const std::uint64_t a = position(arguments[i]);
  const std::uint64_t b = position(arguments[j]);
  if (a == b) return Overlap::same;
  return (a < b ? a + slots[i].bytes() > b : b + slots[j].bytes() > a) ? Overlap::partial
                                                                       : Overlap::none;
}

/// Two slots that must not overlap and do, or twice one that is not aligned enough.
std::optional<std::pair<std::size_t, std::size_t>> first_conflict(const PlanData& plan,
                                                                  RawArguments arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Slot& slot = plan.slots[i];
    if (holds_data(slot) && alignment_of(arguments[i]) < slot.alignment) return std::pair(i, i);
    for (std::size_t j = 0; j < i; ++j) {
      const Overlap kind = overlap(plan.slots, arguments, i, j);
      const auto is_this_pair = [&](const std::array<int, 2>& pair) {
        return std::size_t(std::max(pair[0], pair[1])) == i &&
               std::size_t(std::min(pair[0], pair[1])) == j;
      };
      if (kind == Overlap::partial ||
          (kind == Overlap::same && std::ranges::none_of(plan.in_place, is_this_pair))) {
        return std::pair(i, j);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

int alignment_of(const RawArgument& argument) {
  return 1 << std::countr_zero(position(argument) | std::uint64_t{widest_alignment});
}

std::optional<std::int64_t> distance_if_overlapping(std::span<const Slot> slots,
                                                    RawArguments arguments, std::size_t first,
                                                    std::size_t second) {
  if (overlap(slots, arguments, first, second) == Overlap::none) return std::nullopt;
  return static_cast<std::int64_t>(position(arguments[second]) - position(arguments[first]));
}

QuickCheck::QuickCheck(const PlanData& plan, const Context& context)
    : context_(&context), backend_(context.info.backend) {
  for (std::uint32_t i = 0; i < plan.slots.size(); ++i) {
    const Slot& slot = plan.slots[i];
    if (!slot.is_argument() || (!holds_data(slot) && slot.formula < 0)) continue;
    rules_.insert(slot.is_written() ? rules_.begin() : rules_.end(),
                  {i, std::uint32_t(slot.alignment - 1), slot.is_written(), size_of(slot.type),
                   slot.formula, slot.count});
  }
}

bool QuickCheck::passes(RawArguments arguments, FormulaValues numbers) const {
  const bool has_pointers = traits_of(backend_).has_pointers;
  const auto count_of = [&](const Rule& rule) {
    return value_of(rule.formula, rule.count, numbers);
  };
  const auto bytes_of = [&](const Rule& rule) {
    return std::uint64_t(count_of(rule) * rule.element_bytes);
  };
  for (const Rule& rule : rules_) {
    const RawArgument& own = arguments[rule.slot];
    const std::uint64_t start = position(own);
    const bool belongs = own.owner == nullptr
                             ? has_pointers && own.backend == backend_ && start != 0
                             : own.owner == context_ && own.count >= count_of(rule);
    if (!belongs || (start & rule.misalignment) != 0) return false;
    for (const Rule* other = rules_.data(); other != &rule && other->written; ++other) {
      const RawArgument& written = arguments[other->slot];
      if (!has_pointers && written.address.memory != own.address.memory) continue;
      if (start < position(written) + bytes_of(*other) &&
          position(written) < start + bytes_of(rule))
        return false;
    }
  }
  return true;
}

void check_arguments(const std::string& workload, std::span<const Slot> slots, Context& context,
                     RawArguments arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Slot& slot = slots[i];
    const RawArgument& argument = arguments[i];
    if (!holds_data(slot)) continue;
    const auto refuse = [&](std::string_view reason) {
      return UsageError(fmt::format("{}: '{}' {}", workload, slot.name, reason));
    };
    if (argument.address.memory == nullptr) throw refuse("is null");
    if (argument.backend != context.info.backend) {
      throw refuse(fmt::format("is {} memory, but the stream is on {}", to_string(argument.backend),
                               context.id));
    }
    if (argument.owner != nullptr && argument.owner != &context) {
      throw refuse("belongs to another device or context than the stream");
    }
    const int element = size_of(slot.type);
    if (alignment_of(argument) < element) throw refuse("is not aligned to its element type");
    std::int64_t count = argument.count;
    if (count < 0) {
      const auto bytes = platform_of(argument.backend).buffer_bytes(argument.address.memory);
      if (!bytes) continue;
      count = std::max<std::int64_t>(*bytes - std::int64_t(argument.address.offset), 0) / element;
    }
    if (count < slot.count) {
      throw refuse(fmt::format("has {} elements, but the problem needs {}", count, slot.count));
    }
  }
}

bool meets_assumptions(const PlanData& plan, RawArguments arguments) {
  return !first_conflict(plan, arguments);
}

std::string broken_assumption(const PlanData& plan, RawArguments arguments) {
  const auto conflict = first_conflict(plan, arguments);
  if (!conflict) return {};
  const auto [i, j] = *conflict;
  if (i != j) return fmt::format("'{}' and '{}' overlap", plan.slots[j].name, plan.slots[i].name);
  return fmt::format("it needs '{}' aligned to {} bytes, not {}", plan.slots[i].name,
                     plan.slots[i].alignment, alignment_of(arguments[i]));
}

std::uint64_t layout_of(std::span<const Slot> slots, RawArguments arguments) {
  std::uint64_t layout = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (holds_data(slots[i])) layout = random_bits(layout, alignment_of(arguments[i]));
    for (std::size_t j = 0; j < i; ++j) {
      layout = random_bits(layout, static_cast<int>(overlap(slots, arguments, i, j)));
    }
  }
  return layout;
}

}  // namespace hone::detail
