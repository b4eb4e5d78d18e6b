#pragma once

// Tuning ranges on one model of device, from the checks before each to the saved selector.

#include "hone/tuner/ranges.hpp"
#include "runtime/store/json.hpp"
#include "tuner/ranges/samples.hpp"
#include "tuner/tuning/tuning.hpp"

namespace hone::detail {

struct RangeTask {
  Workload workload;
  /// It need not be whole.
  SizeRange range;
  /// As samples without times. If there are any, no other problem is searched.
  std::vector<Sample> recorded{};
};

RangeResult tune_task(const RangeTask& task, const TuneOptions& options, const TuningSetup& setup);

/// One for each kind of problem. Those with no size above 0 are left out.
std::vector<RangeTask> tasks_of(const Workload& workload,
                                const std::vector<WeightedProblem>& problems, int max_configs,
                                const DeviceInfo& device);

/// Calls `tune` with each task, the heaviest first, and options that hold its share of what is left
/// of the budget and the time. It ends early if those do, or if the caller asks to stop. `tune`
/// returns the trials that it has spent.
void share_among(std::vector<RangeTask> tasks, const TuneOptions& options,
                 const std::function<std::int64_t(const RangeTask&, const TuneOptions&)>& tune);

Json to_json(const RangeResult& result);

}  // namespace hone::detail
