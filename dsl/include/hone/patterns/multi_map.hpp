#pragma once

#include <algorithm>

#include "hone/patterns/function.hpp"

namespace hone::patterns {

template <class Results, class... Parameters>
struct MultiMap {
  static_assert(detail::never<Results>, "hone: each member of a map's tuple is a Value");
};

/// A Map whose function gives a tuple. It is launched with a buffer for each member, and then the
/// function's arguments. An output may be one of the inputs.
template <class... T, class... Parameters>
struct MultiMap<std::tuple<Value<T>...>, Parameters...>
    : detail::PatternFunction<std::tuple<Value<T>...>, Parameters...> {
  using Problem = Length;
  using Config = MapConfig;

  static Arguments arguments(const Length& p) {
    Arguments outputs;
    for (std::size_t i = 1; i <= sizeof...(T); ++i)
      outputs.push_back({"out" + std::to_string(i), p.n});
    return MultiMap::arguments_after(outputs, p.n);
  }

  static void space(Space<Config>& space, const Length&, const DeviceInfo& device) {
    detail::map_space(space, device, std::max({MultiMap::widest_input(), int(sizeof(T))...}));
  }

  void plan(Plan& plan, const Length& p, const Config& c, Out<T>... outs,
            typename detail::Feed<Parameters>::Source... sources) const {
    plan_with_symbols(plan, detail::Symbolic(p), c, outs..., sources...);
  }
  using Twin = detail::TwinOf<&MultiMap::plan, Length>;

  void plan_with_symbols(Plan& plan, const detail::Symbolic<Length>& p, const Config& c,
                         Out<T>... outs,
                         typename detail::Feed<Parameters>::Source... sources) const {
    (detail::offer_in_place(plan, outs, sources...), ...);
    const int row = c.block * c.vector;
    detail::launch_map(plan, this->name, p[&Length::n], c,
                       [&](const Index& first, int count, int width) {
                         const auto results = detail::evaluate_vectors(
                             this->function, first, count, row, width, c.loads, sources...);
                         for (int i = 0; i < count; ++i)
                           store(first + i * row, results[i], c.stores, outs...);
                       });
  }

  void trace_functions(Out<T>... outs,
                       const typename detail::Feed<Parameters>::Source&... sources) const {
    store(0, {this->at(global_id(), sources...)}, Cache::normal, outs...);
  }

 private:
  static void store(const Index& index, const std::vector<std::tuple<Value<T>...>>& lanes,
                    Cache cache, const Out<T>&... outs) {
    std::tuple<Values<T>...> members;
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      for (const auto& lane : lanes) (std::get<i>(members).push_back(std::get<i>(lane)), ...);
      (outs.store(index, std::get<i>(members), cache), ...);
    }(std::index_sequence_for<T...>{});
  }
};

}  // namespace hone::patterns

namespace hone {

/// A MultiMap of a lambda that returns a std::tuple of Values.
template <detail::TypedLambda Function>
  requires detail::is_tuple<typename detail::LambdaParts<Function>::Result>
auto map(std::string name, Function function) {
  using Parts = detail::LambdaParts<Function>;
  using Pattern = typename Parts::template Instance<patterns::MultiMap, typename Parts::Result>;
  return Pattern{{std::move(name), detail::function_of<Pattern>(std::move(function))}};
}

}  // namespace hone
