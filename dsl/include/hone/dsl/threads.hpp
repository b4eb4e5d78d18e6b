#pragma once

// Where a thread is, and how threads wait for each other.

#include "hone/dsl/memory.hpp"

namespace hone {

/// The thread's position in its block, in dimension 0, 1 or 2.
inline Index thread_id(int dimension = 0, Location where = Location::current()) {
  return Index(detail::record_leaf(detail::Op::thread_id, dimension, where));
}

/// The block's position in the grid.
inline Index block_id(int dimension = 0, Location where = Location::current()) {
  return Index(detail::record_leaf(detail::Op::block_id, dimension, where));
}

/// The number of blocks in the grid.
inline Index block_count(int dimension = 0, Location where = Location::current()) {
  return Index(detail::record_leaf(detail::Op::block_count, dimension, where));
}

/// The thread's position in the whole grid.
Index global_id(int dimension = 0, Location where = Location::current());

/// The thread's position in its block with all dimensions flattened, dimension 0 fastest.
Index thread_rank(Location where = Location::current());

/// Waits for every thread of the block, and makes their writes visible to each other.
inline void barrier(Location where = Location::current()) {
  detail::record_statement(detail::Op::barrier, where);
}

/// Orders the thread's accesses to global memory before and after it, as all blocks see them. On
/// a device without `features().device_fence`, the kernel is refused with a DeviceError.
inline void fence(Location where = Location::current()) {
  detail::record_statement(detail::Op::fence, where);
}

/// Counts the block in at `counter`, and is true in the last of `blocks` blocks to arrive. That
/// block sees what the others wrote before they arrived if it loads with Cache::l2. No block waits.
/// Every thread of the block must call it. The counter comes from `Plan::counters`, and is left at
/// zero for the next launch. It needs `features().device_fence`, as `fence` does.
Value<bool> last_block(const Element<std::uint32_t>& counter, Index blocks);

}  // namespace hone
