#include <algorithm>

#include "tuner/search/heuristic.hpp"
#include "tuner/search/strategies.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t population = 20;
constexpr double mutation_chance = 0.3;

/// Steady state: the population is the fastest results so far, so no generation has to be waited
/// for.
class Genetic final : public Heuristic {
 public:
  explicit Genetic(const SearchSetup& setup) : Heuristic(setup) {}

 private:
  std::optional<Point> choose() override {
    if (tried().size() < population || ranking().size() < 2) return std::nullopt;
    for (int attempt = 0; attempt < 64; ++attempt) {
      Point child = parent();
      const Point other = parent();
      for (std::size_t i = 0; i < child.size(); ++i) {
        if (random().below(2) == 0) child[i] = other[i];
      }
      if (!space().valid(child)) continue;
      // A population that keeps breeding repeats has converged, and needs larger mutations.
      if (tried().contains(child) || random().uniform() < mutation_chance) {
        child = wander(child, 1 + attempt / 8);
      }
      if (!tried().contains(child)) return child;
    }
    return std::nullopt;
  }

  /// The winner of a tournament of three.
  Point parent() {
    const std::size_t size = std::min(population, ranking().size());
    const std::size_t rank =
        std::min({random().below(size), random().below(size), random().below(size)});
    return tried()[ranking()[rank]];
  }
};

}  // namespace

std::unique_ptr<Strategy> make_genetic(const SearchSetup& setup) {
  return std::make_unique<Genetic>(setup);
}

}  // namespace hone::detail
