#pragma once

// Crandall and Fagin's weights, and the carry from word to word.
//
// Word j starts at bit ⌈pj/N⌉ and has the weight 2^(⌈pj/N⌉ - pj/N), which is in [1, 2). Words are
// balanced: one of b bits is within ±2^(b-1), or nearly.

#include "workloads/prp/block_transform.hpp"

namespace hone::mersenne {

/// Adding it rounds a number below 2^51 to a whole one.
constexpr double rounder = 0x1.8p52;

/// The inverse also takes out the factor that the transforms leave.
struct Weight {
  Real value, inverse;
};
/// Those of the two words of a complex number.
using Weights = std::array<Weight, 2>;

class WeightTables {
 public:
  WeightTables(Plan& plan, const Geometry& geometry, int height);

  /// The weights at `count` rows of a column: `row`, `row + step` and so on. The inverses are
  /// multiplied by `gain`, if there is one.
  [[nodiscard]] std::vector<Weights> at(const Index& column, const Index& row, int step, int count,
                                        PrpConfig::Factors how,
                                        const std::optional<Real>& gain = {}) const;

 private:
  Geometry geometry_;
  In<double> columns_, rows_;
};

/// The weighted complex number of two words.
inline Complex weigh(const Complex& words, const Weights& weights) {
  return {words.re * weights[0].value, words.im * weights[1].value};
}

/// Turns the outputs of the inverse transform into words, and keeps the thread's largest round-off.
class Carrier {
 public:
  explicit Carrier(const Geometry& geometry);

  /// The two words of `z` and the carry into it. The carry out of it takes that one's place.
  Complex words(const Complex& z, const Weights& weights, Var<double>& carry);
  /// Adds a late carry to two words. The second takes what the first has no room for, which is
  /// small beside it.
  [[nodiscard]] Complex absorb(const Complex& words, const Weights& weights,
                               const Real& carry) const;
  /// Raises one of `roundoff_slots` elements to the thread's largest round-off.
  void report(const InOut<std::uint32_t>& roundoffs) const;

  /// Each holds the upper half of a double. As an integer, a NaN is larger than any number.
  static constexpr int roundoff_slots = 1024;

 private:
  struct Split {
    Real word, carry;
  };
  [[nodiscard]] Split split(const Real& value, const Weight& weight) const;

  Geometry geometry_;
  Var<std::uint32_t> roundoff_;
};

inline Real from_upper_half(const Value<std::uint32_t>& bits) {
  return bit_cast<double>(cast<std::uint64_t>(bits) << 32);
}

}  // namespace hone::mersenne
