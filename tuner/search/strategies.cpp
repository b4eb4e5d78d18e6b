#include "tuner/search/strategies.hpp"

#include "tuner/search/heuristic.hpp"

namespace hone {
namespace {

class RandomSearch final : public detail::Heuristic {
 public:
  explicit RandomSearch(const SearchSetup& setup) : Heuristic(setup) {}

 private:
  std::optional<Point> choose() override { return std::nullopt; }
};

std::unique_ptr<Strategy> make_random(const SearchSetup& setup) {
  return std::make_unique<RandomSearch>(setup);
}

std::unique_ptr<Strategy> make_auto(const SearchSetup& setup) {
  // Without a budget, a model would not stop much before this many trials anyway.
  constexpr std::size_t small_space = 128;
  // A budget may stand for a time limit that ends the run sooner, and then the order matters.
  constexpr std::size_t largest_swept = 1024;
  const std::size_t affordable =
      std::min(setup.expected_trials.value_or(small_space), largest_swept);
  return setup.space.list(affordable) ? detail::make_exhaustive(setup)
                                      : detail::make_model_search(setup);
}

std::vector<NamedStrategy> all_strategies() {
  std::vector<NamedStrategy> strategies = {
      {"auto", "exhaustive where the budget covers a small space, and otherwise model", make_auto},
      {"model", "a Gaussian process with expected improvement", detail::make_model_search},
      {"exhaustive", "every valid config", detail::make_exhaustive, true},
      {"random", "uniform draws without repeats", make_random},
      {"genetic",
       "a steady-state genetic algorithm",
       detail::make_genetic,
       false,
       {"population", "mutation"}},
      {"annealing", "simulated annealing", detail::make_annealing},
      {"ils", "iterated local search", detail::make_local_search},
  };
  for (NamedStrategy& strategy : detail::nlopt_strategies())
    strategies.push_back(std::move(strategy));
  return strategies;
}

}  // namespace

const std::vector<NamedStrategy>& built_in_strategies() {
  static const std::vector<NamedStrategy> strategies = all_strategies();
  return strategies;
}

}  // namespace hone
