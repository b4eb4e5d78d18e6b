#include "hone/runtime/device.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>

#include "dsl/hardware/backends.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/devices/find_device.hpp"
#include "runtime/devices/platform.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"

namespace hone {
namespace {

std::vector<DeviceListing> listings(Backend backend) {
  // The program goes on with another device, which may be a hundred times slower.
  static std::array<std::atomic_flag, detail::backends.size()> is_told;
  if (const std::string trouble = detail::platform_of(backend).trouble();
      !trouble.empty() && !is_told.at(std::size_t(backend)).test_and_set())
    detail::warn(
        fmt::format("no {} device can be used: {}", detail::traits_of(backend).title, trouble));
  std::vector<DeviceListing> result;
  for (DeviceInfo& info : detail::platform_of(backend).devices()) {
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
  return detail::platform_of(device.info.backend).open(detail::ordinal_of(device));
}

/// The first that has a device, or else the last.
Backend default_backend() {
  return std::find_if(detail::backends.begin(), detail::backends.end() - 1,
                      [](const auto& traits) { return !listings(traits.backend).empty(); })
      ->backend;
}

}  // namespace

const detail::Platform& detail::platform_of(Backend backend) {
  switch (backend) {
    case Backend::cuda: return cuda_platform();
    case Backend::opencl: return opencl_platform();
  }
  throw InternalError("there is no such back end");
}

std::vector<DeviceListing> list_devices() {
  std::vector<DeviceListing> devices;
  for (const detail::BackendTraits& traits : detail::backends) {
    for (DeviceListing& device : listings(traits.backend)) devices.push_back(std::move(device));
  }
  return devices;
}

int detail::ordinal_of(const DeviceListing& device) {
  return std::stoi(device.id.substr(device.id.find(':') + 1));
}

bool detail::is_exclusive(const DeviceListing& device) {
  return platform_of(device.info.backend).is_exclusive(ordinal_of(device));
}

std::string detail::hardware_with(const Uuid& uuid) {
  return fmt::format("{:02x}", fmt::join(uuid, ""));
}

std::unique_ptr<detail::CounterReader> detail::Context::create_counter_reader(
    const std::vector<std::string>&) {
  throw DeviceError(fmt::format("they are read through CUPTI, and {} is no CUDA device", id));
}

detail::Target detail::target_of(const DeviceListing& device) {
  return platform_of(device.info.backend).target(ordinal_of(device));
}

DeviceListing detail::find_device(std::string_view id) {
  const std::string wanted = lower(trim(id.empty() ? environment("HONE_DEVICE") : std::string(id)));
  // A back end is not touched unless it is needed: loading OpenCL's drivers takes a while.
  for (const BackendTraits& traits : backends) {
    if (!wanted.empty() && !wanted.starts_with(traits.name)) continue;
    if (const std::string trouble = platform_of(traits.backend).trouble();
        !wanted.empty() && !trouble.empty())
      throw UsageError(fmt::format("there is no device '{}': {}", wanted, trouble));
    const auto devices = listings(traits.backend);
    if (devices.empty()) continue;
    if (wanted.empty() || wanted == traits.name) return best_of(devices);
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
                                                    : std::string(to_string(default_backend())))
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
void Stream::synchronize() const { device_.context().synchronize(native_); }

}  // namespace hone
