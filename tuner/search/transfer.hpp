#pragma once

#include <memory>
#include <vector>

#include "hone/tuner/strategy.hpp"
#include "tuner/search/point_table.hpp"

namespace hone::detail {

/// What the priors say about the searched space. Their configs are matched by parameter name, with
/// the nearest value standing in for one that the space lacks.
class Transfer {
 public:
  Transfer(const SearchSpace& space, const std::vector<Prior>& priors);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  /// Valid points that did well: each prior's best, then each one's second best, and so on.
  [[nodiscard]] const std::vector<Point>& favourites() const { return favourites_; }
  /// How many of the first favourites are some prior's best.
  [[nodiscard]] std::size_t winners() const { return winners_; }
  /// How many priors hold enough results to score any point. The earliest few are used.
  [[nodiscard]] std::size_t guides() const { return guides_.size(); }
  /// For each point, each guide's score: higher is faster, with about unit variance.
  std::vector<float> scores(const std::vector<Point>& points);

 private:
  class Guide;
  std::vector<std::unique_ptr<Guide>> guides_;
  std::vector<Point> favourites_;
  std::size_t winners_ = 0;
};

}  // namespace hone::detail
