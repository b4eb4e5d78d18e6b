#pragma once

// What a config means in sizes: the stages of each transform, and where the data lies.
//
// Word 2n and word 2n + 1 are complex number n, at row n / span and column n % span. Columns are
// transformed first. The transform of real data ties row k of the result to row height - k, so the
// two are kept side by side as a pair, the second conjugated. Both halves of a pair then take the
// same twiddles, and the numbers that the squaring combines end up at the same column.

#include "hone/prp.hpp"

namespace hone::mersenne {

/// The stages of a transform that works in place. Stage s splits each of `before(s)` sequences, one
/// for each frequency so far, into `radix(s)` sequences of `after(s)` numbers.
class Stages {
 public:
  explicit Stages(std::vector<int> radices) : radices_(std::move(radices)) {}

  [[nodiscard]] int last() const { return static_cast<int>(radices_.size()) - 1; }
  [[nodiscard]] int radix(int stage) const { return radices_[stage]; }
  [[nodiscard]] int before(int stage) const;
  [[nodiscard]] int after(int stage) const { return size() / before(stage + 1); }
  [[nodiscard]] int size() const { return before(last() + 1); }
  [[nodiscard]] int largest_radix() const;

 private:
  std::vector<int> radices_;
};

/// Both have at least two stages. The first of a column's is next to the carry, and the last of a
/// row's is next to the squaring.
Stages column_stages(int height, int carry_radix, int radix);
Stages row_stages(int width, int pair_radix, int radix);
/// Each of these stages is a pass of its own. There is none for a middle of 1.
Stages middle_stages(int middle);

/// Where `batch` sequences lie in shared memory, in complex numbers. Eight neighbouring threads
/// take all banks if they differ in their sequence and then in their offset or their first digit.
struct SharedLayout {
  SharedLayout(const Stages& stages, int batch);
  /// From one output of the first stage to the next, and from one sequence to the next.
  int digit_stride, sequence_stride;
  int size;
};

/// The twiddles that a block of the row kernel keeps in shared memory.
int row_twiddle_count(const Stages& stages);
std::int64_t column_shared_bytes(const Stages& stages, int columns);
std::int64_t row_shared_bytes(const Stages& stages);

struct Geometry {
  Geometry(std::int64_t of_exponent, const PrpConfig& config);

  std::int64_t exponent, length;
  /// The complex numbers in all, and in a row before and after the middle passes cut it.
  std::int64_t points;
  int span, width;
  /// Row 0 and, if the height is even, its middle row are each paired with themselves.
  int pairs;
  /// A tile is both halves of a pair, at the columns of one block.
  int tile_columns, tiles;
  /// In complex numbers.
  std::int64_t pair_stride, tile_stride, size;
  /// The buffer is lines, each of that many complex numbers and then that many unused ones.
  std::int64_t line, padding;

  /// The complex number at column `column + offset`.
  [[nodiscard]] Index at(const Index& pair, const Index& half, const Index& column,
                         int offset) const;
};

/// The limbs of a residue.
constexpr std::int64_t limb_count(std::int64_t exponent) { return ceil_div(exponent, 32); }

}  // namespace hone::mersenne
