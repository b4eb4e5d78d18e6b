// The problems, spaces and plain calls of GEMV and of its scaled form.

#include "hone/gemv.hpp"

#include <fmt/format.h>

#include "hone/scaled_gemv.hpp"
#include "workloads/built_in.hpp"
#include "workloads/families.hpp"
#include "workloads/gemv/kernel.hpp"
#include "workloads/gemv/reference.hpp"
#include "workloads/gemv/space.hpp"

namespace hone {
namespace {

using detail::lasting_launcher;

/// Both directions, on 10^5 to 10^8 elements. A processor takes too long over the largest.
std::vector<SizeRange> gemv_ranges(const DeviceInfo& device, std::int64_t element_bytes,
                                   double weight) {
  constexpr std::int64_t longest = 10'000'000;
  const std::int64_t elements = device.kind == DeviceKind::gpu ? 100'000'000 : 10'000'000;
  std::vector<SizeRange> ranges;
  for (const bool transpose : {false, true}) {
    // The vectors add to the matrix.
    ranges.push_back({.sizes = {{"rows", 2, longest}, {"cols", 2, longest}},
                      .problem = {{"transpose", transpose}},
                      .min_bytes = 100'000 * element_bytes,
                      .max_bytes = (elements + elements / 8) * element_bytes,
                      .weight = weight});
  }
  return ranges;
}

template <class... T>
std::vector<Workload> both_forms() {
  return {Gemv<T>{}..., ScaledGemv<T>{}...};
}

}  // namespace

template <class T>
Settings Gemv<T>::tags() {
  return {{"type", std::string(to_string(type_of<T>))}};
}

template <class T>
GemvProblem Gemv<T>::default_problem(const DeviceInfo&) {
  return {.rows = 851, .cols = 933};
}

template <class T>
GemvProblem Gemv<T>::normalize(Problem p) {
  if (p.rows < 0 || p.cols < 0) {
    throw UsageError(fmt::format("rows={}, cols={}: valid sizes are 0 and up", p.rows, p.cols));
  }
  if (p.stride == 0) p.stride = p.cols;
  if (p.stride < p.cols) {
    throw UsageError(
        fmt::format("stride={} is too short; valid strides are cols={} and up", p.stride, p.cols));
  }
  if (double(p.rows) * double(p.stride) > 0x1p56) {
    throw UsageError(
        fmt::format("{} rows of {} are above the limit of 2^56 elements", p.rows, p.stride));
  }
  return p;
}

template <class T>
std::vector<double> Gemv<T>::shape(const Problem& p) {
  return {static_cast<double>(p.rows), static_cast<double>(p.cols)};
}

template <class T>
Arguments Gemv<T>::arguments(const Problem& p) {
  // The last row needs no padding.
  const std::int64_t matrix = p.rows == 0 || p.cols == 0 ? 0 : (p.rows - 1) * p.stride + p.cols;
  return {
      {"y", p.transpose ? p.cols : p.rows}, {"a", matrix}, {"x", p.transpose ? p.rows : p.cols}};
}

template <class T>
Work Gemv<T>::work(const Problem& p) {
  return {.bytes = double(p.rows * p.cols + p.rows + p.cols) * sizeof(T),
          .operations = 2 * double(p.rows * p.cols)};
}

template <class T>
std::vector<SizeRange> Gemv<T>::ranges(const DeviceInfo& device) {
  return gemv_ranges(device, sizeof(T), std::same_as<T, float> ? 2 : std::integral<T> ? 0.5 : 1);
}

template <class T>
std::vector<SizeRange> ScaledGemv<T>::ranges(const DeviceInfo& device) {
  return gemv_ranges(device, sizeof(T), std::integral<T> ? 0.25 : 0.5);
}

template <class T>
void Gemv<T>::space(Space<Config>& space, const Problem& p, const DeviceInfo& device) {
  detail::gemv_space(space, p, device, sizeof(T), sizeof(detail::gemv_sum_t<T>));
}

template <class T>
void Gemv<T>::plan(Plan& plan, const Problem& p, const Config& c, Out<T> y, In<T> a, In<T> x) {
  plan_with_symbols(plan, Symbolic<Problem>(p), c, y, a, x);
}

template <class T>
void Gemv<T>::plan_with_symbols(Plan& plan, const Symbolic<Problem>& p, const Config& c, Out<T> y,
                                In<T> a, In<T> x) {
  const auto write = [&](const Index& at, const auto& sum) { y[at] = cast<T>(sum); };
  detail::plan_gemv<T>(plan, {name, detail::GemvSizes<Size>(p), c, a, x, write});
}

template <class T>
void Gemv<T>::inputs(const Problem& p, std::span<T>, std::span<T> a, std::span<T> x) {
  detail::gemv_inputs(p, a, x);
}

template <class T>
Tolerance Gemv<T>::reference(const Problem& p, std::span<T> y, std::span<const T> a,
                             std::span<const T> x) {
  return detail::gemv_reference(p, y, a, x, 1, 0);
}

template <class T>
Arguments ScaledGemv<T>::arguments(const Problem& p) {
  Arguments all = Gemv<T>::arguments(p);
  all.insert(all.end(), {{"alpha"}, {"beta"}});
  return all;
}

template <class T>
Work ScaledGemv<T>::work(const Problem& p) {
  const Work product = Gemv<T>::work(p);
  const auto outputs = double(p.transpose ? p.cols : p.rows);
  return {product.bytes + outputs * sizeof(T), product.operations + 3 * outputs};
}

template <class T>
void ScaledGemv<T>::plan(Plan& plan, const Problem& p, const GemvConfig& c, InOut<T> y, In<T> a,
                         In<T> x, Scalar<Factor> alpha, Scalar<Factor> beta) {
  plan_with_symbols(plan, Symbolic<Problem>(p), c, y, a, x, alpha, beta);
}

template <class T>
void ScaledGemv<T>::plan_with_symbols(Plan& plan, const Symbolic<Problem>& p, const GemvConfig& c,
                                      InOut<T> y, In<T> a, In<T> x, Scalar<Factor> alpha,
                                      Scalar<Factor> beta) {
  const auto update = [&](const Index& at, const Value<Factor>& sum) {
    const Value<Factor> kept = beta * cast<Factor>(y.load_if(beta != 0, at));
    y[at] = cast<T>(select(alpha == 0, kept, fma(alpha, sum, kept)));
  };
  detail::plan_gemv<T>(plan, {name, detail::GemvSizes<Size>(p), c, a, x, update});
}

template <class T>
void ScaledGemv<T>::inputs(const Problem& p, std::span<T> y, std::span<T> a, std::span<T> x,
                           Factor& alpha, Factor& beta) {
  detail::gemv_inputs(p, a, x);
  // Neither factor hides its term, and y stays bounded however often a timing repeats the call.
  if constexpr (std::is_integral_v<T>) {
    detail::fill_with_small_integers(y);
    alpha = 3;
    beta = -1;
  } else {
    alpha = 0.75F;
    beta = -0.5F;
  }
}

template <class T>
Tolerance ScaledGemv<T>::reference(const Problem& p, std::span<T> y, std::span<const T> a,
                                   std::span<const T> x, Factor alpha, Factor beta) {
  return detail::gemv_reference(p, y, a, x, alpha, beta);
}

template <class T>
const Launcher<Gemv<T>>& gemv_launcher() {
  return lasting_launcher<Gemv<T>>();
}

template <class T>
const Launcher<ScaledGemv<T>>& scaled_gemv_launcher() {
  return lasting_launcher<ScaledGemv<T>>();
}

template <class T>
void gemv(const Stream& stream, const GemvProblem& problem, DevicePointer<T> y,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> x) {
  gemv_launcher<T>()(stream, problem, y, a, x);
}

template <class T>
void gemv(const Stream& stream, const GemvProblem& problem, DevicePointer<T> y,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> x, detail::gemv_sum_t<T> alpha,
          detail::gemv_sum_t<T> beta) {
  scaled_gemv_launcher<T>()(stream, problem, y, a, x, alpha, beta);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define HONE_GEMV_OF(T)                                                                           \
  template struct Gemv<T>;                                                                        \
  template struct ScaledGemv<T>;                                                                  \
  template const Launcher<Gemv<T>>& gemv_launcher();                                              \
  template const Launcher<ScaledGemv<T>>& scaled_gemv_launcher();                                 \
  template void gemv(const Stream&, const GemvProblem&, DevicePointer<T>, DevicePointer<const T>, \
                     DevicePointer<const T>);                                                     \
  template void gemv(const Stream&, const GemvProblem&, DevicePointer<T>, DevicePointer<const T>, \
                     DevicePointer<const T>, detail::gemv_sum_t<T>, detail::gemv_sum_t<T>)
// NOLINTEND(bugprone-macro-parentheses)
HONE_GEMV_OF(float);
HONE_GEMV_OF(double);
HONE_GEMV_OF(std::int32_t);
HONE_GEMV_OF(f16);
HONE_GEMV_OF(bf16);
#undef HONE_GEMV_OF

std::vector<Workload> detail::gemv_family() {
  return both_forms<float, double, std::int32_t, f16, bf16>();
}

}  // namespace hone
