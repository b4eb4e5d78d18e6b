#include "tuner/cluster/own_devices.hpp"

#include "dsl/hardware/backends.hpp"
#include "runtime/devices/find_device.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hone::detail {

std::vector<DeviceListing> own_devices(const std::string& list, const Transport* transport) {
  const std::string wanted = lower(trim(list.empty() ? environment("HONE_DEVICE") : list));
  if (transport == nullptr) return find_devices(wanted);
  const bool takes_one = wanted.empty() || backend_named(wanted);
  const auto all = find_devices(!takes_one ? wanted : wanted.empty() ? "all" : wanted + ":all");
  std::vector<DeviceListing> own{all[transport->local_rank % all.size()]};
  for (std::size_t i = transport->local_rank + transport->local_size; i < all.size() && !takes_one;
       i += transport->local_size) {
    own.push_back(all[i]);
  }
  return own;
}

}  // namespace hone::detail
