#include "tuner/tuning/search_size.hpp"

#include <utility>

#include "tuner/search/listing.hpp"

namespace hone::detail {

std::optional<std::int64_t> total_trials(const Job& job, const SearchSpace& space,
                                         const NamedStrategy& strategy) {
  const auto& budget = job.options.budget;
  if (!budget && !strategy.exhaustive) return std::nullopt;
  const std::int64_t most = budget.value_or(INT64_MAX);
  const auto count = count_up_to(space.description(), most);
  return count && std::cmp_less(*count, most) ? static_cast<std::int64_t>(*count) : budget;
}

Pace pace_of(const Job& job, const NamedStrategy& strategy, std::optional<std::int64_t> total) {
  const Capacity capacity{job.evaluator.capacity(), job.evaluator.devices()};
  return Pace({job.options.seconds, total, capacity,
               most_in_flight(capacity, strategy.exhaustive, total), strategy.exhaustive});
}

TrialSeconds seconds_of(const Trial& trial) {
  return {trial.effort.compile_seconds, trial.effort.verify_seconds + trial.effort.measure_seconds};
}

void explain_early_end(const Job& job, const SearchSpace& space, const NamedStrategy& strategy,
                       std::size_t tried) {
  const DynamicSpace& description = space.description();
  const double walkable = strategy.exhaustive ? counting_steps : 1 << 24;
  if (count_up_to(description, tried + 1) ||
      estimated_steps(description, whole_route(description)) <= walkable)
    return;
  job.warn(
      "the search ends, since no untried config was found. Valid ones are too rare in this space "
      "to tell whether any are left");
}

}  // namespace hone::detail
