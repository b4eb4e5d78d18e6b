#pragma once

// How the warps of a block take different roles, and how the blocks of a cluster work together. A
// warp is 32 consecutive threads, and a warpgroup 128.

#include "hone/hardware/shared.hpp"

namespace hone::detail {

Operand load_remote(Place place, Type type, const Index& rank);
void store_remote(Place place, Operand value, const Index& rank);
void send_remote(Place place, Operand value, const Index& rank, Place barrier);

template <class T>
concept Remote = Number<T> && Storable<T> && sizeof(T) >= 4;

}  // namespace hone::detail

namespace hone::hardware {

// These three need `async_copies`. Whole warps call them, and they order memory as `barrier` does.

void warp_barrier(Location where = Location::current());
/// Waits until `threads` threads, a multiple of 32, have come to the barrier with that number,
/// which is from 1 to 15.
void named_barrier(Index number, int threads);
/// Counts as having come to it, and does not wait.
void named_arrive(Index number, int threads);

// These two need `warpgroup_products`. A whole warpgroup calls them, at the start of its role's
// branch, in a kernel with `min_blocks` set. The count is a multiple of 8 from 24 to 256.

/// Leaves each thread this many registers.
void release_registers(int count, Location where = Location::current());
/// Waits until other warpgroups have released enough for each thread to have this many.
void claim_registers(int count, Location where = Location::current());

/// One of some Barriers.
class Barrier {
 public:
  explicit Barrier(detail::Place place) : place_(place) {}

  /// Counts one arrival. The thread's earlier accesses come before those of a thread that has
  /// waited for this phase.
  void arrive() const;
  /// The same at this barrier's twin in the block of the cluster with that rank. It orders accesses
  /// of shared memory alone.
  void arrive_at(Index rank) const;
  /// Makes the phase wait for that many more bytes from tensor maps, and arrives.
  void arrive_and_expect(Index bytes) const;
  /// Waits for the end of the phase with that parity. The first phase has 0, and a wait for 1 ahead
  /// of its end returns at once.
  void wait(Value<std::int32_t> parity) const;

  [[nodiscard]] detail::Place place() const { return place_; }

 private:
  detail::Place place_;
};

/// Barriers in shared memory, each of which goes through phases. A phase ends once it has had
/// `arrivals` arrivals and all the bytes that it expects. They need `tensor_copies`.
class Barriers {
 public:
  /// Every thread of the block makes the call. A `barrier()` must come before their first use, or a
  /// `cluster_barrier()` if another block uses them.
  Barriers(std::string_view name, int count, int arrivals, Location where = Location::current());

  Barrier operator[](detail::Subscript index) const { return Barrier({memory_, index.operand()}); }

 private:
  detail::MemoryHandle memory_;
};

// A launch gets clusters through KernelOptions::cluster. A block must not end while another may
// still reach its shared memory, so such a kernel ends with a `cluster_barrier()`.

/// The block's position in its cluster.
Index cluster_rank(Location where = Location::current());
/// As `barrier()`, for every thread of the cluster. It needs `clusters`, as the rest do.
void cluster_barrier(Location where = Location::current());
/// Waits until every thread of the cluster has come here, and lets all use the Barriers that have
/// been made. It orders no other memory, and so is much quicker than `cluster_barrier`.
void cluster_start(Location where = Location::current());

/// The element of a shared array in the block with that rank.
template <detail::Remote T>
Value<T> load_from(Index rank, Address<T> element) {
  return Value<T>(detail::load_remote(element, type_of<T>, rank));
}

template <detail::Remote T>
void store_to(Index rank, Address<T> element, detail::ValueOf<T> value) {
  detail::store_remote(element, value.operand(), rank);
}

/// Starts to write the element in the block with that rank, and pays its bytes to the barrier's
/// twin there, as a tensor map does. It orders no other memory. That block must wait for it.
template <detail::Remote T>
void send_to(Index rank, Address<T> element, detail::ValueOf<T> value, Barrier barrier) {
  detail::send_remote(element, value.operand(), rank, barrier.place());
}

}  // namespace hone::hardware
