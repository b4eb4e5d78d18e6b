#pragma once

// What a launch of a tile kernel takes for a tensor.

#include "hone/runtime/buffer.hpp"
#include "hone/tiles/spans.hpp"

namespace hone::tiles {

/// A number for each axis, the outermost first.
class Shape {
 public:
  template <std::integral... Number>
    requires(sizeof...(Number) <= detail::most_tensor_axes)
  Shape(Number... numbers)
      : numbers_{static_cast<std::int64_t>(numbers)...}, rank_(sizeof...(Number)) {}
  /// Throws UsageError for more than six.
  explicit Shape(std::span<const std::int64_t> numbers);

  [[nodiscard]] std::size_t rank() const { return rank_; }
  std::int64_t operator[](std::size_t axis) const { return numbers_.at(axis); }

 private:
  std::array<std::int64_t, detail::most_tensor_axes> numbers_{};
  std::size_t rank_;
};

/// Memory on the device, seen as a tensor. It owns nothing.
template <class T>
struct Tensor {
  /// The strides count elements, and none is negative. Without them the tensor is dense, and its
  /// last axis has the neighbours. An input may repeat its elements, with a stride of 0.
  Tensor(DevicePointer<T> first, Shape sizes, Shape steps = {})
      : data(first), shape(sizes), strides(steps) {}
  /// The sizes need braces. To start further on, write `{{buffer, first}, {sizes...}}`.
  template <std::integral Number>
  Tensor(DevicePointer<T> first, Number size, Shape steps = {}) = delete;
  template <class Mutable>
    requires std::same_as<const Mutable, T> && (!std::same_as<Mutable, T>)
  Tensor(const Tensor<Mutable>& other)
      : data(other.data), shape(other.shape), strides(other.strides) {}

  DevicePointer<T> data;
  Shape shape, strides;
};

}  // namespace hone::tiles
