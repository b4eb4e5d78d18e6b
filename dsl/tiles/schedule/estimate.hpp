#pragma once

// How long products take. It is rough, and goes by the rates of an H100.

#include <deque>

#include "dsl/tiles/schedule/space.hpp"

namespace hone::tiling {

/// Of a launch with products, in cycles.
double estimated_time(const Situation& situation, const Geometry& geometry);

/// How much of an axis one block or cluster takes, or 0 if the axis is not dealt out to blocks.
int dealt_extent(const Geometry& geometry, int axis);

/// The estimates of many configs at many sizes. A whole axis keeps the extent of its first size.
class Estimator {
 public:
  /// One for each launch that has products. They refer to the estimator.
  using Geometries = std::vector<Geometry>;

  /// `sizes` are by axis.
  Estimator(const std::shared_ptr<const Program>& program, const DeviceInfo& device,
            const std::vector<std::int64_t>& sizes);

  [[nodiscard]] bool has_products() const { return !situations_.empty(); }
  /// Only if it has products.
  [[nodiscard]] bool goes_by_sizes() const { return situations_.front().program->goes_by_sizes; }
  [[nodiscard]] bool holds_whole(int axis) const;
  /// None if the device cannot run the config.
  [[nodiscard]] Geometries geometries_of(const Settings& config) const;
  void resize(std::span<const std::int64_t> sizes);
  /// At the latest sizes. Infinite for no geometries.
  [[nodiscard]] double time(const Geometries& geometries) const;

 private:
  std::deque<Situation> situations_;
};

}  // namespace hone::tiling
