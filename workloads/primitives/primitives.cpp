#include "hone/primitives.hpp"

#include <algorithm>
#include <cmath>

#include "hone/sizes.hpp"
#include "workloads/built_in.hpp"
#include "workloads/families.hpp"

namespace hone {
namespace {

constexpr std::int64_t usual_length = 4'000'000;
constexpr int byte_bins = 256;

/// One size and few good configs, so it needs little of the time.
std::vector<SizeRange> range_of_lengths(const Settings& problem = {}) {
  return {{.sizes = {{"n", 1000, 1'000'000'000}},
           .problem = problem,
           .max_bytes = 1 << 30,
           .max_configs = 6,
           .weight = 0.1}};
}

/// Random numbers from `least` on, below `least + count`.
template <class T>
void fill_with_integers(std::span<T> x, std::int64_t least, std::uint64_t count) {
  parallel_for(std::ssize(x), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i)
      x[i] = T(least + std::int64_t(random_bits(1, i) % count));
  });
}

template <class T>
TransposeKernel<T> make_transpose() {
  const auto on_host = [](const tiles::Sizes& sizes, std::span<T> y, std::span<const T> x) {
    const std::int64_t rows = sizes["rows"], cols = sizes["cols"];
    constexpr std::int64_t band = 32;
    parallel_for(ceil_div(rows, band) * cols, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t part = begin; part < end; ++part) {
        const std::int64_t top = part / cols * band, j = part % cols;
        for (std::int64_t i = top; i < std::min(top + band, rows); ++i)
          y[j * rows + i] = x[i * cols + j];
      }
    });
    return Tolerance{};
  };
  const auto any_integers = [](const tiles::Sizes&, std::span<T>, [[maybe_unused]] std::span<T> x) {
    if constexpr (std::integral<T>) fill_with_integers(x, 0, INT32_MAX);
  };
  constexpr std::int64_t longest = 1 << 24;
  return detail::as_built_in(patterns::transpose("transpose", [](Value<T> x) { return x; })
                                 .summary("a matrix with its rows and columns swapped")
                                 .tag("type", std::string(to_string(type_of<T>)))
                                 .default_problem({{"rows", 2048}, {"cols", 2048}})
                                 .inputs(any_integers)
                                 .reference(on_host),
                             {{.sizes = {{"rows", 2, longest}, {"cols", 2, longest}},
                               .min_bytes = 1 << 14,
                               .weight = 0.2}});
}

}  // namespace

template <class T>
PrefixSums<T>::PrefixSums() : PrefixSums::Primitive("scan", [](Value<T> x) { return x; }) {}

template <class T>
Length PrefixSums<T>::default_problem(const DeviceInfo&) {
  return {usual_length};
}

template <class T>
std::vector<SizeRange> PrefixSums<T>::ranges(const DeviceInfo&) {
  return range_of_lengths();
}

template <class T>
void PrefixSums<T>::inputs(const Length&, std::span<T>, [[maybe_unused]] std::span<T> x) {
  if constexpr (std::integral<T>) fill_with_integers(x, -1000, 2001);
}

template <class T>
Tolerance PrefixSums<T>::reference(const Length& p, std::span<T> out, std::span<const T> x) {
  std::conditional_t<std::integral<T>, std::int64_t, long double> sum = 0, largest = 0;
  for (std::int64_t i = 0; i < p.n; ++i) {
    sum += x[i];
    out[i] = T(sum);
    largest = std::max(largest, std::abs(sum));
  }
  // A sum near zero keeps the roundings of the large ones on its way, of which there is about one
  // for each tile.
  const double roundings = 8 + std::sqrt(double(p.n)) / 4;
  return {.absolute = double(largest) * double(std::numeric_limits<T>::epsilon()) * roundings};
}

template <class T>
SelectBetween<T>::SelectBetween()
    : SelectBetween::Primitive("select", [](Value<T> x, Scalar<T> low, Scalar<T> high) {
        return std::tuple(all(x >= low, x <= high), x);
      }) {}

template <class T>
Length SelectBetween<T>::default_problem(const DeviceInfo&) {
  return {usual_length};
}

template <class T>
std::vector<SizeRange> SelectBetween<T>::ranges(const DeviceInfo&) {
  return range_of_lengths();
}

template <class T>
Arguments SelectBetween<T>::arguments(const Length& p) {
  return {{"out", p.n}, {"count", 1}, {"x", p.n}, {"low"}, {"high"}};
}

/// It is tuned with half of the elements kept.
template <class T>
std::optional<Work> SelectBetween<T>::work(const Length& p) {
  return Work{1.5 * double(p.n) * sizeof(T)};
}

