#pragma once

#include "hone/patterns/prefixes.hpp"

namespace hone::patterns {

/// `out[i]` combines `function(x[j], y[j], ...)` for j from 0 to i, in that order. It is launched
/// as a Map is, and `out` may be one of the inputs. With a `window`, which of the terms are
/// combined first may change from run to run, and with it the rounding of real numbers.
template <class T, class... Parameters>
struct Scan : detail::PatternFunction<Value<T>, Parameters...> {
  static_assert(detail::Number<T> && detail::Storable<T> && sizeof(T) >= 4,
                "hone: a scan is of numbers of 32 or 64 bits; cast in its function");
  using Problem = Length;
  using Config = ScanConfig;

  T identity{};
  std::function<Value<T>(Value<T>, Value<T>)> combine =
      +[](Value<T> a, Value<T> b) -> Value<T> { return a + b; };
  /// Whether `out[i]` leaves element i out, so that `out[0]` is the identity.
  bool is_exclusive = false;

  /// The same scan with `is_exclusive`, and "_exclusive" after its name.
  [[nodiscard]] Scan exclusive() const {
    return {{this->name + "_exclusive", this->function}, identity, combine, true};
  }

  static Arguments arguments(const Length& p) { return Scan::arguments_after({{"out", p.n}}, p.n); }

  static void space(Space<Config>& space, const Length&, const DeviceInfo& device) {
    detail::scan_space(space, device, std::max(Scan::widest_input(), int(sizeof(T))), 0);
  }

  void plan(Plan& plan, const Length& p, const Config& c, Out<T> out,
            typename detail::Feed<Parameters>::Source... sources) const {
    plan_with_symbols(plan, detail::Symbolic(p), c, out, sources...);
  }
  using Twin = detail::TwinOf<&Scan::plan, Length>;

  void plan_with_symbols(Plan& plan, const detail::Symbolic<Length>& p, const Config& c, Out<T> out,
                         typename detail::Feed<Parameters>::Source... sources) const {
    detail::offer_in_place(plan, out, sources...);
    if (p[&Length::n] == 0) return;
    const detail::ScanTile tile(c, plan.device(), sizeof(T));
    const detail::Monoid<T> monoid{identity, combine};
    detail::launch_in_order<T>(
        plan, this->name, p[&Length::n], tile, monoid, [&](const Index& start, const Index& n) {
          auto terms = variables<T>("term", tile.of_a_thread(), identity);
          tile.load(
              *this, start, n,
              [&](int i, const Value<T>& term, const Value<bool>& exists) {
                terms[i] = select(exists, term, identity);
              },
              sources...);
          Values<T> within = snapshot(terms), totals;
          for (int i = 0; i < tile.of_a_thread(); ++i) {
            if (i % c.vector > 0) within[i] = combine(within[i - 1], within[i]);
            if (i % c.vector == c.vector - 1) totals.push_back(within[i]);
          }
          const detail::Preceding<T> vectors = detail::scan_vectors(totals, tile, monoid);
          return detail::BegunTile<T>{vectors.total, [=, this](const Value<T>& before) {
                                        store(out, tile, start, n,
                                              results(before, vectors.before, within));
                                      }};
        });
  }

  [[nodiscard]] bool traced_once() const {
    return detail::is_plain(this->function) && detail::is_plain(combine);
  }
  void trace_functions(Out<T> out,
                       const typename detail::Feed<Parameters>::Source&... sources) const {
    const Value<T> term = this->at(global_id(), sources...);
    out[0] = combine(term, term);
  }

 private:
  /// From what comes before the tile, before each vector in the tile, and up to each element in its
  /// vector.
  [[nodiscard]] Values<T> results(const Value<T>& tile, const Values<T>& vectors,
                                  const Values<T>& within) const {
    const std::size_t width = within.size() / vectors.size(), left_out = is_exclusive ? 1 : 0;
    Values<T> all;
    for (std::size_t i = 0; i < within.size(); ++i) {
      const Value<T> before = combine(tile, vectors[i / width]);
      all.push_back(i % width < left_out ? before : combine(before, within[i - left_out]));
    }
    return all;
  }

  static void store(const Out<T>& out, const detail::ScanTile& tile, const Index& start,
                    const Index& n, const Values<T>& values) {
    const Index first = start + tile.first();
    const int width = tile.config.vector;
    when(start + tile.size() <= n, [&] {
      for (int i = 0; i < tile.of_a_thread(); i += width)
        out.store(first + tile.offset(i), {values.begin() + i, values.begin() + i + width},
                  tile.config.stores);
    }).otherwise([&] {
      for (int i = 0; i < tile.of_a_thread(); ++i)
        when(first + tile.offset(i) < n, [&] { out[first + tile.offset(i)] = values[i]; });
    });
  }
};

/// A Scan that sums a lambda whose parameters are Values and Scalars.
template <class Function>
auto scan(std::string name, Function function) {
  using Parts = detail::LambdaParts<Function>;
  using Pattern =
      typename Parts::template Instance<Scan, detail::element_t<typename Parts::Result>>;
  return Pattern{{std::move(name), detail::function_of<Pattern>(std::move(function))}};
}

/// A Scan with an associative `combine` of an earlier Value and a later one, and its identity.
template <class Function, class Identity, class Combine>
auto scan(std::string name, Function function, Identity identity, Combine combine) {
  auto pattern = scan(std::move(name), std::move(function));
  using T = decltype(pattern.identity);
  pattern.identity = T{identity};
  pattern.combine = detail::plain_if_empty<Value<T>(Value<T>, Value<T>)>(std::move(combine));
  return pattern;
}

}  // namespace hone::patterns
