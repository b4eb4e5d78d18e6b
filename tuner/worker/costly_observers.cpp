#include "tuner/worker/costly_observers.hpp"

#include <algorithm>

#include "runtime/devices/late_compile.hpp"
#include "runtime/observe/energy.hpp"
#include "runtime/observe/observers.hpp"

namespace hone::detail {

void CostlyObservers::observe(const Request& request, Executable* executable,
                              RawArguments arguments, const std::function<void()>& before_run,
                              Observed& observed) {
  const Stream& stream = timer_.stream();
  Context& context = stream.device().context();
  const auto attempt = [&](const std::vector<std::string>& names, const auto& open,
                           const auto& take) {
    if (names.empty()) return;
    try {
      // Loading a vendor's library may take longer than a run is allowed.
      late_compile_listener(true);
      open();
      late_compile_listener(false);
      if (executable == nullptr) return;
      for (const auto& [name, value] : take()) observed.metrics.set(name, value);
    } catch (const Error& error) {
      stream.synchronize();
      for (const std::string& name : names)
        observed.missing.push_back(
            {name, error.what(), dynamic_cast<const UsageError*>(&error) != nullptr});
    }
  };

  std::vector<std::string> energy, counted, named;
  for (const std::string& name : request.observers) {
    if (is_costly(name)) (name == energy_observer ? energy : counted).push_back(name);
    if (is_cupti_metric(name)) named.push_back(name);
  }
  attempt(
      energy,
      [&] {
        if (!sensors_) sensors_.emplace(context);
      },
      [&] {
        const double time_us = timer_.sample(*executable, arguments, 2, CacheState::warm).back();
        return energy_of(
            trace_energy(*sensors_, stream, *executable, arguments, time_us, before_run));
      });
  attempt(
      counted,
      [&] {
        if (counters_ && counted_ == counted) return;
        counters_.emplace(context, named != counted, named);
        counted_ = counted;
      },
      [&] {
        return counters_->measure(timer_, *executable, arguments, request.rules.cache, before_run);
      });
}

}  // namespace hone::detail
