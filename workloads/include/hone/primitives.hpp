#pragma once

// The patterns of <hone/patterns.hpp> in their most usual forms, with tuned configs and plain
// calls. Name the type, as in `scan<float>(stream, n, out, x)`.

#include "hone/patterns.hpp"

namespace hone {
namespace detail {

/// What the three over one length have in common, on top of a pattern.
template <class T, class Pattern>
struct Primitive : Pattern {
  static constexpr auto origin_in_hone = Origin::later_release;

  template <class Function>
  Primitive(const char* own_name, Function element)
      : Pattern{{own_name, function_of<Pattern>(element)}} {}

  static Settings tags() { return {{"type", std::string(to_string(type_of<T>))}}; }
};

}  // namespace detail

/// The workload `scan`.
template <class T>
struct PrefixSums : detail::Primitive<T, patterns::Scan<T, Value<T>>> {
  static_assert(detail::AnyOf<T, std::uint32_t, std::int32_t, std::int64_t, float, double>,
                "hone: scan comes in u32, i32, i64, float and double; patterns::scan takes others");
  static constexpr auto summary = "the sum of each element and all before it";
  PrefixSums();
  static Length default_problem(const DeviceInfo&);
  static std::vector<detail::SizeRange> ranges(const DeviceInfo&);
  static void inputs(const Length&, std::span<T> out, std::span<T> x);
  static Tolerance reference(const Length&, std::span<T> out, std::span<const T> x);
};

/// The workload `select`.
template <class T>
struct SelectBetween : detail::Primitive<T, patterns::Select<T, Value<T>, Scalar<T>, Scalar<T>>> {
  static_assert(detail::AnyOf<T, std::uint32_t, std::int32_t, std::int64_t, float, double>,
                "hone: select_between comes in u32, i32, i64, float and double; patterns::select "
                "takes others");
  static constexpr auto summary = "the elements that lie between two bounds, in order";
  SelectBetween();
  static Length default_problem(const DeviceInfo&);
  static std::vector<detail::SizeRange> ranges(const DeviceInfo&);
  static Arguments arguments(const Length& p);
  static std::optional<Work> work(const Length& p);
  static void inputs(const Length&, std::span<T> out, std::span<std::int64_t> count, std::span<T> x,
                     T& low, T& high);
  static Tolerance reference(const Length&, std::span<T> out, std::span<std::int64_t> count,
                             std::span<const T> x, T low, T high);
};

/// The workload `histogram`.
template <class T>
struct ValueCounts : detail::Primitive<T, patterns::Histogram<T, Value<T>>> {
  static_assert(detail::AnyOf<T, std::uint8_t, std::uint32_t, std::int32_t, std::int64_t>,
                "hone: histogram comes in u8, u32, i32 and i64; patterns::histogram takes others");
  static constexpr auto summary = "how often each integer from 0 up to the number of bins occurs";
  ValueCounts();
  static patterns::Bins default_problem(const DeviceInfo&);
  static std::vector<detail::SizeRange> ranges(const DeviceInfo&);
  static void inputs(const patterns::Bins& p, std::span<std::int64_t> counts, std::span<T> x);
  static void reference(const patterns::Bins& p, std::span<std::int64_t> counts,
                        std::span<const T> x);
};

/// The launcher behind a plain call, such as `primitive_launcher<PrefixSums<float>>()`.
template <class W>
const Launcher<W>& primitive_launcher();

/// It takes y (cols, rows) and x (rows, cols).
template <class T>
using TransposeKernel = tiles::Kernel<tiles::Output<T>, tiles::Input<T>>;

/// The workload `transpose`.
template <detail::AnyOf<float, double, bf16, f16, std::int32_t> T>
const TransposeKernel<T>& transpose_kernel();

/// out[i] = x[0] + ... + x[i]. `out` may be `x`.
template <class T>
void scan(const Stream& stream, std::int64_t n, DevicePointer<T> out, DevicePointer<const T> x) {
  primitive_launcher<PrefixSums<T>>()(stream, {n}, out, x);
}

/// Copies the elements from `low` to `high`, both included, to the start of `out`, in order, and
/// their number to `count[0]`. `out` has room for all n.
template <class T>
void select_between(const Stream& stream, std::int64_t n, DevicePointer<T> out,
                    DevicePointer<std::int64_t> count, DevicePointer<const T> x,
                    std::type_identity_t<T> low, std::type_identity_t<T> high) {
  primitive_launcher<SelectBetween<T>>()(stream, {n}, out, count, x, low, high);
}

/// counts[b] is how often b occurs in x. Elements outside 0 to `bins - 1` are left out.
template <class T>
void histogram(const Stream& stream, std::int64_t n, std::int64_t bins,
               DevicePointer<std::int64_t> counts, DevicePointer<const T> x) {
  primitive_launcher<ValueCounts<T>>()(stream, {n, bins}, counts, x);
}

/// y(j, i) = x(i, j), with any strides.
template <class T>
void transpose(const Stream& stream, const tiles::Tensor<T>& y,
               const std::type_identity_t<tiles::Tensor<const T>>& x) {
  transpose_kernel<T>()(stream, y, x);
}

}  // namespace hone