template <class T>
void SelectBetween<T>::inputs(const Length&, std::span<T> out, std::span<std::int64_t>,
                              std::span<T> x, T& low, T& high) {
  constexpr std::int64_t quarter = 1 << 22;
  fill_with_integers(out, 0, 1);
  fill_with_integers(x, 0, 4 * quarter);
  low = T(quarter), high = T(3 * quarter);
}

template <class T>
Tolerance SelectBetween<T>::reference(const Length&, std::span<T> out,
                                      std::span<std::int64_t> count, std::span<const T> x, T low,
                                      T high) {
  count[0] =
      std::ranges::copy_if(x, out.begin(), [&](T own) { return own >= low && own <= high; }).out -
      out.begin();
  return {};
}

template <class T>
ValueCounts<T>::ValueCounts() : ValueCounts::Primitive("histogram", [](Value<T> x) { return x; }) {}

template <class T>
patterns::Bins ValueCounts<T>::default_problem(const DeviceInfo&) {
  return {usual_length, byte_bins};
}

template <class T>
std::vector<SizeRange> ValueCounts<T>::ranges(const DeviceInfo&) {
  return range_of_lengths({{"bins", byte_bins}});
}

/// A few lie outside the bins, where the type allows.
template <class T>
void ValueCounts<T>::inputs(const patterns::Bins& p, std::span<std::int64_t>, std::span<T> x) {
  fill_with_integers(x, -1, p.bins + 2);
}

template <class T>
void ValueCounts<T>::reference(const patterns::Bins& p, std::span<std::int64_t> counts,
                               std::span<const T> x) {
  std::ranges::fill(counts, 0);
  for (const std::int64_t bin : x) {
    if (bin >= 0 && bin < p.bins) ++counts[bin];
  }
}

template <class W>
const Launcher<W>& primitive_launcher() {
  return detail::lasting_launcher<W>();
}

template <detail::AnyOf<float, double, bf16, f16, std::int32_t> T>
const TransposeKernel<T>& transpose_kernel() {
  return detail::lasting<make_transpose<T>>();
}

template struct PrefixSums<std::uint32_t>;
template struct PrefixSums<std::int32_t>;
template struct PrefixSums<std::int64_t>;
template struct PrefixSums<float>;
template struct PrefixSums<double>;
template struct SelectBetween<std::uint32_t>;
template struct SelectBetween<std::int32_t>;
template struct SelectBetween<std::int64_t>;
template struct SelectBetween<float>;
template struct SelectBetween<double>;
template struct ValueCounts<std::uint8_t>;
template struct ValueCounts<std::uint32_t>;
template struct ValueCounts<std::int32_t>;
template struct ValueCounts<std::int64_t>;
template const Launcher<PrefixSums<std::uint32_t>>& primitive_launcher();
template const Launcher<PrefixSums<std::int32_t>>& primitive_launcher();
template const Launcher<PrefixSums<std::int64_t>>& primitive_launcher();
template const Launcher<PrefixSums<float>>& primitive_launcher();
template const Launcher<PrefixSums<double>>& primitive_launcher();
template const Launcher<SelectBetween<std::uint32_t>>& primitive_launcher();
template const Launcher<SelectBetween<std::int32_t>>& primitive_launcher();
template const Launcher<SelectBetween<std::int64_t>>& primitive_launcher();
template const Launcher<SelectBetween<float>>& primitive_launcher();
template const Launcher<SelectBetween<double>>& primitive_launcher();
template const Launcher<ValueCounts<std::uint8_t>>& primitive_launcher();
template const Launcher<ValueCounts<std::uint32_t>>& primitive_launcher();
template const Launcher<ValueCounts<std::int32_t>>& primitive_launcher();
template const Launcher<ValueCounts<std::int64_t>>& primitive_launcher();
template const TransposeKernel<float>& transpose_kernel();
template const TransposeKernel<double>& transpose_kernel();
template const TransposeKernel<bf16>& transpose_kernel();
template const TransposeKernel<f16>& transpose_kernel();
template const TransposeKernel<std::int32_t>& transpose_kernel();

std::vector<Workload> detail::primitives_family() {
  return {PrefixSums<std::uint32_t>{},
          PrefixSums<std::int32_t>{},
          PrefixSums<std::int64_t>{},
          PrefixSums<float>{},
          PrefixSums<double>{},
          SelectBetween<std::uint32_t>{},
          SelectBetween<std::int32_t>{},
          SelectBetween<std::int64_t>{},
          SelectBetween<float>{},
          SelectBetween<double>{},
          ValueCounts<std::uint8_t>{},
          ValueCounts<std::uint32_t>{},
          ValueCounts<std::int32_t>{},
          ValueCounts<std::int64_t>{},
          transpose_kernel<float>(),
          transpose_kernel<double>(),
          transpose_kernel<bf16>(),
          transpose_kernel<f16>(),
          transpose_kernel<std::int32_t>()};
}

}  // namespace hone
