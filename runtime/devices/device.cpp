#include "hone/runtime/device.hpp"

#include <fmt/core.h>

#include "hone/dsl/error.hpp"
#include "runtime/devices/context.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hone {
namespace {

std::vector<DeviceListing> listings(Backend backend) {
  std::vector<DeviceListing> result;
  for (DeviceInfo& info :
       backend == Backend::cuda ? detail::cuda_devices() : detail::opencl_devices()) {
    result.push_back({fmt::format("{}:{}", to_string(backend), result.size()), std::move(info)});
  }
  return result;
}

const DeviceListing& best_of(const std::vector<DeviceListing>& devices) {
  return *std::ranges::min_element(devices, {}, [](const DeviceListing& device) {
    return std::pair(device.info.kind, -device.info.compute_units);
  });
}

detail::Context& open_device(std::string_view id) {
  const DeviceListing device = detail::find_device(id);
  const int ordinal = std::stoi(device.id.substr(device.id.find(':') + 1));
  return device.info.backend == Backend::cuda ? detail::cuda_context(ordinal)
                                              : detail::opencl_context(ordinal);
}

}  // namespace

std::vector<DeviceListing> list_devices() {
  std::vector<DeviceListing> devices = listings(Backend::cuda);
  for (DeviceListing& device : listings(Backend::opencl)) devices.push_back(std::move(device));
  return devices;
}

DeviceListing detail::find_device(std::string_view id) {
  const std::string wanted = lower(trim(id.empty() ? environment("HONE_DEVICE") : std::string(id)));
  // A back end is not touched unless it is needed: loading OpenCL's drivers takes a while.
  for (const Backend backend : {Backend::cuda, Backend::opencl}) {
    if (!wanted.empty() && !wanted.starts_with(to_string(backend))) continue;
    const auto devices = listings(backend);
    if (devices.empty()) continue;
    if (wanted.empty() || wanted == to_string(backend)) return best_of(devices);
    const auto found = std::ranges::find(devices, wanted, &DeviceListing::id);
    if (found != devices.end()) return *found;
  }
  const auto devices = list_devices();
  if (devices.empty()) {
    const char* advice = "install a GPU driver, or pocl-opencl-icd to use the CPU";
    if (wanted.empty()) throw DeviceError(fmt::format("there is no device; {}", advice));
    throw UsageError(fmt::format("there is no device '{}', nor any other; {}", wanted, advice));
  }
  throw UsageError(fmt::format("there is no device '{}'; valid devices: {}", wanted,
                               join(devices, [](const DeviceListing& device) {
                                 return fmt::format("{} ({})", device.id, device.info.name);
                               })));
}

std::vector<DeviceListing> detail::find_devices(std::string_view list) {
  std::vector<DeviceListing> found;
  const auto add = [&](const DeviceListing& device) {
    if (std::ranges::count(found, device.id, &DeviceListing::id) == 0) found.push_back(device);
  };
  for (const std::string& id :
       split(lower(list.empty() ? environment("HONE_DEVICE") : list), ',')) {
    if (id != "all" && !id.ends_with(":all")) {
      add(find_device(id));
      continue;
    }
    const DeviceInfo best = find_device(id != "all" ? id.substr(0, id.find(':'))
                                        : listings(Backend::cuda).empty() ? "opencl"
                                                                          : "cuda")
                                .info;
    for (const DeviceListing& device : listings(best.backend)) {
      if (device.info.kind == best.kind) add(device);
    }
  }
  return found;
}

void detail::Context::initialize(Address to, std::span<const std::byte> data, std::int64_t bytes) {
  std::call_once(has_own_stream_, [&] { own_stream_ = create_stream(); });
  if (!data.empty()) return upload(own_stream_.get(), to, data.data(), bytes);
  fill(own_stream_.get(), to, 0, bytes);
  synchronize(own_stream_.get());
}

Device::Device(std::string_view id) : context_(&open_device(id)) {}
const std::string& Device::id() const { return context_->id; }
const DeviceInfo& Device::info() const { return context_->info; }

Stream::Stream(Device device)
    : device_(device), owned_(device.context().create_stream()), native_(owned_.get()) {}
Stream::Stream(CUstream_st* cuda_stream)
    : device_(detail::current_cuda_context()), native_(cuda_stream) {}
Stream::Stream(_cl_command_queue* opencl_queue)
    : device_(detail::opencl_context_of(opencl_queue)), native_(opencl_queue) {}

void Stream::synchronize() const { device_.context().synchronize(native_); }

}  // namespace hone
