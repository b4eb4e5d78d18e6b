#pragma once

#include <tuple>

#include "hone/dsl/value.hpp"

namespace hone {

/// How the back ends write an operation that the DSL lacks. A spelling is the body of a function
/// that reads `in0`, `in1`, ... and sets `out0`, `out1`, ..., and has no other effect.
struct Spelling {
  std::string name;
  /// CUDA C++, which may hold inline PTX. Empty to use the portable body.
  std::string cuda;
  /// OpenCL C. Empty to use the portable body.
  std::string opencl;
  /// Below this NVIDIA compute capability, the portable body is used.
  int least_architecture = 0;
};

namespace detail {

bool has_spelling(const Spelling& spelling, Location where);
/// The operation is `intrinsic` or `effect`.
std::vector<Operand> record_call(Op op, const Spelling& spelling, std::span<const Type> results,
                                 std::span<const Operand> operands);
/// Returns nothing if the traced device has no spelling.
std::vector<Operand> record_intrinsic(const Spelling& spelling, std::initializer_list<Type> results,
                                      std::initializer_list<Operand> operands, Location where);

template <class Result>
struct IntrinsicResult;

template <class T>
struct IntrinsicResult<Value<T>> {
  static constexpr std::initializer_list<Type> types = {type_of<T>};
  static Value<T> make(const std::vector<Operand>& results) { return Value<T>(results.front()); }
};

template <class... T>
struct IntrinsicResult<std::tuple<Value<T>...>> {
  static constexpr std::initializer_list<Type> types = {type_of<T>...};
  static std::tuple<Value<T>...> make(const std::vector<Operand>& results) {
    auto next = results.begin();
    return {Value<T>(*next++)...};
  }
};

}  // namespace detail

/// Calls an intrinsic. `portable` does the same in the DSL, and returns a Value or a std::tuple of
/// Values; so does this.
template <class Portable, detail::OnDevice First, detail::OnDevice... More>
auto intrinsic(const Spelling& spelling, const Portable& portable, const First& first,
               const More&... more) {
  const auto call = [&](const auto&... values) {
    using Result = detail::IntrinsicResult<decltype(portable(values...))>;
    const Location where = std::get<0>(std::tie(values...)).operand().where;
    const auto results =
        detail::record_intrinsic(spelling, Result::types, {values.operand()...}, where);
    return results.empty() ? portable(values...) : Result::make(results);
  };
  return call(Value<detail::element_t<First>>(first), Value<detail::element_t<More>>(more)...);
}

}  // namespace hone
