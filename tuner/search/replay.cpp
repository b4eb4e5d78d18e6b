#include "tuner/search/replay.hpp"

#include <algorithm>
#include <deque>

#include "hone/dsl/error.hpp"
#include "tuner/search/search.hpp"

namespace hone::detail {

Replay replay(const Recording& recording, const NamedStrategy& strategy,
              std::optional<std::size_t> budget, std::uint64_t seed,
              const std::vector<Prior>& priors, std::size_t in_flight) {
  if (in_flight == 0) throw UsageError("a replay needs at least 1 trial in flight");
  Search search(strategy, {recording.space(), seed, budget, priors});
  const std::size_t limit = std::min(budget.value_or(SIZE_MAX), recording.space().count());
  Replay run;
  std::deque<Point> waiting;
  while (true) {
    while (waiting.size() < in_flight && run.configs.size() < limit) {
      std::optional<Point> point = search.propose();
      if (!point) break;
      run.configs.push_back(recording.space().description().config(*point));
      waiting.push_back(std::move(*point));
    }
    if (waiting.empty()) return run;
    const std::optional<double> time = recording.time(waiting.front());
    search.report(waiting.front(), time);
    waiting.pop_front();
    if (time) {
      run.fraction_of_optimum = std::max(run.fraction_of_optimum, recording.best_time() / *time);
    }
    run.progress.push_back(run.fraction_of_optimum);
  }
}

}  // namespace hone::detail
