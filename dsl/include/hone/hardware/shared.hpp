#pragma once

// Shared arrays with an alignment, a swizzle and a lifetime. They work on every device.

#include <functional>

#include "hone/dsl/memory.hpp"

namespace hone::detail {

/// An element, for an operation that takes its address.
struct Place {
  MemoryHandle memory;
  Operand index;
};

MemoryHandle declare_aligned(std::string_view name, Type type, std::int64_t count, int alignment,
                             Location where);

/// The layout of a SharedTile.
struct SwizzledShape {
  int rows = 0, cols = 0, element_bytes = 0;
  /// The length of a chunk's rows in bytes.
  int swizzle = 0;

  /// With the longest rows that divide `cols`. Throws if there are none.
  static SwizzledShape of(int rows, int cols, int element_bytes, Location where);

  [[nodiscard]] int chunk_cols() const { return swizzle / element_bytes; }
  [[nodiscard]] int count() const { return rows * cols; }
  [[nodiscard]] Index at(const Index& row, const Index& col) const;
  /// As if there were no swizzle.
  [[nodiscard]] Index start(const Index& row, const Index& col) const;
};

/// Where an operand of a warpgroup's product starts, and how it lies.
struct SharedMatrix {
  Place start;
  SwizzledShape shape;
  bool k_along_rows = true;
};

}  // namespace hone::detail

namespace hone::hardware {

/// The place of an element of a buffer or an array.
template <class T>
struct Address : detail::Place {};

/// The address of an element that is only to be read.
template <class T>
Address<const T> address(const ConstMemory<T>& memory, detail::Subscript index) {
  return {{memory.handle(), index.operand()}};
}

template <class T>
Address<T> address(const Memory<T>& memory, detail::Subscript index) {
  return {{memory.handle(), index.operand()}};
}

/// A shared array that starts at a multiple of `alignment` bytes, a power of two up to 1,024.
template <class T>
struct AlignedShared : Memory<T> {
  AlignedShared(std::string_view name, std::int64_t count, int alignment,
                Location where = Location::current())
      : Memory<T>(detail::declare_aligned(name, type_of<T>, count, alignment, where)) {}
};

/// An operand of `multiply_async` in shared memory.
template <class T>
struct SharedOperand : detail::SharedMatrix {};

/// Copies of a matrix in shared memory, laid out as tensor maps and tensor cores want it, and so
/// that neither a row nor a column of 16-byte pieces has a bank conflict. It is cut into chunks of
/// `chunk_cols()` columns, whose rows are 128, 64 or 32 bytes long and have their pieces permuted.
/// So `rows` is a multiple of 8, and `cols` of 32 bytes.
template <class T>
class SharedTile : public Memory<T> {
 public:
  SharedTile(std::string_view name, int rows, int cols, int copies = 1,
             Location where = Location::current())
      : SharedTile(name, detail::SwizzledShape::of(rows, cols, sizeof(T), where), copies, where) {}

  [[nodiscard]] int chunk_cols() const { return shape_.chunk_cols(); }

  /// The index of an element. The 16 bytes from a multiple of that size on are consecutive.
  [[nodiscard]] Index at(Index row, Index col, Index copy = 0) const {
    return copy * shape_.count() + shape_.at(row, col);
  }

  /// The operand whose k runs along the rows from this element. `row` is a multiple of 8, and `col`
  /// of 16.
  [[nodiscard]] SharedOperand<T> along_rows(Index row, Index col, Index copy = 0) const {
    return operand(row, col, copy, true);
  }

  /// The operand whose k runs down the columns from this element. `row` is a multiple of 16, and
  /// `col` of `chunk_cols()`.
  [[nodiscard]] SharedOperand<T> along_columns(Index row, Index col, Index copy = 0) const {
    return operand(row, col, copy, false);
  }

 private:
  SharedTile(std::string_view name, detail::SwizzledShape shape, int copies, Location where)
      : Memory<T>(detail::declare_aligned(name, type_of<T>, std::int64_t{shape.count()} * copies,
                                          8 * shape.swizzle, where)),
        shape_(shape) {}

  [[nodiscard]] SharedOperand<T> operand(const Index& row, const Index& col, const Index& copy,
                                         bool k_along_rows) const {
    const Index start = copy * shape_.count() + shape_.start(row, col);
    return {{{this->handle(), start.operand()}, shape_, k_along_rows}};
  }

  detail::SwizzledShape shape_;
};

/// Traces `body` and then a `barrier()`. The shared arrays that it declares end there, and later
/// ones take their room. It cannot be called inside a branch.
void with_own_shared(const std::function<void()>& body, Location where = Location::current());

}  // namespace hone::hardware
