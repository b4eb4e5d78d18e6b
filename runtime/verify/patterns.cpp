#include "runtime/verify/patterns.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "dsl/describe/elements.hpp"

namespace hone::detail {
namespace {

bool is_only_read(const Slot& slot) { return slot.role == Role::input || slot.role == Role::table; }

/// `mark` is from 1 to 16.
std::uint64_t real_guard(const Slot& slot, Pattern pattern, std::uint64_t mark) {
  const unsigned fraction_bits = slot.type == Type::f64   ? 52
                                 : slot.type == Type::f32 ? 23
                                 : slot.type == Type::f16 ? 10
                                                          : 7;
  const std::uint64_t sign = std::uint64_t{1} << (8U * size_of(slot.type) - 1);
  const std::uint64_t exponent_one = std::uint64_t{1} << fraction_bits;
  const std::uint64_t infinity = sign - exponent_one;
  switch (pattern) {
    // It is a signalling NaN, which even adding 0 turns into a quiet one.
    case Pattern::nan: return infinity | mark;
    case Pattern::zero: return (is_only_read(slot) ? 0 : sign) | exponent_one | mark;
    case Pattern::high: return (infinity - 2 * exponent_one) | mark;
    case Pattern::low: return sign | (infinity - 2 * exponent_one) | mark;
  }
  return 0;
}

template <class T>
T integer_guard(const Slot& slot, Pattern pattern, std::uint64_t mark) {
  // A kernel may load an index from just past an input and drop it, so those stay small.
  if (is_only_read(slot)) return T(static_cast<int>(pattern) - 1);
  // Between them, the two ends of the range show a change of any bit, a minimum and a maximum.
  const auto offset = T((mark - 1) << (8 * sizeof(T) - 6));
  using Limits = std::numeric_limits<T>;
  switch (pattern) {
    case Pattern::nan: return Limits::min();
    case Pattern::zero: return T(Limits::max() - offset);
    case Pattern::high: return Limits::max();
    case Pattern::low: return T(Limits::min() + offset + 1);
  }
  return 0;
}

}  // namespace

std::uint8_t poison_of(Type type, Pattern pattern) {
  constexpr std::array<std::uint8_t, 4> integers{0xA5, 0, 0x7B, 0x81}, reals{0xFF, 0, 0x7B, 0xFB};
  return (is_integer(type) ? integers : reals).at(static_cast<std::size_t>(pattern));
}

bool is_poison(Type type, const std::byte* element, Pattern pattern) {
  const std::byte poison{poison_of(type, pattern)};
  return std::all_of(element, element + size_of(type), [&](std::byte b) { return b == poison; });
}

std::vector<std::byte> guard_of(const Slot& slot, std::size_t position, Pattern pattern) {
  std::vector<std::byte> bytes(guard_bytes);
  with_element_type(slot.type, [&]<class T>(T) {
    for (std::size_t i = 0; i < bytes.size() / sizeof(T); ++i) {
      // It differs from the next element's, and from that of the slots nearby.
      const std::uint64_t mark = (2 * position + i % 2) % 16 + 1;
      std::uint64_t bits = 0;
      if constexpr (std::is_integral_v<T>) {
        bits = static_cast<std::make_unsigned_t<T>>(integer_guard<T>(slot, pattern, mark));
      } else {
        bits = real_guard(slot, pattern, mark);
      }
      std::memcpy(&bytes[i * sizeof(T)], &bits, sizeof(T));
    }
  });
  return bytes;
}

std::pair<Type, bool> guard_kind(const Slot& slot) { return {slot.type, is_only_read(slot)}; }

}  // namespace hone::detail
