#pragma once

// The matrix-vector product, on a row-major matrix of float, double, std::int32_t, f16 or bf16. The
// last two are summed in float, and each result is rounded once.

#include "hone/runtime.hpp"

namespace hone {

struct GemvProblem {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// The elements from one row to the next. 0 means `cols`.
  std::int64_t stride = 0;
  /// Whether y = Aᵀx, with `cols` outputs, and not y = Ax, with `rows`.
  bool transpose = false;
};

/// A block is `lanes` threads along a row, times `rows_per_block` such teams.
struct GemvConfig {
  int lanes = 1;
  int rows_per_block = 1;
  /// The elements of one load.
  int vector = 1;
  /// The rows (for Aᵀx, the vectors of columns) that a thread sums at once.
  int chunk = 1;
  /// The steps along the sum that a thread has in flight.
  int unroll = 1;
  /// If not 0, sums are split across blocks until each compute unit has about this many.
  int split = 0;
  /// The cache hint for the matrix.
  Cache loads = Cache::normal;
  bool baked = false;
};

}  // namespace hone

BOOST_HANA_ADAPT_STRUCT(hone::GemvProblem, rows, cols, stride, transpose);
BOOST_HANA_ADAPT_STRUCT(hone::GemvConfig, lanes, rows_per_block, vector, chunk, unroll, split,
                        loads, baked);

namespace hone {
namespace detail {

/// The type of the sums, and of alpha and beta.
template <class T>
using gemv_sum_t = std::conditional_t<Number<T>, T, float>;

}  // namespace detail

template <class T>
struct Gemv {
  static constexpr auto name = "gemv";
  static constexpr auto summary = "matrix times vector, y = Ax or its transpose, row-major";
  static constexpr auto origin_in_hone = detail::Origin::first_release;
  using Problem = GemvProblem;
  using Config = GemvConfig;

  static Settings tags();
  static Problem default_problem(const DeviceInfo& device);
  static Problem normalize(Problem p);
  static std::vector<double> shape(const Problem& p);
  static Arguments arguments(const Problem& p);
  static Work work(const Problem& p);
  static void space(Space<Config>& space, const Problem& p, const DeviceInfo& device);
  static void plan(Plan& plan, const Problem& p, const Config& c, Out<T> y, In<T> a, In<T> x);
  static void inputs(const Problem& p, std::span<T> y, std::span<T> a, std::span<T> x);
  static Tolerance reference(const Problem& p, std::span<T> y, std::span<const T> a,
                             std::span<const T> x);

  static constexpr std::array stride_fields{"stride"};
  static std::vector<detail::SizeRange> ranges(const DeviceInfo& device);
  using Twin = detail::TwinOf<&Gemv::plan, Problem>;
  static void plan_with_symbols(Plan& plan, const detail::Symbolic<Problem>& p, const Config& c,
                                Out<T> y, In<T> a, In<T> x);
};

/// The launcher behind `gemv`, to configure it, tune it or bind a problem.
template <class T>
const Launcher<Gemv<T>>& gemv_launcher();

/// Queues y = Ax or y = Aᵀx with the best config that is known. `y` may overlap neither input. A
/// config adds in a fixed order, so its result is the same in every run. Integer sums must not
/// overflow. With cl_mem arguments, name the type: `gemv<float>(...)`.
template <class T>
void gemv(const Stream& stream, const GemvProblem& problem, DevicePointer<T> y,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> x);

template <class T>
void gemv(const Stream& stream, const GemvProblem& problem, T* y,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> x) {
  gemv(stream, problem, DevicePointer<T>(y), a, x);
}

template <class T>
void gemv(const Stream& stream, const GemvProblem& problem, Buffer<T>& y,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> x) {
  gemv(stream, problem, DevicePointer<T>(y), a, x);
}

/// Queues y = alpha Ax + beta y, or the same with Aᵀ, under the same rules. For f16 and bf16, alpha
/// and beta are floats. If beta is 0, y is not read, and if alpha is 0, a NaN in A or x does no
/// harm. <hone/scaled_gemv.hpp> has its workload and its launcher.
template <class T>
void gemv(const Stream& stream, const GemvProblem& problem, DevicePointer<T> y,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> x, detail::gemv_sum_t<T> alpha,
          detail::gemv_sum_t<T> beta);

template <class T>
void gemv(const Stream& stream, const GemvProblem& problem, T* y,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> x, detail::gemv_sum_t<T> alpha,
          detail::gemv_sum_t<T> beta) {
  gemv(stream, problem, DevicePointer<T>(y), a, x, alpha, beta);
}

template <class T>
void gemv(const Stream& stream, const GemvProblem& problem, Buffer<T>& y,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> x, detail::gemv_sum_t<T> alpha,
          detail::gemv_sum_t<T> beta) {
  gemv(stream, problem, DevicePointer<T>(y), a, x, alpha, beta);
}

}  // namespace hone
