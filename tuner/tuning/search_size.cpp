#include "tuner/tuning/search_size.hpp"

#include <algorithm>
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

std::int64_t most_in_flight(const Job& job, const NamedStrategy& strategy,
                            std::optional<std::int64_t> total) {
  // A strategy learns little from a budget that is all in flight at once.
  constexpr std::int64_t least_rounds = 8, in_flight_without_budget = 16;
  const std::int64_t capacity = job.evaluator.capacity();
  const std::int64_t window = strategy.exhaustive ? 2 * capacity
                              : total
                                  ? std::clamp<std::int64_t>(*total / least_rounds, 2, capacity + 1)
                                  : std::min(capacity + 1, in_flight_without_budget);
  // However little it learns, no device should stand still.
  return std::max(window, std::min(capacity, 2 * std::int64_t{job.evaluator.devices()}));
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
