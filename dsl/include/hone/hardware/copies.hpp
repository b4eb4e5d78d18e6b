#pragma once

// Copies that go on while the thread does other work. Until the matching wait, a copy owns the
// shared memory that it reads or writes.

#include "hone/hardware/synchronization.hpp"

namespace hone::detail {

void copy_async(Place to, Place from, int elements, const Index& valid);

/// A TensorMap without its type. Dimensions come outermost first.
class BoxMover {
 public:
  BoxMover(MemoryHandle buffer, const std::vector<Size>& sizes, const std::vector<Size>& strides,
           const std::vector<int>& box, bool swizzled, Location where);

  bool operator==(const BoxMover& other) const {
    return owner_ == other.owner_ && position_ == other.position_;
  }

  void prefetch(Location where) const;
  void load(Place to, const std::vector<Index>& corner, Place barrier, unsigned blocks) const;
  void store(const std::vector<Index>& corner, Place from) const;

 private:
  void record_use(Op op, std::vector<Operand> operands, const std::vector<Index>* corner,
                  unsigned blocks, Location where) const;

  MemoryHandle buffer_;
  /// The kernel, and the position among its maps.
  std::uint32_t owner_ = 0;
  int position_ = 0;
};

}  // namespace hone::detail

namespace hone::hardware {

// These three need `async_copies`. After its wait a thread sees its own copies, and after a barrier
// those that other threads have waited for.

/// Starts a copy of `elements`, which take 4, 8 or 16 bytes and are aligned to that, from a buffer
/// to a shared array. Only the first `valid` of them are read, and the rest become zeros.
template <class T, class From>
  requires std::same_as<const T, const From>
void copy_async(Address<T> to, Address<From> from, int elements, Index valid) {
  detail::copy_async(to, from, elements, valid);
}
/// Makes a group of the thread's copies since the last one.
void commit_copies(Location where = Location::current());
/// Waits for all but the thread's last `pending` groups.
void wait_for_copies(int pending, Location where = Location::current());

/// How a `TensorMap` lays a box out in shared memory.
enum class BoxLayout {
  /// Row by row, from a multiple of 128 bytes.
  plain,
  /// As one chunk of a SharedTile, from a row that is a multiple of 8. The box's last size is the
  /// tile's `chunk_cols()`.
  swizzled
};

/// A buffer as a tensor of up to five dimensions, of which one thread copies a whole box at a time.
/// It is declared in the kernel, and encoded at each launch. The plan then assumes that the buffer
/// is aligned to 16 bytes. It needs `tensor_copies`, as the functions after it do.
template <class T>
class TensorMap {
 public:
  /// Dimensions come outermost first. Strides are in elements: the last is 1, and the others are
  /// multiples of 16 bytes. A box's sizes are up to 256, and its rows multiples of 16 bytes.
  TensorMap(const ConstMemory<T>& buffer, const std::vector<std::int64_t>& sizes,
            const std::vector<std::int64_t>& strides, const std::vector<int>& box, BoxLayout layout,
            Location where = Location::current())
      : mover_(buffer.handle(), {sizes.begin(), sizes.end()}, {strides.begin(), strides.end()}, box,
               layout == BoxLayout::swizzled, where) {}

  /// Fetches the map itself, ahead of its first use.
  void prefetch(Location where = Location::current()) const { mover_.prefetch(where); }

  /// Starts to copy the box at `corner`. What lies outside the tensor becomes zeros. The barrier is
  /// paid the whole box's bytes. With a mask of ranks, each of those blocks of the cluster gets the
  /// box at the same address, and its own barrier is paid. Here and in `store`, the corner's last
  /// coordinate is a multiple of 16 bytes.
  void load(Address<T> to, const std::vector<Index>& corner, Barrier barrier,
            unsigned blocks = 0) const {
    mover_.load(to, corner, barrier.place(), blocks);
  }

  /// Starts to copy a box to the buffer, without what lies outside the tensor. The threads that
  /// wrote it must have called `fence_async`, ahead of a barrier. The hardware clips rows only at
  /// multiples of 16 bytes, so the tensor's last size must be one. No coordinate may be negative.
  void store(const std::vector<Index>& corner, Address<T> from) const {
    mover_.store(corner, from);
  }

 private:
  detail::BoxMover mover_;
};

/// Makes a group of the thread's stores of boxes since the last one.
void commit_stores(Location where = Location::current());
/// Waits until all but the last `pending` groups have read their shared memory. A block must not
/// end before that. What they write is certain only after the launch.
void wait_for_stores(int pending, Location where = Location::current());
/// Lets a tensor map or `multiply_async` read what this thread has written to shared memory.
void fence_async(Location where = Location::current());

}  // namespace hone::hardware
