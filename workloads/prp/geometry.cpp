#include "workloads/prp/geometry.hpp"

#include <algorithm>
#include <numeric>

namespace hone::mersenne {
namespace {

constexpr int complex_bytes = 16;
/// The complex numbers that cover the banks of shared memory once.
constexpr int bank_cycle = 8;
constexpr int largest_prime_radix = 7;

/// A prime is a radix whatever the limit, since it cannot be split.
bool is_radix(int radix, int limit) {
  return radix <= limit || radix == 3 || radix == 5 || radix == largest_prime_radix;
}

/// `count` radices up to `most`, the largest first and as small as it can be, or none.
std::vector<int> split_evenly(int n, int count, int most, int limit) {
  if (count == 1) return n <= most && is_radix(n, limit) ? std::vector{n} : std::vector<int>{};
  for (int radix = 2; radix <= most; ++radix) {
    if (n % radix != 0 || !is_radix(radix, limit)) continue;
    std::vector<int> rest = split_evenly(n / radix, count - 1, radix, limit);
    if (rest.empty()) continue;
    rest.insert(rest.begin(), radix);
    return rest;
  }
  return {};
}

std::vector<int> fewest_radices(int n, int limit) {
  for (int count = 1; n >> (count - 1) > 0; ++count) {
    auto radices = split_evenly(n, count, std::max(limit, largest_prime_radix), limit);
    if (!radices.empty()) return radices;
  }
  throw InternalError("a length has a prime factor above 7");
}

/// The largest divisor up to `limit` first, then the rest from the smallest up.
std::vector<int> from_the_inside(int n, int limit, int outer_limit) {
  int inner = limit;
  while (n % inner != 0) --inner;
  std::vector<int> radices = fewest_radices(n / inner, outer_limit);
  radices.push_back(inner);
  std::ranges::reverse(radices);
  return radices;
}

/// The least number from `n` on that leaves that remainder of a bank cycle.
int padded(int n, int remainder) {
  return n + (bank_cycle + remainder - n % bank_cycle) % bank_cycle;
}

}  // namespace

int Stages::before(int stage) const {
  return std::accumulate(radices_.begin(), radices_.begin() + stage, 1, std::multiplies{});
}

int Stages::largest_radix() const { return std::ranges::max(radices_); }

Stages column_stages(int height, int carry_radix, int radix) {
  return Stages(from_the_inside(height, carry_radix, radix));
}

Stages row_stages(int width, int pair_radix, int radix) {
  std::vector<int> radices = from_the_inside(width, pair_radix, radix);
  std::ranges::reverse(radices);
  return Stages(std::move(radices));
}

Stages middle_stages(int middle) {
  // The most that a thread's registers hold.
  constexpr int limit = 32;
  return Stages(middle == 1 ? std::vector<int>{} : fewest_radices(middle, limit));
}

SharedLayout::SharedLayout(const Stages& stages, int batch)
    : digit_stride(padded(stages.after(0), 1)),
      sequence_stride(padded(stages.radix(0) * digit_stride, std::max(bank_cycle / batch, 1))),
      size(batch * sequence_stride) {}

int row_twiddle_count(const Stages& stages) {
  return stages.before(stages.last()) - 1 + std::max(stages.radix(stages.last()) - 1, 1);
}

std::int64_t column_shared_bytes(const Stages& stages, int columns) {
  // One more for the block's ticket.
  return std::int64_t{SharedLayout(stages, columns).size + 1} * complex_bytes;
}

std::int64_t row_shared_bytes(const Stages& stages) {
  return std::int64_t{SharedLayout(stages, 2).size + row_twiddle_count(stages)} * complex_bytes;
}

Geometry::Geometry(std::int64_t of_exponent, const PrpConfig& config)
    : exponent(of_exponent),
      length(config.length),
      points(length / 2),
      span(static_cast<int>(points / config.height)),
      width(span / config.middle),
      pairs(config.height / 2 + 1),
      tile_columns(config.columns),
      tiles(span / tile_columns) {
  const bool by_rows = config.layout == PrpConfig::Layout::rows;
  const std::int64_t tile = 2 * tile_columns;
  line = (by_rows ? tiles : pairs) * tile;
  padding = config.padding * tile;
  pair_stride = by_rows ? line + padding : tile;
  tile_stride = by_rows ? tile : line + padding;
  size = (line + padding) * (by_rows ? pairs : tiles);
}

Index Geometry::at(const Index& pair, const Index& half, const Index& column, int offset) const {
  // Whole tiles go in as a constant, so that a thread's accesses share one address register.
  const Index within = column + offset % tile_columns;
  return pair * pair_stride + half * tile_columns + within / tile_columns * tile_stride +
         within % tile_columns + offset / tile_columns * tile_stride;
}

}  // namespace hone::mersenne
