#pragma once

#include <algorithm>

#include "hone/dsl/patterns.hpp"

namespace hone::detail {

/// The two parameters that every pattern has. A device that allows it starts from `usual_block`.
template <class Config>
void choose_block_and_vector(Space<Config>& space, const DeviceInfo& device, int element_bytes,
                             int usual_block = 256) {
  const int most = std::min(device.max_block, 1024);
  const std::vector<int> blocks = powers_of_two(std::min(most / 2 + 1, 64), most);
  space.choose(&Config::block, blocks, Default{std::min(usual_block, blocks.back())});
  space.choose(&Config::vector, powers_of_two(1, 16 / element_bytes), Default{1});
}

}  // namespace hone::detail
