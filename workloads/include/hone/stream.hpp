#pragma once

// The five kernels of the STREAM benchmark, for float and double.

#include "hone/runtime.hpp"

namespace hone {
namespace detail {

std::int64_t stream_default_length(const DeviceInfo& device, int element_bytes);
SizeRange stream_range(const DeviceInfo& device, int element_bytes);

/// What the five have in common, on top of a pattern.
template <class T, class Pattern>
struct StreamKernel : Pattern {
  static constexpr auto summary = "memory bandwidth: copy, scale, add, triad and dot";
  static constexpr auto all_by_default = "kernel";
  static constexpr auto origin_in_hone = Origin::first_release;

  template <class Function>
  StreamKernel(const char* kernel_name, Function element)
      : Pattern{{"stream", plain_if_empty<typename Pattern::ElementFunction>(element)}},
        kernel(kernel_name) {}

  [[nodiscard]] Settings tags() const {
    return {{"kernel", std::string(kernel)}, {"type", std::string(to_string(type_of<T>))}};
  }
  static Length default_problem(const DeviceInfo& device) {
    return {stream_default_length(device, sizeof(T))};
  }
  static std::vector<SizeRange> ranges(const DeviceInfo& device) {
    return {stream_range(device, sizeof(T))};
  }

  const char* kernel;
};

}  // namespace detail

/// out = x.
template <class T>
struct StreamCopy : detail::StreamKernel<T, Map<T, Value<T>>> {
  StreamCopy();
  static Tolerance reference(const Length&, std::span<T> out, std::span<const T> x);
};

/// out = alpha * x.
template <class T>
struct StreamScale : detail::StreamKernel<T, Map<T, Scalar<T>, Value<T>>> {
  StreamScale();
  static Tolerance reference(const Length&, std::span<T> out, T alpha, std::span<const T> x);
};

/// out = x + y.
template <class T>
struct StreamAdd : detail::StreamKernel<T, Map<T, Value<T>, Value<T>>> {
  StreamAdd();
  static Tolerance reference(const Length&, std::span<T> out, std::span<const T> x,
                             std::span<const T> y);
};

/// out = x + alpha * y.
template <class T>
struct StreamTriad : detail::StreamKernel<T, Map<T, Value<T>, Scalar<T>, Value<T>>> {
  StreamTriad();
  static Tolerance reference(const Length&, std::span<T> out, std::span<const T> x, T alpha,
                             std::span<const T> y);
};

/// out[0] = the sum of x * y.
template <class T>
struct StreamDot : detail::StreamKernel<T, Reduce<T, Value<T>, Value<T>>> {
  StreamDot();
  static Tolerance reference(const Length&, std::span<T> out, std::span<const T> x,
                             std::span<const T> y);
};

/// The launcher behind a plain call, such as `stream_launcher<StreamTriad<double>>()`.
template <class W>
const Launcher<W>& stream_launcher() {
  // A static destructor may call it, so at the end it only saves its record and lets go.
  static const auto& launcher = *new Launcher<W>;
  static const std::shared_ptr<void> at_end(nullptr,
                                            [](void*) { launcher.configure(launcher.options()); });
  return launcher;
}

// Plain calls on `n` elements, such as `stream_triad<double>(stream, n, out, x, 0.4, y)`. Except in
// stream_dot, `out` may be one of the inputs.

template <class T>
void stream_copy(const Stream& stream, std::int64_t n, DevicePointer<T> out,
                 DevicePointer<const T> x) {
  stream_launcher<StreamCopy<T>>()(stream, {n}, out, x);
}

template <class T>
void stream_scale(const Stream& stream, std::int64_t n, DevicePointer<T> out, T alpha,
                  DevicePointer<const T> x) {
  stream_launcher<StreamScale<T>>()(stream, {n}, out, alpha, x);
}

template <class T>
void stream_add(const Stream& stream, std::int64_t n, DevicePointer<T> out,
                DevicePointer<const T> x, DevicePointer<const T> y) {
  stream_launcher<StreamAdd<T>>()(stream, {n}, out, x, y);
}

template <class T>
void stream_triad(const Stream& stream, std::int64_t n, DevicePointer<T> out,
                  DevicePointer<const T> x, T alpha, DevicePointer<const T> y) {
  stream_launcher<StreamTriad<T>>()(stream, {n}, out, x, alpha, y);
}

template <class T>
void stream_dot(const Stream& stream, std::int64_t n, DevicePointer<T> out,
                DevicePointer<const T> x, DevicePointer<const T> y) {
  stream_launcher<StreamDot<T>>()(stream, {n}, out, x, y);
}

}  // namespace hone
