#pragma once

#include "hone/patterns/function.hpp"

namespace hone::patterns {

/// The problem of a Histogram. There are up to 2^30 bins.
struct Bins {
  BOOST_HANA_DEFINE_STRUCT(Bins, (std::int64_t, n), (std::int64_t, bins));
};

/// As a ReduceConfig. A block counts in up to `copies` histograms in shared memory, so that its
/// lanes do not meet in a bank. If not even one fits, it counts in the device's memory.
struct HistogramConfig {
  BOOST_HANA_DEFINE_STRUCT(HistogramConfig, (int, block), (int, vector), (int, blocks_per_unit),
                           (int, unroll), (int, copies), (Cache, loads));
};

}  // namespace hone::patterns

namespace hone::detail {

void histogram_space(Space<patterns::HistogramConfig>& space, const DeviceInfo& device,
                     int element_bytes);
/// Throws UsageError if there are too many or too few.
void check_bins(std::int64_t bins);

/// `bins_at(first, count, stride, width)` gives the bins of `count` vectors. One that is out of
/// range is not counted.
void launch_histogram(
    Plan& plan, const std::string& name, Size length, int bins, const patterns::HistogramConfig& c,
    const Out<std::int64_t>& counts,
    const std::function<Values<std::uint32_t>(const Index&, int, int, int)>& bins_at);

}  // namespace hone::detail

namespace hone::patterns {

/// `counts[b]` is the number of elements for which the function gives the integer b. Those outside
/// 0 to `bins - 1` are left out. It is launched with `counts`, and then the function's arguments.
template <class T, class... Parameters>
struct Histogram : detail::PatternFunction<Value<T>, Parameters...> {
  static_assert(detail::Integer<T> || std::same_as<T, index_t>,
                "hone: a histogram's function gives an integer, which is the bin");
  using Problem = Bins;
  using Config = HistogramConfig;

  static Arguments arguments(const Bins& p) {
    detail::check_bins(p.bins);
    return Histogram::arguments_after({{"counts", p.bins}}, p.n);
  }

  static void space(Space<Config>& space, const Bins&, const DeviceInfo& device) {
    detail::histogram_space(space, device, Histogram::widest_input());
  }

  void plan(Plan& plan, const Bins& p, const Config& c, Out<std::int64_t> counts,
            typename detail::Feed<Parameters>::Source... sources) const {
    plan_with_symbols(plan, detail::Symbolic(p), c, counts, sources...);
  }
  using Twin = detail::TwinOf<&Histogram::plan, Bins>;

  void plan_with_symbols(Plan& plan, const detail::Symbolic<Bins>& p, const Config& c,
                         Out<std::int64_t> counts,
                         typename detail::Feed<Parameters>::Source... sources) const {
    const auto bins_at = [&](const Index& first, int count, int stride, int width) {
      Values<std::uint32_t> all;
      for (const auto& lanes : detail::evaluate_vectors(this->function, first, count, stride, width,
                                                        c.loads, sources...)) {
        for (const Value<T>& bin : lanes) all.push_back(as_word(bin));
      }
      return all;
    };
    detail::launch_histogram(plan, this->name, p[&Bins::n], int(p[&Bins::bins].fixed()), c, counts,
                             bins_at);
  }

  void trace_functions(Out<std::int64_t> counts,
                       const typename detail::Feed<Parameters>::Source&... sources) const {
    counts[0] = cast<std::int64_t>(this->at(global_id(), sources...));
  }

 private:
  /// A negative bin becomes a huge one, and a huge one stays so.
  static Value<std::uint32_t> as_word(const Value<T>& bin) {
    if constexpr (detail::Integer<T> && !std::same_as<T, index_t> && sizeof(T) <= 4) {
      return cast<std::uint32_t>(bin);
    } else {
      return cast<std::uint32_t>(min(cast<std::uint64_t>(bin), UINT32_MAX));
    }
  }
};

/// A Histogram of a lambda whose parameters are Values and Scalars.
template <class Function>
auto histogram(std::string name, Function function) {
  using Parts = detail::LambdaParts<Function>;
  using Pattern =
      typename Parts::template Instance<Histogram, detail::element_t<typename Parts::Result>>;
  return Pattern{{std::move(name), detail::function_of<Pattern>(std::move(function))}};
}

}  // namespace hone::patterns
