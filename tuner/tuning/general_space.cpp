#include "tuner/tuning/general_space.hpp"

#include <algorithm>

#include "tuner/search/watch.hpp"
#include "tuner/tuning/slice.hpp"

namespace hone::detail {

std::optional<GeneralSpace> GeneralSpace::of(const Job& job, const SearchSpace& space) {
  const Point origin = job.space.default_point();
  if (!job.trace(origin).first.general) return std::nullopt;

  DynamicSpace narrowed = space.description();
  const std::size_t constraints = narrowed.constraints.size();
  Marks special(origin.size());
  for (std::size_t i = 0; i < origin.size(); ++i) {
    Point point = origin;
    for (point[i] = 0; point[i] < job.space.parameters[i].values.size(); ++point[i]) {
      Watch::heed();
      const bool traceable = point != origin && job.space.broken(point) == nullptr;
      const auto plan = traceable ? job.trace(point).second : std::nullopt;
      special[i].push_back(plan && !plan->general());
    }
    if (std::ranges::count(special[i], true) == 0) continue;
    narrowed.constraints.push_back(
        {"general",
         {i},
         [i, marks = special[i]](std::span<const std::uint32_t> p) { return !marks[p[i]]; },
         false});
  }
  if (narrowed.constraints.size() == constraints) return std::nullopt;
  // The caller's slice may hold no general config.
  const auto general = unless_empty(std::move(narrowed));
  return general ? std::optional(GeneralSpace(*general, std::move(special))) : std::nullopt;
}

Prior GeneralSpace::prior_from(const std::vector<Trial>& trials) const {
  const DynamicSpace& description = space_.description();
  std::map<Point, double> best;
  for (const Trial& trial : trials) {
    if (trial.status != Status::ok) continue;
    Point point = *description.find(trial.config);
    for (std::size_t i = 0; i < point.size(); ++i) {
      if (special_[i][point[i]]) point[i] = description.parameters[i].default_index;
    }
    double& time = best.try_emplace(point, trial.timing.median_us).first->second;
    time = std::min(time, trial.timing.median_us);
  }
  Prior prior;
  for (const auto& [point, time] : best) prior.results.push_back({description.config(point), time});
  return prior;
}

}  // namespace hone::detail
