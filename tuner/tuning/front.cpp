#include "tuner/tuning/front.hpp"

#include <algorithm>
#include <numeric>

#include "tuner/tuning/metrics.hpp"

namespace hone::detail {

Costs costs_of(const Job& job, const Trial& trial) {
  const double first = *job.cost(trial);
  const auto& pareto = job.options.pareto;
  return {first, pareto.empty() ? first : *cost_by(pareto[1], job.options, trial)};
}

std::vector<std::size_t> unbeaten(std::span<const Costs> costs) {
  std::vector<std::size_t> order(costs.size()), kept;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return costs[i]; });
  for (const std::size_t i : order) {
    if (kept.empty() || costs[i][1] < costs[kept.back()][1]) kept.push_back(i);
  }
  return kept;
}

std::vector<const Trial*> front_of(const Job& job, const std::vector<Trial>& trials,
                                   std::size_t most,
                                   const std::function<bool(const Trial&)>& admits) {
  std::vector<const Trial*> valued;
  std::vector<Costs> costs;
  for (const Trial& trial : trials) {
    const auto has_its = [&](const Objective& objective) { return has_value(objective, trial); };
    if (!std::ranges::all_of(job.options.pareto, has_its) || !admits(trial)) continue;
    valued.push_back(&trial);
    costs.push_back(costs_of(job, trial));
  }
  const std::vector<std::size_t> all = unbeaten(costs);
  const std::size_t count = std::min(all.size(), most);
  std::vector<const Trial*> front(count);
  for (std::size_t i = 0; i < count; ++i)
    front[i] = valued[all[i * (all.size() - 1) / std::max<std::size_t>(count - 1, 1)]];
  return front;
}

}  // namespace hone::detail
