#pragma once

// Tables of roots of unity. A stage multiplies input j of a butterfly by θ^j, where θ depends on
// the butterfly's frequency alone, so there is no separate twiddle between two passes.

#include "workloads/prp/block_transform.hpp"

namespace hone::mersenne {

/// Any n-th root of unity, from two tables of about √n entries.
class Roots {
 public:
  Roots(Plan& plan, std::int64_t n);
  /// e^(-2πi k / n), for 0 <= k < n.
  Complex operator()(const Index& k) const;

 private:
  std::int64_t step_;
  In<double> coarse_, fine_;
};

/// The twiddles of a transform on its own, from stage `first` on.
class StageTwiddles {
 public:
  StageTwiddles(Plan& plan, std::string_view name, const Stages& stages, int first);
  /// θ^j.
  Complex operator()(const Butterfly& b, int j) const;

 private:
  Stages stages_;
  int first_;
  In<double> table_;
};

/// θ to θ^count. `computed` takes the powers of two from `power`, and multiplies for the rest.
Complexes powers(int count, PrpConfig::Factors how, const std::function<Complex(int)>& power);

}  // namespace hone::mersenne
