#include "hone/stream.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hone {
namespace {

template <class T, class Element>
void fill(std::span<T> out, const Element& element) {
  parallel_for(std::ssize(out), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) out[i] = element(i);
  });
}

}  // namespace

std::int64_t detail::stream_default_length(const DeviceInfo& device, int element_bytes) {
  // Tuning holds three arrays, a clean copy of the inputs and the expected output.
  constexpr int arrays_with_room_to_spare = 8;
  const std::int64_t wanted = device.kind == DeviceKind::gpu ? 300'000'000 : 20'000'000;
  const std::int64_t bytes =
      std::min(device.memory_bytes / arrays_with_room_to_spare, device.max_allocation_bytes / 2);
  // Whole millions, so that a driver that reports a little less memory asks for the same problem.
  constexpr std::int64_t million = 1'000'000;
  return std::min(wanted, std::max(bytes / element_bytes / million, std::int64_t{1}) * million);
}

detail::SizeRange detail::stream_range(const DeviceInfo& device, int element_bytes) {
  // One size and few good configs, so it needs little of the time.
  return {.sizes = {{"n", 1000, stream_default_length(device, element_bytes) / 3}},
          .max_configs = 4,
          .weight = 0.1};
}

template <class T>
StreamCopy<T>::StreamCopy() : StreamCopy::StreamKernel("copy", [](Value<T> x) { return x; }) {}

template <class T>
Tolerance StreamCopy<T>::reference(const Length&, std::span<T> out, std::span<const T> x) {
  fill(out, [&](std::int64_t i) { return x[i]; });
  return {};
}

template <class T>
StreamScale<T>::StreamScale()
    : StreamScale::StreamKernel("scale", [](Scalar<T> alpha, Value<T> x) { return alpha * x; }) {}

template <class T>
Tolerance StreamScale<T>::reference(const Length&, std::span<T> out, T alpha,
                                    std::span<const T> x) {
  fill(out, [&](std::int64_t i) { return alpha * x[i]; });
  // A device may flush results below the normal range to zero.
  return {.absolute = std::numeric_limits<T>::min()};
}

template <class T>
StreamAdd<T>::StreamAdd()
    : StreamAdd::StreamKernel("add", [](Value<T> x, Value<T> y) { return x + y; }) {}

template <class T>
Tolerance StreamAdd<T>::reference(const Length&, std::span<T> out, std::span<const T> x,
                                  std::span<const T> y) {
  fill(out, [&](std::int64_t i) { return x[i] + y[i]; });
  return {.absolute = std::numeric_limits<T>::min()};
}

template <class T>
StreamTriad<T>::StreamTriad()
    : StreamTriad::StreamKernel(
          "triad", [](Value<T> x, Scalar<T> alpha, Value<T> y) { return fma(alpha, y, x); }) {}

template <class T>
Tolerance StreamTriad<T>::reference(const Length&, std::span<T> out, std::span<const T> x, T alpha,
                                    std::span<const T> y) {
  fill(out, [&](std::int64_t i) { return std::fma(alpha, y[i], x[i]); });
  return {.absolute = std::numeric_limits<T>::min()};
}

template <class T>
StreamDot<T>::StreamDot()
    : StreamDot::StreamKernel("dot", [](Value<T> x, Value<T> y) { return x * y; }) {}

template <class T>
Tolerance StreamDot<T>::reference(const Length& p, std::span<T> out, std::span<const T> x,
                                  std::span<const T> y) {
  // In fixed pieces, so that the result is the same on any number of cores.
  constexpr std::int64_t piece = 1 << 16;
  std::vector<long double> sums(ceil_div(p.n, piece));
  std::vector<double> squares(sums.size());
  parallel_for(std::ssize(sums), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) {
      long double sum = 0;
      double square = 0;
      for (std::int64_t i = k * piece; i < std::min((k + 1) * piece, p.n); ++i) {
        const double term = double(x[i]) * y[i];
        sum += term;
        square += term * term;
      }
      sums[k] = sum;
      squares[k] = square;
    }
  });
  out[0] = static_cast<T>(std::accumulate(sums.begin(), sums.end(), 0.0L));
  // Several deviations of the rounding in the longest chain that a config gives one thread.
  const double error = std::numeric_limits<T>::epsilon() * (16 + std::sqrt(double(p.n) / 256));
  return {error * std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0)), error};
}

template struct StreamCopy<float>;
template struct StreamCopy<double>;
template struct StreamScale<float>;
template struct StreamScale<double>;
template struct StreamAdd<float>;
template struct StreamAdd<double>;
template struct StreamTriad<float>;
template struct StreamTriad<double>;
template struct StreamDot<float>;
template struct StreamDot<double>;

}  // namespace hone
