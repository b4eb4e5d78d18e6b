#include <numeric>

#include "tuner/search/draw.hpp"
#include "tuner/search/listing.hpp"
#include "tuner/search/point_table.hpp"
#include "tuner/search/strategies.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t most_shuffled = 1'000'000;

/// Shuffled, so that a run that is cut short is a fair sample and drift favours no region.
class Exhaustive final : public Strategy {
 public:
  explicit Exhaustive(const SearchSetup& setup)
      : space_(setup.space), random_(setup.seed), listing_(Listing::of(space_, most_shuffled)) {
    if (listing_) {
      shuffled_.resize(listing_->size());
      std::iota(shuffled_.begin(), shuffled_.end(), 0);
      shuffle(shuffled_, random_);
    } else {
      route_ = whole_route(space_.description());
      walk_.emplace(space_.description(), route_);
    }
  }

  std::optional<Point> ask() override {
    Point point = space_.description().default_point();
    if (!std::exchange(has_begun_, true) && space_.valid(point) && is_new(point)) return point;
    while (!shuffled_.empty()) {
      listing_->write(shuffled_.back(), point);
      shuffled_.pop_back();
      if (is_new(point)) return point;
    }
    return walk_on();
  }

  void tell(const Point& point, std::optional<double> /*time*/) override {
    if (space_.valid(point)) seen_.insert(point);
  }

 private:
  bool is_new(const Point& point) { return seen_.insert(point).second; }

  /// Draws get it over the stretches in which nothing is valid. It gives up where they find nothing
  /// either, and the walk has no hope of ending.
  std::optional<Point> walk_on() {
    for (int stretch = 1; walk_; ++stretch) {
      for (int attempt = 0; is_barren_ && attempt < 256; ++attempt) {
        if (Point point = space_.sample(random_); is_new(point)) return point;
      }
      is_barren_ = false;
      for (walk_->allow(1 << 20); walk_->next();) {
        if (is_new(walk_->point())) return walk_->point();
      }
      is_barren_ = walk_->gave_up();
      if (!is_barren_ ||
          (stretch == 8 && estimated_steps(space_.description(), route_) > counting_steps))
        walk_.reset();
    }
    return std::nullopt;
  }

  SearchSpace space_;
  Random random_;
  std::optional<Listing> listing_;
  /// The numbers of the listing's points that are still to come.
  std::vector<std::uint32_t> shuffled_;
  bool has_begun_ = false, is_barren_ = false;
  Route route_;
  std::optional<Walk> walk_;
  PointTable seen_;
};

}  // namespace

std::unique_ptr<Strategy> make_exhaustive(const SearchSetup& setup) {
  return std::make_unique<Exhaustive>(setup);
}

}  // namespace hone::detail
