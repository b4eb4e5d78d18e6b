#pragma once

// How the threads of a block hand values to each other. All of them make each call.

#include "dsl/tiles/lowering/arrangement.hpp"
#include "hone/hardware/synchronization.hpp"

namespace hone::tiling {

class Exchange {
 public:
  explicit Exchange(const Geometry& geometry);

  /// Waits for every thread but the producer's.
  void meet() const;
  /// A value's elements, in the order of `slots_of`, from one layout to another.
  Operands move(Operands values, SpanSet set, const Layout& from, const Layout& to);
  /// Combines each value with those of the threads that differ only along these spans. All get the
  /// very same result.
  Operands reduce(Operands values, Op op, SpanSet along, const Layout& layout);
  /// The same among the blocks of a cluster, for tiles with these spans that follow each other. The
  /// call is in no loop.
  Operands reduce_in_cluster(Operands values, Op op, SpanSet set, const Layout& layout);
  /// Whether there is shared memory for a move that the kernel can do without. If so, it is taken.
  bool claim_room(Type type, SpanSet set);

 private:
  detail::MemoryHandle array(Type type, std::int64_t count);
  void reduce_in_memory(Operands& values, Op op, int below, int size);

  const Geometry& geometry_;
  std::map<Type, detail::MemoryHandle> arrays_;
  std::map<Type, std::int64_t> claimed_;
  /// One for each reduction in a cluster, and how many of them are used.
  std::optional<hardware::Barriers> arrivals_;
  int cluster_reductions_ = 0;
};

}  // namespace hone::tiling
