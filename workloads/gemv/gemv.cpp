// GEMV's problem, inputs, reference and plain call.

#include "hone/gemv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workloads/gemv/space.hpp"

namespace hone {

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
void Gemv<T>::space(Space<Config>& space, const Problem& p, const DeviceInfo& device) {
  detail::gemv_space(space, p, device, sizeof(T));
}

template <class T>
void Gemv<T>::inputs(const Problem& p, std::span<T>, std::span<T> a,
                     [[maybe_unused]] std::span<T> x) {
  if constexpr (std::is_integral_v<T>) {
    for (const std::span<T> values : {a, x}) {
      parallel_for(std::ssize(values), [&](std::int64_t begin, std::int64_t end) {
        for (auto i = begin; i < end; ++i) values[i] = T(random_bits(values.size(), i) % 17) - 8;
      });
    }
  } else if (!a.empty()) {
    // A kernel that reads the padding gives itself away.
    for (std::int64_t row = 1; row < p.rows; ++row) {
      std::fill_n(&a[(row - 1) * p.stride + p.cols], p.stride - p.cols,
                  std::numeric_limits<T>::quiet_NaN());
    }
  }
}

template <class T>
Tolerance Gemv<T>::reference(const Problem& p, std::span<T> y, std::span<const T> a,
                             std::span<const T> x) {
  using Sum = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
  std::vector<double> squares(y.size());
  parallel_for(std::ssize(y), [&](std::int64_t begin, std::int64_t end) {
    // Local sums: neighbouring threads would otherwise fight over a cache line.
    std::vector<Sum> own(end - begin);
    std::vector<double> own_squares(end - begin);
    const auto add = [&](std::int64_t output, Sum term) {
      own[output - begin] += term;
      own_squares[output - begin] += double(term) * double(term);
    };
    for (auto row = p.transpose ? 0 : begin; row < (p.transpose ? p.rows : end); ++row) {
      for (auto col = p.transpose ? begin : 0; col < (p.transpose ? end : p.cols); ++col) {
        add(p.transpose ? col : row, Sum(a[row * p.stride + col]) * x[p.transpose ? row : col]);
      }
    }
    for (auto i = begin; i < end; ++i) {
      y[i] = static_cast<T>(own[i - begin]);
      squares[i] = std::isfinite(own_squares[i - begin]) ? own_squares[i - begin] : 0;
    }
  });
  if (y.empty()) return {};
  // Rounding errors add up like a random walk. This is several deviations of the worst order, one
  // term after another, whether the terms cancel (absolute) or not (relative).
  const double error = std::numeric_limits<T>::epsilon() * (16 + std::sqrt(double(x.size())));
  return {error * std::sqrt(std::ranges::max(squares)), error};
}

template <class T>
const Launcher<Gemv<T>>& gemv_launcher() {
  // A static destructor may call it, so at the end it only saves its record and lets go.
  static const auto& launcher = *new Launcher<Gemv<T>>;
  static const std::shared_ptr<void> at_end(nullptr,
                                            [](void*) { launcher.configure(launcher.options()); });
  return launcher;
}

template <class T>
void gemv(const Stream& stream, const GemvProblem& problem, DevicePointer<T> y,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> x) {
  gemv_launcher<T>()(stream, problem, y, a, x);
}

template struct Gemv<float>;
template struct Gemv<double>;
template struct Gemv<std::int32_t>;
template const Launcher<Gemv<float>>& gemv_launcher();
template const Launcher<Gemv<double>>& gemv_launcher();
template const Launcher<Gemv<std::int32_t>>& gemv_launcher();
template void gemv(const Stream&, const GemvProblem&, DevicePointer<float>,
                   DevicePointer<const float>, DevicePointer<const float>);
template void gemv(const Stream&, const GemvProblem&, DevicePointer<double>,
                   DevicePointer<const double>, DevicePointer<const double>);
template void gemv(const Stream&, const GemvProblem&, DevicePointer<std::int32_t>,
                   DevicePointer<const std::int32_t>, DevicePointer<const std::int32_t>);

}  // namespace hone
