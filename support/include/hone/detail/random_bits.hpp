#pragma once

#include <cstdint>

namespace hone {
namespace detail {

/// The output function of SplitMix64 (Steele, Lea and Flood), and the step between its states.
constexpr std::uint64_t mix_bits(std::uint64_t z) {
  z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
  return z ^ (z >> 31U);
}
inline constexpr std::uint64_t mix_step = 0x9E3779B97F4A7C15U;

}  // namespace detail

/// Well-mixed bits that depend on the two numbers alone. For inputs that are the same everywhere.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t position) {
  return detail::mix_bits((position + 1) * detail::mix_step + seed * 0xD1342543DE82EF95U);
}

}  // namespace hone
