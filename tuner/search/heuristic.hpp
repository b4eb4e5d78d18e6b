#pragma once

#include <limits>

#include "hone/tuner/strategy.hpp"
#include "tuner/search/point_table.hpp"

namespace hone::detail {

/// What the built-in strategies share: a record of the trials, a supply of untried points, and the
/// rule that ends a search with no budget. Trials are numbered in the order that they began.
class Heuristic : public Strategy {
 public:
  std::optional<Point> ask() final;
  void tell(const Point& point, std::optional<double> time) final;

 protected:
  /// The time of a trial that failed or is in flight, so that it compares as the slowest.
  static constexpr double no_time = std::numeric_limits<double>::infinity();

  explicit Heuristic(const SearchSetup& setup);

  /// A valid, untried point. With nothing, a random one is taken.
  virtual std::optional<Point> choose() = 0;
  /// Called once for each trial, when its result is in.
  virtual void learn(std::size_t /*trial*/) {}

  [[nodiscard]] const SearchSpace& space() const { return space_; }
  [[nodiscard]] std::optional<std::size_t> budget() const { return budget_; }
  [[nodiscard]] Random& random() { return random_; }
  [[nodiscard]] const PointTable& tried() const { return tried_; }
  [[nodiscard]] bool finished(std::size_t trial) const { return finished_[trial]; }
  [[nodiscard]] double time(std::size_t trial) const { return times_[trial]; }
  [[nodiscard]] std::size_t results() const { return results_; }
  /// The trials that gave a time, fastest first.
  [[nodiscard]] const std::vector<std::size_t>& ranking() const { return ranking_; }
  /// The untried neighbours of a point.
  [[nodiscard]] std::vector<Point> fresh_neighbours(const Point& point) const;
  /// A valid point near `point`, reached in that many random steps.
  Point wander(Point point, int steps);

 private:
  std::size_t begin_trial(const Point& point);
  std::optional<Point> random_untried();
  [[nodiscard]] bool stalled() const;

  SearchSpace space_;
  std::optional<std::size_t> budget_;
  Random random_;
  PointTable tried_;
  std::vector<double> times_;
  std::vector<bool> finished_;
  std::vector<std::size_t> ranking_;
  std::size_t results_ = 0;
  /// The last clear gain: its time, and how many results there were by then.
  double gain_time_ = no_time;
  std::size_t gain_results_ = 0;
  /// The space in random order, listed once sampling finds only tried points.
  std::optional<std::vector<Point>> leftovers_;
  bool listable_ = true;
  /// Set once a long search has found no untried point in a space that cannot be listed.
  bool is_spent_ = false;
};

}  // namespace hone::detail
