#pragma once

#include <atomic>
#include <mutex>

#include "tuner/search/listing.hpp"
#include "tuner/search/point_table.hpp"

namespace hone::detail {

/// Draws valid choices along one route, with bounded work however rare they are. What it draws
/// depends on the random numbers alone. Safe to use from several threads.
class RouteSampler {
 public:
  /// Draws the route's parameters into the point. Every call must be for the same route.
  void draw(const DynamicSpace& space, const Route& route, const Point& known_valid, Random& random,
            Point& point);

 private:
  /// Finds out how to draw where rejection fails.
  void survey(const DynamicSpace& space, const Route& route, const Point& known_valid);

  enum class Density : std::uint8_t { unknown, dense, sparse };

  std::atomic<Density> density_ = Density::unknown;
  std::mutex mutex_;
  std::atomic<bool> is_surveyed_ = false;
  /// Every valid choice, if they are few and quick to find.
  std::optional<Listing> all_;
  bool backtracks_well_ = false;
  /// Without `all_`, the valid choices that are known.
  PointTable known_;
};

}  // namespace hone::detail
