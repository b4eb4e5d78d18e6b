#pragma once

#include <algorithm>

#include "hone/dsl/device_info.hpp"

namespace hone::detail {

/// How many blocks a compute unit runs at once, and at least 1. `registers` is for each thread.
inline int resident_blocks(const DeviceInfo& device, int threads, int registers,
                           std::int64_t shared_bytes) {
  const DeviceInfo::Features features = device.features();
  const std::int64_t reserved = features.shared_bytes_reserved,
                     by_memory = (device.max_shared_bytes + reserved) /
                                 std::max<std::int64_t>(shared_bytes + reserved, 1);
  // A unit of which nothing is known has room for its largest block.
  const int by_threads = features.registers_per_unit > 0
                             ? features.registers_per_unit / (threads * registers)
                             : device.max_block / threads;
  return int(std::max<std::int64_t>(std::min<std::int64_t>(by_memory, by_threads), 1));
}

}  // namespace hone::detail
