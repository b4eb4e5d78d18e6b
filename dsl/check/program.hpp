#pragma once

// What the interpreter works out once for a kernel: where its values live, and what it is handed.

#include "dsl/ir/usage.hpp"
#include "hone/detail/plan_data.hpp"

namespace hone::checker {

using detail::Body;
using detail::Id;
using detail::Ir;
using detail::Lane;
using detail::Node;
using detail::Op;
using detail::Register;
using detail::Word;

/// In increasing order.
using Lanes = std::vector<Lane>;

/// The mask of a register that has a word for each thread of the block.
inline constexpr Lane every_lane = 0xFFFF;

inline void copy_lanes(Register to, Register from, std::span<const Lane> lanes) {
  for (const Lane t : lanes) to[t] = from[t];
}

class Program {
 public:
  explicit Program(const Ir& kernel);

  /// Where the node's value is among `words()` words. A vector's elements are `lanes` apart.
  [[nodiscard]] Register locate(Id id, Word* words) const {
    return {words + places_[id].offset, places_[id].mask};
  }
  [[nodiscard]] std::int64_t words() const { return words_; }

  const Ir& ir;
  const detail::Usage usage;
  const int threads;
  /// Whether it has clusters or an operation of hone/detail/hardware.def. Its warps then run apart,
  /// each with words of its own.
  const bool by_warps;
  /// The threads that run in lockstep.
  const int lanes;
  /// How far apart the numbers of two blocks' threads are in a cluster.
  const int block_span;
  /// The constants and arguments that are used.
  std::vector<Id> floating;
  /// The regions that a launch's buffers stand for, and the arguments that its numbers do, in its
  /// order. Launches with one source share one IR, whose own slots and bits are the first one's.
  std::vector<int> buffers, numbers;

 private:
  struct Place {
    std::int64_t offset = -1;
    Lane mask = 0;
  };

  void assign_registers();

  std::vector<Place> places_;
  std::int64_t words_ = 0;
};

}  // namespace hone::checker
