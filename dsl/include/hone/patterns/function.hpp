#pragma once

// What the patterns of <hone/patterns.hpp> share.

#include <algorithm>

#include "hone/dsl/patterns.hpp"

namespace hone::detail {

/// A named function of one element, whose Result is a Value or a tuple of them.
template <class Result, class... Parameters>
struct PatternFunction {
  using ElementFunction = Result(Parameters...);

  std::string name;
  std::function<ElementFunction> function;

  [[nodiscard]] bool traced_once() const { return is_plain(function); }

  /// The bytes of the widest element that it loads.
  static constexpr int widest_input() { return std::max({1, Feed<Parameters>::bytes...}); }

  /// Its outputs, and then an argument for each parameter.
  static Arguments arguments_after(Arguments outputs, std::int64_t n) {
    const Arguments all = pattern_arguments(n, 0, {Feed<Parameters>::is_buffer...});
    outputs.insert(outputs.end(), all.begin() + 1, all.end());
    return outputs;
  }

  [[nodiscard]] Result at(const Index& index,
                          const typename Feed<Parameters>::Source&... sources) const {
    return evaluate_vectors(function, index, 1, 1, 1, Cache::normal, sources...)[0][0];
  }
};

template <class Returned, class... Parameters>
struct PartsOf {
  using Result = Returned;
  template <template <class, class...> class Pattern, class First>
  using Instance = Pattern<First, std::remove_cvref_t<Parameters>...>;
};

template <class Result, class Function, class... Parameters>
PartsOf<Result, Parameters...> parts_of(Result (Function::*)(Parameters...) const);

template <class Function>
concept TypedLambda = requires { parts_of(&Function::operator()); };

template <class Function>
auto lambda_parts() {
  static_assert(
      TypedLambda<Function>,
      "hone: a pattern takes a lambda that names its parameters' types: Value<T> or Scalar<T>");
  return decltype(parts_of(&Function::operator())){};
}

/// A lambda's result, and a pattern with its parameters.
template <class Function>
using LambdaParts = decltype(lambda_parts<Function>());

template <class Pattern, class Function>
std::function<typename Pattern::ElementFunction> function_of(Function function) {
  return plain_if_empty<typename Pattern::ElementFunction>(std::move(function));
}

/// A function that calls others, and is plain if those are.
template <class Signature, class Function>
std::function<Signature> made_of(bool are_plain, Function function) {
  if (are_plain) return MadeOfPlain<Signature>{std::move(function)};
  return function;
}

template <class T>
inline constexpr bool is_tuple = false;
template <class... T>
inline constexpr bool is_tuple<std::tuple<T...>> = true;

}  // namespace hone::detail
