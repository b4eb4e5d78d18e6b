#pragma once

#include "hone/patterns/prefixes.hpp"

namespace hone::detail {

template <class Result>
inline constexpr bool is_selection = std::same_as<Result, Value<bool>>;
template <class T>
inline constexpr bool is_selection<std::tuple<Value<bool>, Value<T>>> = true;

}  // namespace hone::detail

namespace hone::patterns {

/// The function gives a condition and a value for each element. The values whose condition holds go
/// to the start of `out`, in order, and their number to `count[0]`. The rest of `out` stays as it
/// is. It is launched with `out`, which has room for all, `count`, and the function's arguments.
template <class T, class... Parameters>
struct Select : detail::PatternFunction<std::tuple<Value<bool>, Value<T>>, Parameters...> {
  using Problem = Length;
  using Config = ScanConfig;

  static Arguments arguments(const Length& p) {
    return Select::arguments_after({{"out", p.n}, {"count", 1}}, p.n);
  }

  static void space(Space<Config>& space, const Length&, const DeviceInfo& device) {
    detail::scan_space(space, device, Select::widest_input(), sizeof(T));
  }

  void plan(Plan& plan, const Length& p, const Config& c, InOut<T> out, Out<std::int64_t> count,
            typename detail::Feed<Parameters>::Source... sources) const {
    plan_with_symbols(plan, detail::Symbolic(p), c, out, count, sources...);
  }
  using Twin = detail::TwinOf<&Select::plan, Length>;

  void plan_with_symbols(Plan& plan, const detail::Symbolic<Length>& p, const Config& c,
                         InOut<T> out, Out<std::int64_t> count,
                         typename detail::Feed<Parameters>::Source... sources) const {
    const detail::Size length = p[&Length::n];
    if (length == 0) return plan.launch(this->name, Grid{1}, Block{1}, [&] { count[0] = 0; });
    const detail::ScanTile tile(c, plan.device(), sizeof(T));
    length <= INT32_MAX ? launch<int>(plan, length, tile, out, count, sources...)
                        : launch<std::int64_t>(plan, length, tile, out, count, sources...);
  }

  void trace_functions(InOut<T> out, Out<std::int64_t> count,
                       const typename detail::Feed<Parameters>::Source&... sources) const {
    const auto result = this->at(global_id(), sources...);
    count[0] = cast<std::int64_t>(std::get<0>(result));
    out[0] = std::get<1>(result);
  }

 private:
  template <class Count>
  static detail::Monoid<Count> counting() {
    return {0, [](Value<Count> a, Value<Count> b) { return a + b; }};
  }

  /// A block packs its values in shared memory, so that it can write them side by side.
  template <class Count>
  void launch(Plan& plan, detail::Size length, const detail::ScanTile& tile, const InOut<T>& out,
              const Out<std::int64_t>& count,
              const typename detail::Feed<Parameters>::Source&... sources) const {
    const int width = tile.config.vector;
    detail::launch_in_order<Count>(
        plan, this->name, length, tile, counting<Count>(), [&](const Index& start, const Index& n) {
          auto values = variables<T>("value", tile.of_a_thread(), cast<T>(Value<float>(0.F)));
          // A bit for each element.
          auto keeps = variables<std::uint32_t>("keeps", int(ceil_div(tile.of_a_thread(), 32)), 0);
          tile.load(
              *this, start, n,
              [&](int i, const auto& result, const Value<bool>& exists) {
                keeps[i / 32] |= select(all(exists, std::get<0>(result)), 1U << unsigned(i % 32),
                                        Value<std::uint32_t>(0));
                values[i] = std::get<1>(result);
              },
              sources...);
          const auto bits = [kept = snapshot(keeps)](int first, int many) {
            return kept[first / 32] >> first % 32 & ((1U << unsigned(many)) - 1);
          };
          Values<int> counts;
          for (int i = 0; i < tile.of_a_thread(); i += width)
            counts.push_back(cast<int>(popcount(bits(i, width))));
          const auto ranks = detail::scan_vectors(counts, tile, counting<int>());

          const auto finish = [=, kept = snapshot(values)](const Value<Count>& before) {
            const Shared<T> packed("packed", tile.size());
            Value<int> rank = 0;
            for (int i = 0; i < tile.of_a_thread(); ++i) {
              if (i % width == 0) rank = ranks.before[i / width];
              when(bits(i, 1) != 0, [&] { packed[Index(rank)] = kept[i]; });
              rank = rank + cast<int>(bits(i, 1));
            }
            barrier();
            const Index first = let("first", extras::assume(Index(before), 0, start)),
                        total = extras::assume(Index(ranks.total), 0, tile.size());
            for (const Index i : range(thread_id(), total, tile.config.block, Unroll{4}))
              out.store(first + i, {packed[i]}, tile.config.stores);
            when(all(thread_id() == 0, start + tile.size() >= n),
                 [&] { count[0] = cast<std::int64_t>(first + total); });
          };
          return detail::BegunTile<Count>{cast<Count>(ranks.total), finish};
        });
  }
};

/// A Select of a lambda whose parameters are Values and Scalars. It returns a std::tuple of a
/// condition and a value, or else a condition alone, to keep its first parameter.
template <class Function>
auto select(std::string name, Function function) {
  using Parts = detail::LambdaParts<Function>;
  static_assert(
      detail::is_selection<typename Parts::Result>,
      "hone: a select's function gives a condition, or a tuple of a condition and a Value");
  if constexpr (detail::is_tuple<typename Parts::Result>) {
    using Pattern = typename Parts::template Instance<
        Select, detail::element_t<std::tuple_element_t<1, typename Parts::Result>>>;
    return Pattern{{std::move(name), detail::function_of<Pattern>(std::move(function))}};
  } else {
    return [&]<class First, class... More>(Select<float, First, More...>*) {
      static_assert(detail::Feed<First>::is_buffer,
                    "hone: a select keeps its function's first parameter, which must be a Value");
      using Pattern = Select<detail::element_t<First>, First, More...>;
      const auto test = detail::plain_if_empty<Value<bool>(First, More...)>(std::move(function));
      return Pattern{
          {std::move(name), detail::made_of<typename Pattern::ElementFunction>(
                                detail::is_plain(test), [test](First first, More... more) {
                                  return std::tuple(test(first, more...), first);
                                })}};
    }(static_cast<typename Parts::template Instance<Select, float>*>(nullptr));
  }
}

}  // namespace hone::patterns
