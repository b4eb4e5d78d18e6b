#pragma once

// The observer `counters`: what the hardware counts while a plan runs.

#include "runtime/measure/timer.hpp"

namespace hone::detail {

struct CounterName {
  const char *metric, *in_cupti;
  /// The metric's units in one of CUPTI's.
  double scale = 1;
};

/// A metric that has several rows is their sum.
std::span<const CounterName> counter_names();

/// The metrics of some kernels as one. A count is their sum, and anything else their mean, weighted
/// by their times. Each row has a value for each name, and the first is the time.
Settings combined_counters(const std::vector<std::string>& names,
                           const std::vector<std::vector<double>>& kernels);

class CounterMeter {
 public:
  /// For hone's own metrics if `standard`, and for those that CUPTI names so. Throws DeviceError
  /// where counters cannot be read, and UsageError for a name that the device lacks.
  CounterMeter(Context& context, bool standard, std::vector<std::string> named);

  /// Of one run of the main stage, with the cache as in a timed run.
  Settings measure(Timer& timer, Executable& executable, RawArguments arguments, CacheState cache,
                   const std::function<void()>& before_run);

 private:
  bool standard_;
  std::vector<std::string> named_;
  std::unique_ptr<CounterReader> reader_;
};

}  // namespace hone::detail
