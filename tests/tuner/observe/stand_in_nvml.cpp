// Stands in for NVML: any device draws 200 W at its power cap, and its counter moves every 100 ms.
// With STAND_IN_NO_ENERGY it has no such counter.

#include <chrono>
#include <cstdint>
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

const char* nvmlErrorString(int) { return "Not Supported"; }
int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByUUID(const char*, void**) { return 0; }

int nvmlDeviceGetTotalEnergyConsumption(void*, std::uint64_t* millijoules) {
  *millijoules = 20'000 * (std::chrono::steady_clock::now().time_since_epoch() /
                           std::chrono::milliseconds(100));
  return std::getenv("STAND_IN_NO_ENERGY") != nullptr ? 3 : 0;
}

int nvmlDeviceGetClockInfo(void*, int, unsigned* megahertz) {
  *megahertz = 1410;
  return 0;
}

int nvmlDeviceGetTemperature(void*, int, unsigned* degrees) {
  *degrees = 61;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void*, std::uint64_t* reasons) {
  *reasons = 0x4;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
