#pragma once

#include <span>

#include "hone/tuner/search_space.hpp"

namespace hone::detail {

/// Maps a position in the unit cube to a valid point. Each parameter's values share its axis
/// equally.
class Snap {
 public:
  explicit Snap(SearchSpace space);

  /// The nearest valid point. Where there is none among the closest few hundred combinations, it is
  /// the nearest of a fixed sample. The same position always gives the same point.
  Point operator()(std::span<const double> position);
  /// The middle of a point's cell.
  [[nodiscard]] std::vector<double> position_of(const Point& point) const;

 private:
  [[nodiscard]] double distance(const Point& point, std::span<const double> position) const;

  SearchSpace space_;
  std::vector<Point> sample_;
};

}  // namespace hone::detail
