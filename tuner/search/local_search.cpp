#include "tuner/search/heuristic.hpp"
#include "tuner/search/strategies.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t local_opening = 8;
constexpr int kick_steps = 3;

/// Moves to the first faster neighbour. At a local optimum it kicks the best point and climbs
/// again.
class IteratedLocalSearch final : public Heuristic {
 public:
  explicit IteratedLocalSearch(const SearchSetup& setup) : Heuristic(setup) {}

 private:
  std::optional<Point> choose() override {
    if (tried().size() < local_opening || ranking().empty()) return std::nullopt;
    if (current_) {
      const std::vector<Point> neighbours = fresh_neighbours(tried()[*current_]);
      if (!neighbours.empty()) return neighbours[random().below(neighbours.size())];
      current_.reset();
      climb_start_ = tried().size();
    }
    for (int attempt = 0; attempt < 64; ++attempt) {
      Point kicked = wander(tried()[ranking().front()], kick_steps + attempt / 8);
      if (!tried().contains(kicked)) return kicked;
    }
    return std::nullopt;
  }

  void learn(std::size_t trial) override {
    if (time(trial) == no_time) return;
    // A late result of the last climb would undo the kick, so it counts only as a new best.
    if (trial < climb_start_ && trial != ranking().front()) return;
    if (!current_ || time(trial) < time(*current_)) current_ = trial;
  }

  std::optional<std::size_t> current_;
  /// The first trial of the present climb.
  std::size_t climb_start_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_local_search(const SearchSetup& setup) {
  return std::make_unique<IteratedLocalSearch>(setup);
}

}  // namespace hone::detail
