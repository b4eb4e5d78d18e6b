#include "tuner/tuning/compile_ahead.hpp"

#include "tuner/search/search.hpp"

namespace hone::detail {

void compile_ahead(Job& job, const SearchSpace& space, const NamedStrategy& strategy) {
  // About what the compilers get done while a device is opened.
  constexpr int rounds = 4;
  // Under a time limit, a slow compile or a slow space must not hold up the first config.
  if (!strategy.exhaustive || job.device.kind == DeviceKind::cpu || job.options.seconds) return;
  const std::int64_t count = std::min<std::int64_t>(std::int64_t{rounds} * job.evaluator.capacity(),
                                                    job.options.budget.value_or(INT64_MAX));
  Search search(strategy, {space, job.options.seed, std::nullopt, {}});
  for (std::int64_t i = 0; i < count; ++i) {
    const auto point = search.propose();
    if (!point) break;
    if (auto plan = job.trace(*point).second)
      job.evaluator.submit(job.order(Task::compile, *point, std::move(*plan), false));
    job.poll(false);
  }
}

}  // namespace hone::detail
