#pragma once

#include "hone/dsl/intrinsic.hpp"
#include "hone/hardware/shared.hpp"

namespace hone::detail {

Operand shared_address(Place place);

template <class T>
Operand effect_operand(const hardware::Address<T>& address) {
  return shared_address(address);
}

template <OnDevice S>
Operand effect_operand(const S& value) {
  return Value<element_t<S>>(value).operand();
}

}  // namespace hone::detail

namespace hone::hardware {

/// As `intrinsic`, for an operation with effects: it keeps its place among the kernel's statements,
/// and is never dropped or merged. An operand is a device value, or the Address of an element of a
/// shared array, which the spelling sees as a pointer. `portable` takes no arguments and does the
/// same in the DSL; the checker runs that. It returns nothing, a Value or a std::tuple of Values,
/// and so does this.
template <std::invocable Portable, class First, class... More>
auto effect(const Spelling& spelling, const Portable& portable, const First& first,
            const More&... more) {
  const std::array operands{detail::effect_operand(first), detail::effect_operand(more)...};
  if (!detail::has_spelling(spelling, operands.front().where)) return portable();
  if constexpr (std::is_void_v<decltype(portable())>) {
    detail::record_call(detail::Op::effect, spelling, {}, operands);
  } else {
    using Result = detail::IntrinsicResult<decltype(portable())>;
    return Result::make(detail::record_call(detail::Op::effect, spelling, Result::types, operands));
  }
}

}  // namespace hone::hardware
