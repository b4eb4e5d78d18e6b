#include <fmt/format.h>

#include <algorithm>

#include "hone/dsl/error.hpp"
#include "tuner/search/heuristic.hpp"
#include "tuner/search/strategies.hpp"

namespace hone::detail {
namespace {

double option_of(const SearchSetup& setup, const char* name, double usual, double least,
                 double most) {
  const Setting* given = setup.options.find(name);
  if (given == nullptr) return usual;
  const double value = std::get<double>(parse_setting(name, to_string(*given), 0.0));
  if (value >= least && value <= most) return value;
  throw UsageError(fmt::format("{} must be from {} to {}, not {}", name, least, most, value));
}

/// Steady state: the population is the fastest results so far, so no generation has to be waited
/// for.
class Genetic final : public Heuristic {
 public:
  explicit Genetic(const SearchSetup& setup)
      : Heuristic(setup),
        population_(static_cast<std::size_t>(option_of(setup, "population", 20, 2, 1e6))),
        mutation_chance_(option_of(setup, "mutation", 0.3, 0, 1)) {}

 private:
  std::optional<Point> choose() override {
    if (tried().size() < population_ || ranking().size() < 2) return std::nullopt;
    for (int attempt = 0; attempt < 64; ++attempt) {
      Point child = parent();
      const Point other = parent();
      for (std::size_t i = 0; i < child.size(); ++i) {
        if (random().below(2) == 0) child[i] = other[i];
      }
      if (!space().valid(child)) continue;
      // A population that keeps breeding repeats has converged, and needs larger mutations.
      if (tried().contains(child) || random().uniform() < mutation_chance_) {
        child = wander(child, 1 + attempt / 8);
      }
      if (!tried().contains(child)) return child;
    }
    return std::nullopt;
  }

  /// The winner of a tournament of three.
  Point parent() {
    const std::size_t size = std::min(population_, ranking().size());
    const std::size_t rank =
        std::min({random().below(size), random().below(size), random().below(size)});
    return tried()[ranking()[rank]];
  }

  std::size_t population_;
  double mutation_chance_;
};

}  // namespace

std::unique_ptr<Strategy> make_genetic(const SearchSetup& setup) {
  return std::make_unique<Genetic>(setup);
}

}  // namespace hone::detail
