#include "tuner/tuning/stored.hpp"

#include <algorithm>

#include "runtime/launch/staleness.hpp"
#include "tuner/tuning/entry.hpp"

namespace hone::detail {

Stored find_stored(const Job& job, Catalog& catalog, bool is_front) {
  Stored stored{.is_front = is_front};
  for (const auto& file : catalog.of_device(job.device)) {
    if (const TunedEntry* own = is_front ? nullptr : file->find(job.problem)) {
      stored.entry = *own;
    } else if (const TunedFront* front =
                   is_front ? file->find(job.problem, axes_of(job.options)) : nullptr) {
      for (const Axis& axis : axes_of(job.options))
        stored.has_own_directions &=
            std::ranges::find(front->axes, axis.metric, &Axis::metric)->maximize == axis.maximize;
      std::vector<TunedFront::Point> points = front->points;
      // It was tuned with its metrics in the other order.
      if (front->axes[0].metric != job.options.objective->name) std::ranges::reverse(points);
      for (const TunedFront::Point& point : points) {
        stored.others.push_back(front->entry_of(point));
        stored.measured.push_back(
            {point.tuned.config, point.tuned.time_us, point.tuned.spread_us, point.metrics});
      }
      stored.entry = stored.others.front();
      stored.others.erase(stored.others.begin());
    }
    if (stored.entry) break;
  }
  return stored;
}

bool is_current(const Job& job, const Target& target, const TunedEntry& entry) {
  const auto point = job.space.find(entry.best.config);
  const auto plan =
      point && job.space.broken(*point) == nullptr ? job.trace(*point).second : std::nullopt;
  return plan && staleness(job.workload, entry, entry.best, *plan, target).empty();
}

}  // namespace hone::detail
