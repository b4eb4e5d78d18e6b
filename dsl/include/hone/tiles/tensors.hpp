#pragma once

// Tensors as a tile program sees them.

#include "hone/dsl/memory.hpp"
#include "hone/tiles/spans.hpp"

namespace hone::detail {

/// A span, any tile of integers, or nothing where a tensor has fewer axes.
struct TensorSubscript {
  TensorSubscript() = default;
  TensorSubscript(const tiles::Span& own, Location where = Location::current())
      : index(own.operand(where)), span(own.position()), is_given(true) {}
  template <std::convertible_to<Index> S>
  TensorSubscript(const S& value, Location where = Location::current())
      : index(Index(value, where).operand()), is_given(true) {}

  Operand index;
  int span = -1;
  bool is_given = false;
};

using TensorSubscripts = std::array<TensorSubscript, most_tensor_axes>;

/// A tensor without its type. Copies are handles.
class TensorHandle {
 public:
  explicit TensorHandle(MemoryHandle tensor) : tensor_(tensor) {}

  /// Its axis of that name.
  [[nodiscard]] tiles::Axis axis(std::string_view name, Location where = Location::current()) const;
  operator tiles::Axes() const;

  [[nodiscard]] Operand read(const TensorSubscripts& subscripts, Location where) const;
  void write(const TensorSubscripts& subscripts, Operand value) const;

 private:
  MemoryHandle tensor_;
};

MemoryHandle declare_temporary(std::string_view name, Type type, const tiles::Axes& axes,
                               Location where);

/// Elements of a tensor that can be written.
template <class T>
class TensorElements : public Updates<TensorElements<T>, T> {
 public:
  TensorElements(TensorHandle tensor, const TensorSubscripts& subscripts, Location where)
      : tensor_(tensor), subscripts_(subscripts), where_(where) {}
  TensorElements(const TensorElements&) = default;

  TensorElements& operator=(Value<T> value) {
    assign(value);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it records a store on the device.
  TensorElements& operator=(const TensorElements& other) {
    assign(Value<T>(other, where_));
    return *this;
  }

  [[nodiscard]] Operand operand(Location) const { return tensor_.read(subscripts_, where_); }

 private:
  friend Updates<TensorElements, T>;
  void assign(const Value<T>& value) { tensor_.write(subscripts_, value.operand(where_)); }

  TensorHandle tensor_;
  TensorSubscripts subscripts_;
  Location where_;
};

template <class T, class Elements>
class TypedTensor : public TensorHandle {
  using S = TensorSubscript;

 public:
  using element_type = T;
  using TensorHandle::TensorHandle;

  /// The elements at a subscript for each axis. Outside the tensor a load gives zero, and a store
  /// is dropped. A load sees the tensor as it was at the start of the `for_each_tile`.
  Elements operator()(S a = {}, S b = {}, S c = {}, S d = {}, S e = {}, S f = {},
                      Location where = Location::current()) const {
    if constexpr (std::same_as<Elements, Value<T>>) {
      return Value<T>(read({a, b, c, d, e, f}, where));
    } else {
      return {*this, {a, b, c, d, e, f}, where};
    }
  }
};

}  // namespace hone::detail

namespace hone::tiles {

/// A tensor that a kernel only reads.
template <detail::Storable T>
struct Input : detail::TypedTensor<T, Tile<T>> {
  using detail::TypedTensor<T, Tile<T>>::TypedTensor;
};

/// A tensor of which a kernel writes every element, whatever it held before.
template <detail::Storable T>
struct Output : detail::TypedTensor<T, detail::TensorElements<T>> {
  using detail::TypedTensor<T, detail::TensorElements<T>>::TypedTensor;
};

/// A tensor that a kernel updates.
template <detail::Storable T>
struct InputOutput : detail::TypedTensor<T, detail::TensorElements<T>> {
  using detail::TypedTensor<T, detail::TensorElements<T>>::TypedTensor;
};

/// A tensor in which one `for_each_tile` leaves results for a later one. It starts undefined.
template <detail::Storable T>
InputOutput<T> temporary(std::string_view name, const Axes& axes,
                         Location where = Location::current()) {
  return InputOutput<T>(detail::declare_temporary(name, type_of<T>, axes, where));
}

}  // namespace hone::tiles
