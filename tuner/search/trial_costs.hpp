#pragma once

#include "tuner/search/gaussian_process.hpp"
#include "tuner/search/point_table.hpp"

namespace hone::detail {

/// The seconds that trials took, and from those the seconds that others will take.
class TrialCosts {
 public:
  /// Ignores a second cost of a point, and one that is not positive and finite.
  void add(PointView point, double seconds);
  /// For each of the model's candidates, how many would fit in the time of a typical trial. Empty
  /// if no cost is known. `observed` holds the model's observations, as numbers in `tried`.
  std::vector<float> rates(GaussianProcess& model, const PointTable& tried,
                           const std::vector<std::size_t>& observed) const;

 private:
  PointTable points_;
  std::vector<double> seconds_;
  double total_ = 0;
};

}  // namespace hone::detail
