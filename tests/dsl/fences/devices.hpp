#pragma once

#include "hone/dsl/device_info.hpp"

namespace hone::test {

/// An AMD GPU. With 0 it has no fence of device scope.
inline DeviceInfo radeon(int fence_language) {
  return {.name = "gfx90a",
          .vendor = "amd",
          .compute_units = 4,
          .max_shared_bytes = 64 << 10,
          .memory_bytes = 16LL << 30,
          .max_allocation_bytes = 4LL << 30,
          .fence_language = fence_language};
}

}  // namespace hone::test
