#pragma once

#include "runtime/observe/counters.hpp"
#include "runtime/observe/nvml.hpp"
#include "tuner/protocol/protocol.hpp"

namespace hone::detail {

/// The worker's energy and counters, each opened when it is first asked for.
class CostlyObservers {
 public:
  explicit CostlyObservers(Timer& timer) : timer_(timer) {}

  /// Adds what the request's observers see of the plan, which may be null. One that fails while the
  /// context stays sound is noted as missing.
  void observe(const Request& request, Executable* executable, RawArguments arguments,
               const std::function<void()>& before_run, Observed& observed);

 private:
  Timer& timer_;
  std::optional<Sensors> sensors_;
  std::optional<CounterMeter> counters_;
  /// The observers that `counters_` stands for.
  std::vector<std::string> counted_;
};

}  // namespace hone::detail
