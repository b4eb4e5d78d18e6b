#pragma once

#include "hone/dsl/device_info.hpp"

namespace hone::detail {

/// The device and tools that kernels are compiled for, and configs tuned on.
struct Target {
  DeviceInfo device;
  /// Each is empty where there is none, and then cannot make an entry stale.
  std::string toolchain;
  std::string driver;
};

}  // namespace hone::detail
