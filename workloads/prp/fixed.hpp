#pragma once

// Roots of unity and of two, in integer arithmetic. Tables are part of a plan's fingerprint, so
// they must not depend on the host's maths library.

#include <cstdint>

namespace hone::mersenne {

/// A number in (-2, 2), in units of 2^-62. The functions here are right to a few units.
struct Fixed {
  static constexpr std::int64_t one = std::int64_t{1} << 62;
  std::int64_t units = one;

  [[nodiscard]] double real() const { return static_cast<double>(units) * 0x1p-62; }
};

Fixed operator*(Fixed a, Fixed b);

/// `a / b` with one rounding. The quotient is below 2^60.
double quotient(Fixed a, Fixed b);

struct Root {
  Fixed re, im;
};

/// e^(-2πi k / n), for k >= 0.
Root root_of_unity(std::int64_t k, std::int64_t n);

/// 2^(k / n), for -n <= k < n.
Fixed root_of_two(std::int64_t k, std::int64_t n);

}  // namespace hone::mersenne
