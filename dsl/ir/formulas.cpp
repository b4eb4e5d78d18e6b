#include "hone/detail/formulas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "dsl/ir/size_parts.hpp"
#include "hone/dsl/error.hpp"

namespace hone::detail {
namespace {

/// False on an overflow.
bool apply_formula(Formula::Kind kind, std::int64_t a, std::int64_t b, std::int64_t& result) {
  using enum Formula::Kind;
  switch (kind) {
    case add: return !__builtin_add_overflow(a, b, &result);
    case sub: return !__builtin_sub_overflow(a, b, &result);
    case mul: return !__builtin_mul_overflow(a, b, &result);
    case div:
      if (b == -1) return !__builtin_sub_overflow(0, a, &result);
      result = b != 0 ? a / b : 0;
      break;
    case rem: result = b != 0 && b != -1 ? a % b : 0; break;
    case min: result = std::min(a, b); break;
    case max: result = std::max(a, b); break;
    case less: result = a < b ? 1 : 0; break;
    default: result = a == b ? 1 : 0;
  }
  return true;
}

int position_of(Formulas& formulas, const Formula& formula) {
  auto found = std::ranges::find(formulas.steps, formula);
  if (std::cmp_equal(found - formulas.steps.begin(), most_formulas))
    throw UsageError(fmt::format("a plan has up to {} operations on its sizes", most_formulas));
  if (found == formulas.steps.end()) found = formulas.steps.insert(found, formula);
  return static_cast<int>(found - formulas.steps.begin());
}

}  // namespace

bool Formulas::evaluate(std::span<const std::int64_t> symbols,
                        std::span<std::int64_t> numbers) const {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Formula& step = steps[i];
    if (step.left < 0) {
      numbers[i] = step.kind == Formula::Kind::symbol ? symbols[step.value] : step.value;
    } else if (!apply_formula(step.kind, numbers[step.left], numbers[step.right], numbers[i])) {
      return false;
    }
  }
  return std::ranges::all_of(conditions, [&](const Condition& condition) {
    return (numbers[condition.formula] != 0) == condition.holds;
  });
}

Size SizeParts::symbol(Formulas& formulas, int symbol, std::int64_t value) {
  return known(formulas, position_of(formulas, {.kind = Formula::Kind::symbol, .value = symbol}),
               value);
}

Size SizeParts::known(Formulas& formulas, int formula, std::int64_t value) {
  Size size(value);
  size.formulas_ = formula >= 0 ? &formulas : nullptr;
  size.formula_ = formula;
  return size;
}

Size Size::of(Formula::Kind kind, Size a, Size b) {
  std::int64_t value = 0;
  if (!apply_formula(kind, a.value_, b.value_, value))
    throw UsageError("the sizes are so large that their arithmetic overflows");
  Formulas* formulas = a.formulas_ != nullptr ? a.formulas_ : b.formulas_;
  if (formulas == nullptr) return value;
  const auto is = [](const Size& size, int number) {
    return size.formula_ < 0 && size.value_ == number;
  };
  const bool scales = kind == Formula::Kind::mul, adds = kind == Formula::Kind::add;
  if (((scales || kind == Formula::Kind::div) && is(b, 1)) || (adds && is(b, 0))) return a;
  if ((scales && is(a, 1)) || (adds && is(a, 0))) return b;
  const auto position = [&](const Size& size) {
    return size.formula_ >= 0 ? size.formula_ : position_of(*formulas, {.value = size.value_});
  };
  const int left = position(a), right = position(b);
  return SizeParts::known(*formulas, position_of(*formulas, {kind, left, right}), value);
}

std::int64_t Size::fixed() const {
  static_cast<void>(*this == value_);
  return value_;
}

bool Size::decide() const {
  const Formulas::Condition condition{formula_, value_ != 0};
  if (formulas_ != nullptr && std::ranges::count(formulas_->conditions, condition) == 0)
    formulas_->conditions.push_back(condition);
  return condition.holds;
}

}  // namespace hone::detail
