#pragma once

// Hands carries from each block to the next within one launch.
//
// A block draws a ticket when it starts, and waits only for blocks with lower tickets. Those are
// running already, and send before they wait. The carries go round in a ring, so the first tile is
// worked on twice: ticket 0 only sends its carries, and one more ticket at the end finishes it.

#include "workloads/prp/carry.hpp"

namespace hone::mersenne {

/// Whether the device can run a Relay, whose boxes may be 64 bits wide.
inline bool can_relay(const DeviceInfo& device) {
  return device.features().blocks_can_wait && device.has_64_bit_atomics;
}

class Relay {
 public:
  Relay(Plan& plan, const Geometry& geometry, int height);

  /// From 0 to the number of tiles, and the same in all threads of the block.
  [[nodiscard]] Index draw_ticket() const;

  /// A box holds one carry, and is 0 while it is empty.
  void send(const Index& box, const Real& carry) const;
  /// Waits for `count` boxes, `step` apart, and empties them.
  [[nodiscard]] Values<double> receive(const Index& box, int step, int count) const;

  /// Keeps the last ticket from overwriting the first tile before ticket 0 has read it. Call it
  /// after the barrier that follows the loads, and before the one that precedes the stores.
  void guard_first_tile(const Index& ticket) const;

  /// Launches a kernel that empties everything, whatever a fault has left.
  void reset(Plan& plan) const;

 private:
  int tiles_;
  std::int64_t boxes_;
  /// The next ticket, and whether ticket 0 has read its tile.
  InOut<std::int32_t> state_;
  std::variant<InOut<std::uint32_t>, InOut<std::uint64_t>> mail_;
};

}  // namespace hone::mersenne
