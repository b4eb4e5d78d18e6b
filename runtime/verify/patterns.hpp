#pragma once

// What fills the memory that a plan should not read: poison in its outputs and scratch, and guards
// around its buffers. No one pattern can tell "not written" from every value, or show every write.

#include "hone/detail/plan_data.hpp"

namespace hone::detail {

enum class Pattern : std::uint8_t {
  /// NaN for real numbers, which spoils whatever is computed from it.
  nan,
  /// Zero or next to it, which spoils the least.
  zero,
  /// These two win a maximum and a minimum, which drop a NaN.
  high,
  low
};

inline constexpr std::int64_t guard_bytes = 4096;

/// Every byte of a poisoned buffer.
std::uint8_t poison_of(Type type, Pattern pattern);
bool is_poison(Type type, const std::byte* element, Pattern pattern);

/// The `guard_bytes` on each side of the slot with that position. Under `nan` or under `zero`, they
/// change with a store, with arithmetic, and with a copy from another guard.
std::vector<std::byte> guard_of(const Slot& slot, std::size_t position, Pattern pattern);

/// Whether `guard_of` is the same for two slots at one position.
std::pair<Type, bool> guard_kind(const Slot& slot);

}  // namespace hone::detail
