#pragma once

// A GPU's sensors, through NVML, which is loaded at run time. Nothing is ever set.

#include <optional>

#include "runtime/devices/context.hpp"

namespace hone::detail {

class Sensors {
 public:
  /// Each is empty where the GPU does not say.
  struct State {
    std::optional<double> clock_mhz, temperature_c;
    /// Whether power or heat holds its clock down.
    std::optional<bool> is_throttled;
  };

  /// Throws DeviceError, with the cause, if the device has no energy counter that can be read.
  explicit Sensors(const Context& context);

  /// Since the driver was loaded. It moves in steps.
  [[nodiscard]] double joules() const;
  [[nodiscard]] State state() const;

 private:
  void* device_ = nullptr;
};

}  // namespace hone::detail
