#pragma once

#include "hone/patterns/multi_map.hpp"

namespace hone::detail {

/// A function's results as a tuple.
template <class Result>
auto as_tuple(const Result& result) {
  if constexpr (is_tuple<Result>) {
    return result;
  } else {
    return std::tuple(result);
  }
}

/// The pattern `Next` behind a function with these parameters. `Rest` is a tuple of the parameters
/// of Next's own function that the first one's results do not fill.
template <template <class, class...> class Next, class T, class Rest, class... Parameters>
struct Fusion;

template <template <class, class...> class Next, class T, class... Rest, class... Parameters>
struct Fusion<Next, T, std::tuple<Rest...>, Parameters...> {
  template <class First, class Second>
  static auto of(const First& first, const Second& next) {
    using Pattern = Next<T, Parameters..., Rest...>;
    const auto both = [before = first.function, after = next.function](Parameters... parameters,
                                                                       Rest... rest) {
      return std::apply(
          after, std::tuple_cat(as_tuple(before(parameters...)), std::tuple<Rest...>(rest...)));
    };
    Pattern fused{{first.name + "_" + next.name,
                   made_of<typename Pattern::ElementFunction>(
                       is_plain(first.function) && is_plain(next.function), both)}};
    if constexpr (requires { next.combine; })
      fused.identity = next.identity, fused.combine = next.combine;
    if constexpr (requires { next.is_exclusive; }) fused.is_exclusive = next.is_exclusive;
    return fused;
  }
};

/// A tuple of the parameters that follow those in `Taken`.
template <class Taken, class... Parameters>
struct ParametersAfter {
  static_assert(never<Taken>,
                "hone: a map fuses into what map, reduce, scan, select or histogram returns, if "
                "its results have the types of that function's first parameters");
  using type = std::tuple<>;
};
template <class... Parameters>
struct ParametersAfter<std::tuple<>, Parameters...> {
  using type = std::tuple<Parameters...>;
};
template <class First, class... More, class... Parameters>
struct ParametersAfter<std::tuple<First, More...>, First, Parameters...>
    : ParametersAfter<std::tuple<More...>, Parameters...> {};

template <class Results, class... Parameters, class First, template <class, class...> class Next,
          class T, class... Own>
auto fused(const First& first, const Next<T, Own...>& next) {
  return Fusion<Next, T, typename ParametersAfter<Results, Own...>::type, Parameters...>::of(first,
                                                                                             next);
}

}  // namespace hone::detail

namespace hone::patterns {

/// One pattern that does what a map and then `next` would, and keeps the map's results in
/// registers. They become the first parameters of `next`, which is a map, a reduce, a scan, a
/// select or a histogram. The result is of that kind, and is named after both. It takes the map's
/// arguments, and then the rest of those of `next`.
template <class T, class... Parameters, class Next>
auto fuse(const Map<T, Parameters...>& first, const Next& next) {
  return detail::fused<std::tuple<Value<T>>, Parameters...>(first, next);
}

template <class Results, class... Parameters, class Next>
auto fuse(const MultiMap<Results, Parameters...>& first, const Next& next) {
  return detail::fused<Results, Parameters...>(first, next);
}

/// The same for a chain, of which all but the last are maps.
template <class First, class Second, class Third, class... More>
auto fuse(const First& first, const Second& second, const Third& third, const More&... more) {
  return fuse(fuse(first, second), third, more...);
}

}  // namespace hone::patterns
