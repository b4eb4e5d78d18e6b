#pragma once

// Matrix products that are written with <hone/hardware.hpp>. Each has faults that can be switched
// on.

#include <map>

#include "hone/hardware.hpp"

namespace hone::test {

enum class Fault {
  none,
  no_wait_for_copies,
  too_many_pending_copies,
  no_barrier_after_copies,
  no_wait_for_boxes,
  no_wait_for_room,
  early_release,
  release_to_own_block_only,
  too_few_bytes,
  too_many_bytes,
  consumer_starts_on_wrong_phase,
  consumer_keeps_its_phase,
  producer_starts_on_wrong_phase,
  no_proxy_fence,
  no_wait_for_stores,
  no_last_wait_for_stores,
  sums_read_in_flight,
  sums_not_taken_back,
  no_begin_products,
  too_many_registers,
  no_last_cluster_barrier
};

/// C = A B, with C row-major.
struct ProductShape {
  int m = 200, n = 200, k = 200;
  /// Whether k runs along the rows of A, and of B. Only `group_product` takes anything else.
  bool a_along_rows = true, b_along_rows = true;
  int stages = 3;
  // The rest are for `group_product`.
  int consumers = 2, tile_n = 128, tile_k = 64;
  int cluster = 1, clusters = 2;
  /// Whether A goes through registers, and whether C goes through a tensor map.
  bool holds_a = false, stores_boxes = false;
  Fault fault = Fault::none;
};

/// The lines of a kernel that a test names.
using MarkedLines = std::map<std::string, int>;

template <class T>
struct ProductJob : ProductShape {
  Plan& plan;
  Memory<T> c;
  In<T> a, b;
  MarkedLines& lines;

  /// Passes a value through, and gives its line a name.
  template <class V>
  V mark(const char* name, V value, Location where = Location::current()) const {
    lines[name] = where.line;
    return value;
  }
};

/// With `copy_async` in several stages, `load_matrices` and `multiply_16x8x16`.
template <class T>
void warp_product(const ProductJob<T>& job);

/// With blocks that loop over tiles, a producer of boxes, and warpgroups that multiply.
template <class T>
void group_product(const ProductJob<T>& job);

/// Small integers, whose sums are exact.
template <class T>
std::vector<T> small_numbers(int count, std::uint64_t seed) {
  std::vector<T> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i) values.emplace_back(float(random_bits(seed, i) % 7) - 3);
  return values;
}

}  // namespace hone::test
