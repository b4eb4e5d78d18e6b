#pragma once

#include "hone/detail/embedded.hpp"
#include "hone/detail/plan_data.hpp"

namespace hone::detail {

std::vector<EmbeddedConfigs> embedded_configs(std::string_view workload);

/// A binary of the kernel that the device can run, or nothing.
std::string_view embedded_image(const KernelSource& source, const DeviceInfo& device);

}  // namespace hone::detail
