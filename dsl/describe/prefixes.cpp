#include "hone/patterns/prefixes.hpp"

#include <algorithm>

#include "dsl/describe/pattern_space.hpp"

namespace hone::detail {

int blocks_that_fit(const patterns::ScanConfig& config, int element_bytes) {
  const int registers = (config.vector + 1) * config.unroll * std::max(element_bytes / 4, 1) + 20;
  return (1 << 16) / (std::max(int(ceil_div(registers, 8)) * 8, 40) * config.block);
}

void scan_space(Space<patterns::ScanConfig>& space, const DeviceInfo& device, int element_bytes,
                int staged_bytes) {
  using Config = patterns::ScanConfig;
  const DeviceInfo::Features features = device.features();
  const bool can_look_back =
      features.blocks_can_wait && features.device_fence && device.has_64_bit_atomics;
  const bool is_roomy = device.kind == DeviceKind::gpu && device.max_shared_bytes >= 96 << 10;
  choose_block_and_vector(space, device, element_bytes, is_roomy ? 512 : 256);
  space.choose(&Config::unroll, {1, 2, 4, 6, 8, 12, 16}, Default{is_roomy ? 16 : 8});
  space.choose(&Config::window, can_look_back ? std::vector{0, 1, 2, 4} : std::vector{0},
               Default{can_look_back ? (is_roomy ? 2 : 1) : 0});
  space.choose(&Config::loads, load_hints(device), Default{Cache::normal});
  space.choose(&Config::stores, store_hints(device), Default{Cache::normal});
  // The block's scan takes some too.
  const std::int64_t room =
      device.max_shared_bytes - std::int64_t{16} * std::min(device.max_block, 1024);
  space.require("the tile fits in shared memory", &Config::block, &Config::vector, &Config::unroll,
                [=](int block, int vector, int unroll) {
                  return std::int64_t{block} * vector * unroll * staged_bytes <= room;
                });
  space.prefer("the tile fits in registers", &Config::block, &Config::vector, &Config::unroll,
               [=](int block, int vector, int unroll) {
                 return vector * unroll * std::max(element_bytes / 4, 1) <= 64 &&
                        blocks_that_fit({block, vector, unroll}, element_bytes) > 0;
               });
}

}  // namespace hone::detail
