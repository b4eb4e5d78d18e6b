#pragma once

// What a Size is made of. Users cannot see it, since a plan that goes by these alone is wrong for
// other sizes.

#include "hone/detail/formulas.hpp"

namespace hone::detail {

struct SizeParts {
  explicit SizeParts(Size size) : value(size.value_), formula(size.formula_) {}

  /// The formula with that position, which has this value for now.
  static Size known(Formulas& formulas, int formula, std::int64_t value);
  /// The same for the symbol with that position.
  static Size symbol(Formulas& formulas, int symbol, std::int64_t value);

  std::int64_t value;
  /// -1 for a constant.
  int formula;
};

inline std::int64_t for_now(Size size) { return SizeParts(size).value; }
inline int formula_of(Size size) { return SizeParts(size).formula; }

}  // namespace hone::detail
