#include "tuner/cluster/own_devices.hpp"

#include "runtime/compile/nvrtc.hpp"
#include "runtime/devices/context.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hone::detail {

std::vector<DeviceListing> own_devices(const std::string& list, const Transport* transport) {
  const std::string wanted = lower(trim(list.empty() ? environment("HONE_DEVICE") : list));
  if (transport == nullptr) return find_devices(wanted);
  const bool takes_one = wanted.empty() || wanted == "cuda" || wanted == "opencl";
  const auto all = find_devices(!takes_one ? wanted : wanted.empty() ? "all" : wanted + ":all");
  std::vector<DeviceListing> own{all[transport->local_rank % all.size()]};
  for (std::size_t i = transport->local_rank + transport->local_size; i < all.size() && !takes_one;
       i += transport->local_size) {
    own.push_back(all[i]);
  }
  return own;
}

Target target_of(const DeviceListing& device) {
  if (device.info.backend == Backend::cuda)
    return {device.info, nvrtc_version(), cuda_driver_version()};
  Context& context = Device(device.id).context();
  return {device.info, context.toolchain(), context.driver};
}

}  // namespace hone::detail
