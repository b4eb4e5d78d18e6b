#include "runtime/cuda/driver.hpp"

#include <fmt/core.h>
#include <array>

#include "runtime/devices/process_state.hpp"

namespace hone::detail {

const CudaDriver* CudaDriver::get() {
  static const CudaDriver* const driver = []() -> const CudaDriver* {
    void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) return nullptr;
    static const CudaDriver loaded{library};
    if (loaded.init(0) != 0) return nullptr;
    note_driver_in_use(Backend::cuda);
    return &loaded;
  }();
  return driver;
}

void CudaDriver::fail(const char* function, int status) const {
  refuse_if_inherited(Backend::cuda);
  if (status == shut_down) {
    throw DeviceError(
        "the program is ending, and CUDA has shut down. It does so ahead of the destructor of any "
        "static object that was made before the first use of a device");
  }
  const char* name = nullptr;
  const char* text = nullptr;
  error_name(status, &name);
  error_text(status, &text);
  throw DeviceError(fmt::format("{}: {} ({})", function, text != nullptr ? text : "unknown error",
                                name != nullptr ? name : std::to_string(status)));
}

std::string cuda_driver_version() {
  int version = 0;
  CudaDriver::get()->check(CudaDriver::get()->driver_version, &version);
  return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

namespace {

std::vector<DeviceInfo> describe_cuda_devices() {
  const CudaDriver* cuda = CudaDriver::get();
  int count = 0;
  if (cuda != nullptr) cuda->check(cuda->device_count, &count);
  std::vector<DeviceInfo> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    cuda->check(cuda->device_get, &device, ordinal);
    const auto attribute = [&](CudaDriver::Attribute which) {
      int value = 0;
      cuda->check(cuda->device_attribute, &value, which, device);
      return value;
    };
    std::array<char, 256> name{};
    cuda->check(cuda->device_name, name.data(), static_cast<int>(name.size()) - 1, device);
    std::size_t memory = 0;
    cuda->check(cuda->device_memory, &memory, device);
    devices.push_back({.backend = Backend::cuda,
                       .kind = DeviceKind::gpu,
                       .name = name.data(),
                       .vendor = "nvidia",
                       .architecture = 10 * attribute(CudaDriver::capability_major) +
                                       attribute(CudaDriver::capability_minor),
                       .compute_units = attribute(CudaDriver::multiprocessors),
                       .max_block = attribute(CudaDriver::max_threads_per_block),
                       .subgroup = attribute(CudaDriver::warp_size),
                       .max_shared_bytes = attribute(CudaDriver::max_shared_bytes_opt_in),
                       .cache_bytes = attribute(CudaDriver::l2_bytes),
                       .memory_bytes = static_cast<std::int64_t>(memory),
                       .max_allocation_bytes = static_cast<std::int64_t>(memory)});
  }
  return devices;
}

}  // namespace

const std::vector<DeviceInfo>& cuda_devices() {
  // It is never destroyed, since a static destructor may open a device.
  static const auto& devices = *new auto(describe_cuda_devices());
  return devices;
}

}  // namespace hone::detail
