#include "runtime/cuda/driver.hpp"

#include <fmt/format.h>
#include <array>

#include "runtime/devices/process_state.hpp"

namespace hone::detail {

namespace {

constexpr int no_cuda_device = 100;

/// hone has its own words for these, since a driver that does not start may have none.
CudaStart failed_start(std::string path, int status) {
  const auto [cause, advice] = [&]() -> std::pair<const char*, const char*> {
    switch (status) {
      case 34:
        return {"it is the toolkit's stub library, which is only for linking",
                "Take its folder out of LD_LIBRARY_PATH"};
      case no_cuda_device: return {"it sees no device", ""};
      case 101: return {"a device's number is not valid", "Check CUDA_VISIBLE_DEVICES"};
      case 802:
        return {"the system is not ready", "Start nvidia-fabricmanager, at the driver's version"};
      case 803:
        return {"the library and the kernel's module are of different versions",
                "After an upgrade of the driver, reboot. In a container, use the host's libcuda"};
      case 804:
        return {"this GPU cannot use a forward-compatibility library",
                "Take cuda/compat out of LD_LIBRARY_PATH, or upgrade the driver"};
      default:
        return {"it does not start",
                "See whether nvidia-smi works, and whether /dev/nvidia-uvm is there"};
    }
  }();
  std::string text = fmt::format("cuInit of {} gives error {}: {}", path, status, cause);
  return {nullptr, std::move(path), std::move(text), advice};
}

CudaStart start_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string cause = dlerror();
    // Any other name in it is that of a file that is there.
    return {.cause = cause,
            .advice = cause.starts_with("libcuda.so.1: cannot open")
                          ? ""
                          : "Install NVIDIA's driver again"};
  }
  Dl_info file{.dli_fname = "libcuda.so.1"};
  dladdr(dlsym(library, "cuInit"), &file);
  try {
    if (const int status = CudaDriver::Call<unsigned>(library, "cuInit")(0); status != 0)
      return failed_start(file.dli_fname, status);
    note_driver_in_use(Backend::cuda);
    static const CudaDriver loaded{library};
    return {&loaded, file.dli_fname};
  } catch (const DeviceError& error) {
    return {nullptr, file.dli_fname, error.what(),
            "Upgrade NVIDIA's driver to one for CUDA 12 or later"};
  }
}

}  // namespace

const CudaStart& cuda_start() {
  // It is never destroyed, since a static destructor may open a device.
  static const auto& start = *new auto(start_driver());
  return start;
}

const CudaDriver* CudaDriver::get() { return cuda_start().driver; }

int cuda_attribute(int ordinal, CudaDriver::Attribute which) {
  const CudaDriver& cuda = *CudaDriver::get();
  int device = 0, value = 0;
  cuda.check(cuda.device_get, &device, ordinal);
  cuda.check(cuda.device_attribute, &value, which, device);
  return value;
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
      return cuda_attribute(ordinal, which);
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
