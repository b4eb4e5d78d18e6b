#include "runtime/observe/energy.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <numeric>
#include <thread>

#include "hone/dsl/error.hpp"
#include "support/clock.hpp"

namespace hone::detail {
namespace {

/// The GPU's control of its power, and the counter itself, lag behind a change of load.
constexpr double settling_seconds = 0.5;
constexpr double counted_seconds = 1.2;
constexpr double least_counted_runs = 3;
/// Two batches are queued at a time, so that the device never waits for the host.
constexpr double batch_us = 4000;

double mean_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / double(values.size());
}

/// Of the line that fits best. Single steps are uneven, so the two ends alone would say less.
double slope_of(const std::vector<double>& across, const std::vector<double>& up) {
  const double middle = mean_of(across), level = mean_of(up);
  double rise = 0, run = 0;
  for (std::size_t i = 0; i < across.size(); ++i) {
    rise += (across[i] - middle) * (up[i] - level);
    run += (across[i] - middle) * (across[i] - middle);
  }
  return rise / run;
}

std::vector<EnergyTrace::Step> watch_steps(const Sensors& sensors, double from,
                                           const std::atomic<bool>& is_over) {
  std::vector<EnergyTrace::Step> steps;
  for (double last = sensors.joules(), last_seen = now(); !is_over;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const double joules = sensors.joules(), seen = now();
    if (joules != last && last_seen > from)
      steps.push_back({(last_seen + seen) / 2, joules, sensors.state()});
    last = joules;
    last_seen = seen;
  }
  return steps;
}

}  // namespace

Settings energy_of(const EnergyTrace& trace) {
  std::vector<double> seconds, runs, joules, clocks, temperatures, throttles;
  for (const auto& [moment, energy, state] : trace.steps) {
    const auto after =
        std::ranges::upper_bound(trace.progress, moment, {}, &EnergyTrace::Progress::seconds);
    if (after == trace.progress.begin() || after == trace.progress.end()) continue;
    const auto before = after - 1;
    runs.push_back(std::lerp(before->runs, after->runs,
                             (moment - before->seconds) / (after->seconds - before->seconds)));
    seconds.push_back(moment);
    joules.push_back(energy);
    if (state.clock_mhz) clocks.push_back(*state.clock_mhz);
    if (state.temperature_c) temperatures.push_back(*state.temperature_c);
    if (state.is_throttled) throttles.push_back(*state.is_throttled ? 1 : 0);
  }
  if (joules.size() < 2) throw DeviceError("the GPU's energy counter does not move");
  Settings metrics{{"energy_j", slope_of(runs, joules)}, {"power_w", slope_of(seconds, joules)}};
  if (!clocks.empty()) metrics.set("clock_mhz", mean_of(clocks));
  if (!temperatures.empty()) metrics.set("temperature_c", mean_of(temperatures));
  if (!throttles.empty()) metrics.set("throttled", std::ranges::max(throttles));
  return metrics;
}

EnergyTrace trace_energy(const Sensors& sensors, const Stream& stream, Executable& executable,
                         RawArguments arguments, double time_us,
                         const std::function<void()>& before_run) {
  Context& context = stream.device().context();
  const auto batch = std::int64_t(std::ceil(batch_us / std::max(time_us, 5.0)));
  const auto queue = [&] {
    before_run();
    executable.run(stream.native(), main_stage, arguments, batch);
    return context.mark(stream.native());
  };
  const double from = now() + settling_seconds;
  const double end = from + std::max(counted_seconds, 1e-6 * (least_counted_runs + 1) * time_us);
  std::atomic<bool> is_over = false;
  auto steps = std::async(std::launch::async, [&] { return watch_steps(sensors, from, is_over); });
  EnergyTrace trace;
  {
    const std::shared_ptr<void> at_end(nullptr, [&](void*) { is_over = true; });
    for (std::function<void()> wait = queue(); now() < end;) {
      std::exchange(wait, queue())();
      trace.progress.push_back({now(), double(batch * (std::ssize(trace.progress) + 1))});
    }
  }
  stream.synchronize();
  trace.steps = steps.get();
  return trace;
}

}  // namespace hone::detail
