#pragma once

// Which element of a matrix each thread holds in each of its slots, for every matrix instruction.
// The tile layer lays its values out by these tables, and the checker runs the instructions by
// them.

#include <array>
#include <vector>

namespace hone::detail {

inline constexpr int warp_threads = 32, warpgroup_threads = 128;
/// The extent along k of every product of halves.
inline constexpr int product_depth = 16;

struct FragmentTable {
  enum Direction : int { row, column };
  /// One digit of a thread's or a slot's number. Each unit of it moves `stride` in a direction.
  struct Digit {
    int size;
    Direction direction;
    int stride;
  };

  /// The least significant first. Two slots of halves share a word, the first in its low bits.
  std::vector<Digit> of_thread, of_slot;

  /// The row and the column.
  [[nodiscard]] std::array<int, 2> position(int thread, int slot) const;
  [[nodiscard]] int slots() const;
};

/// One matrix of `load_matrices` and `store_matrices`. A row is 16 bytes of memory.
FragmentTable square_fragment(bool transposed);
/// The sums of a product, in one warp or four: 16 rows for each. A's fragment is that of 16
/// columns.
FragmentTable sums_fragment(int warps, int columns);
/// B in a warp's product: its rows are the 8 columns of the sums, and its columns are k.
FragmentTable b_fragment();

/// Where a byte of a swizzled array lies. The array starts at a multiple of 8 times `swizzle`,
/// which is the length of its rows: 32, 64 or 128 bytes. With 0 it is not swizzled.
constexpr int swizzled(int byte, int swizzle) {
  return swizzle == 0 ? byte : byte ^ (byte / 128 * 16 % swizzle);
}

}  // namespace hone::detail
