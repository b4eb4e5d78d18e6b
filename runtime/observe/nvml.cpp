#include "runtime/observe/nvml.hpp"

#include <fmt/format.h>

#include "runtime/compile/shared_library.hpp"

namespace hone::detail {
namespace {

struct Nvml {
  using Handle = void*;
  template <class... Arguments>
  using Call = Symbol<int(Arguments...)>;

  static constexpr int multiprocessors_clock = 1, chip_temperature = 0;
  /// The power cap, the hardware's slowdown, heat as software and as hardware see it, and the
  /// brake.
  static constexpr std::uint64_t throttling = 0x4 | 0x8 | 0x20 | 0x40 | 0x80;

  template <class... Parameters, class... Arguments>
  void check(const Call<Parameters...>& call, Arguments... arguments) const {
    if (const int status = call(arguments...); status != 0)
      throw DeviceError(fmt::format("{} says: {}", call.name, error_text(status)));
  }

  void* library;
  Symbol<const char*(int)> error_text{library, "nvmlErrorString"};
  Call<> initialize{library, "nvmlInit_v2"};
  Call<const char*, Handle*> device{library, "nvmlDeviceGetHandleByUUID"};
  Call<Handle, std::uint64_t*> millijoules{library, "nvmlDeviceGetTotalEnergyConsumption"};
  Call<Handle, int, unsigned*> clock{library, "nvmlDeviceGetClockInfo"};
  Call<Handle, int, unsigned*> temperature{library, "nvmlDeviceGetTemperature"};
  Call<Handle, std::uint64_t*> clock_reasons{library, "nvmlDeviceGetCurrentClocksThrottleReasons"};
};

const Nvml& nvml() {
  static const Nvml loaded = [] {
    void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr)
      throw DeviceError(fmt::format("it is read through NVIDIA's NVML: {}", dlerror()));
    Nvml opened{library};
    opened.check(opened.initialize);
    return opened;
  }();
  return loaded;
}

}  // namespace

Sensors::Sensors(const Context& context) {
  const Nvml& library = nvml();
  std::string uuid = context.hardware;
  for (const std::size_t place : {20, 16, 12, 8}) uuid.insert(place, "-");
  if (library.device(("GPU-" + uuid).c_str(), &device_) != 0) {
    throw DeviceError(
        fmt::format("NVML does not know {} as a whole NVIDIA GPU", context.info.name));
  }
  static_cast<void>(joules());
}

double Sensors::joules() const {
  std::uint64_t millijoules = 0;
  nvml().check(nvml().millijoules, device_, &millijoules);
  return 1e-3 * double(millijoules);
}

Sensors::State Sensors::state() const {
  State seen;
  unsigned value = 0;
  if (nvml().clock(device_, Nvml::multiprocessors_clock, &value) == 0) seen.clock_mhz = value;
  if (nvml().temperature(device_, Nvml::chip_temperature, &value) == 0) seen.temperature_c = value;
  if (std::uint64_t reasons = 0; nvml().clock_reasons(device_, &reasons) == 0)
    seen.is_throttled = (reasons & Nvml::throttling) != 0;
  return seen;
}

}  // namespace hone::detail
