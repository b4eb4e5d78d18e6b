#pragma once

// Two unsigned 16-bit numbers in the halves of a word. Each operation is one instruction on NVIDIA
// GPUs from compute capability 9.0, on both back ends.

#include "hone/dsl/intrinsic.hpp"
#include "hone/dsl/math.hpp"

namespace hone {
namespace detail {

inline Value<std::uint32_t> min_of_halves(const Value<std::uint32_t>& a,
                                          const Value<std::uint32_t>& b) {
  return min(a & 0xFFFFU, b & 0xFFFFU) | min(a & 0xFFFF0000U, b & 0xFFFF0000U);
}

/// `first` of in0 and in1, and then the minimum with in2. The assembler fuses the two.
inline Spelling then_min_of_halves(const std::string& first) {
  const std::string body = "asm(\"{ .reg .b32 t; " + first +
                           ".u16x2 t, %1, %2; min.u16x2 %0, t, %3; }\"\n"
                           "    : \"=r\"(out0) : \"r\"(in0), \"r\"(in1), \"r\"(in2));";
  return {first + "_min_u16x2", body, body, 90};
}

}  // namespace detail

/// `min(a + b, c)` in each half. The sums wrap at 2^16.
inline Value<std::uint32_t> add_min_u16x2(Value<std::uint32_t> a, Value<std::uint32_t> b,
                                          Value<std::uint32_t> c) {
  using Word = Value<std::uint32_t>;
  const auto portable = [](const Word& x, const Word& y, const Word& z) {
    const Word high = (x & 0xFFFF0000U) + (y & 0xFFFF0000U);
    return min((x + y) & 0xFFFFU, z & 0xFFFFU) | min(high, z & 0xFFFF0000U);
  };
  return intrinsic(detail::then_min_of_halves("add"), portable, a, b, c);
}

/// The least of three in each half.
inline Value<std::uint32_t> min_u16x2(Value<std::uint32_t> a, Value<std::uint32_t> b,
                                      Value<std::uint32_t> c) {
  using Word = Value<std::uint32_t>;
  const auto portable = [](const Word& x, const Word& y, const Word& z) {
    return detail::min_of_halves(detail::min_of_halves(x, y), z);
  };
  return intrinsic(detail::then_min_of_halves("min"), portable, a, b, c);
}

}  // namespace hone
