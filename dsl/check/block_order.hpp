#pragma once

#include <numeric>

#include "hone/dsl/workload.hpp"

namespace hone::checker {

/// The order in which the clusters of a launch run. A block that is in none counts as one.
class BlockOrder {
 public:
  /// That of the launch.
  explicit BlockOrder(std::int64_t count) : count_(count) {}
  /// One that follows from the seed, and does not start with the first of several.
  BlockOrder(std::int64_t count, std::uint64_t seed) : count_(count) {
    if (count == 1) return;
    const std::int64_t choices = std::min<std::int64_t>(count - 1, 1 << 30);
    start_ = 1 + static_cast<std::int64_t>(random_bits(seed, 0) % choices);
    step_ = 1 + static_cast<std::int64_t>(random_bits(seed, 1) % choices);
    while (std::gcd(step_, count) != 1) ++step_;
  }

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::int64_t at(std::int64_t turn) const {
    return (start_ + turn * step_) % count_;
  }

 private:
  std::int64_t count_, start_ = 0, step_ = 1;
};

}  // namespace hone::checker
