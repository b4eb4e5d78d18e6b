#pragma once

// The observer `energy`. A GPU's counter moves about ten times a second, so a plan runs back to
// back over many of its steps, and only the moments at which it moves are used.

#include "runtime/execute/executable.hpp"
#include "runtime/observe/nvml.hpp"

namespace hone::detail {

inline constexpr std::array energy_metrics = {"energy_j", "power_w", "clock_mhz", "temperature_c",
                                              "throttled"};

/// What was seen while a plan ran. Both lists are in the order of time.
struct EnergyTrace {
  struct Step {
    double seconds = 0, joules = 0;
    Sensors::State state;
  };
  struct Progress {
    double seconds = 0, runs = 0;
  };

  std::vector<Step> steps;
  std::vector<Progress> progress;
};

/// From the steps that lie within its progress. Throws DeviceError if there are fewer than two.
Settings energy_of(const EnergyTrace& trace);

/// Runs the main stage, which takes about `time_us`, back to back.
EnergyTrace trace_energy(const Sensors& sensors, const Stream& stream, Executable& executable,
                         RawArguments arguments, double time_us,
                         const std::function<void()>& before_run);

}  // namespace hone::detail
