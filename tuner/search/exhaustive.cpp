#include "tuner/search/draw.hpp"
#include "tuner/search/point_table.hpp"
#include "tuner/search/strategies.hpp"
#include "tuner/search/walk.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t most_shuffled = 1'000'000;

/// Shuffled, so that a run that is cut short is a fair sample and drift favours no region.
class Exhaustive final : public Strategy {
 public:
  explicit Exhaustive(const SearchSetup& setup) : space_(setup.space) {
    if (auto points = space_.list(most_shuffled)) {
      Random random(setup.seed);
      shuffled_ = std::move(*points);
      shuffle(shuffled_, random);
    } else {
      route_ = whole_route(space_.description());
      walk_.emplace(space_.description(), route_);
    }
    const Point first = space_.description().default_point();
    if (space_.valid(first)) shuffled_.push_back(first);
  }

  std::optional<Point> ask() override {
    while (!shuffled_.empty()) {
      Point point = std::move(shuffled_.back());
      shuffled_.pop_back();
      if (seen_.insert(point).second) return point;
    }
    while (walk_ && walk_->next()) {
      if (seen_.insert(walk_->point()).second) return walk_->point();
    }
    return std::nullopt;
  }

  void tell(const Point& point, std::optional<double> /*time*/) override {
    if (space_.valid(point)) seen_.insert(point);
  }

 private:
  SearchSpace space_;
  std::vector<Point> shuffled_;
  Route route_;
  std::optional<Walk> walk_;
  PointTable seen_;
};

}  // namespace

std::unique_ptr<Strategy> make_exhaustive(const SearchSetup& setup) {
  return std::make_unique<Exhaustive>(setup);
}

}  // namespace hone::detail
