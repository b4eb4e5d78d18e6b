#pragma once

// How long products and reductions along rows take. It is rough, and goes by the rates of an H100.

#include <cmath>
#include <deque>

#include "dsl/tiles/schedule/space.hpp"

namespace hone::tiling {

/// Whether the launch has products, or reduces along a whole span and has no loop.
bool has_estimate(const Analysis& analysis);
/// Of such a launch, in cycles.
double estimated_time(const Situation& situation, const Geometry& geometry);
/// Of one without products.
double estimated_row_time(const Situation& situation, const Geometry& whole);

/// Work that goes on at the same time takes a little longer than its longest part.
inline double overlapped(double a, double b, double c) {
  return std::cbrt(a * a * a + b * b * b + c * c * c);
}

/// How much of an axis one block or cluster takes, or 0 if the axis is not dealt out to blocks.
int dealt_extent(const Geometry& geometry, int axis);

/// The estimates of many configs at many sizes. A whole axis keeps the extent of its first size.
class Estimator {
 public:
  /// One for each launch that has an estimate. They refer to the estimator.
  using Geometries = std::vector<Geometry>;

  /// `sizes` are by axis.
  Estimator(const std::shared_ptr<const Program>& program, const DeviceInfo& device,
            const std::vector<std::int64_t>& sizes);

  [[nodiscard]] bool is_empty() const { return situations_.empty(); }
  /// None if the device cannot run the config.
  [[nodiscard]] Geometries geometries_of(const Settings& config) const;
  void resize(std::span<const std::int64_t> sizes);
  /// At the latest sizes. Infinite for no geometries.
  [[nodiscard]] double time(const Geometries& geometries) const;

 private:
  std::deque<Situation> situations_;
};

}  // namespace hone::tiling
