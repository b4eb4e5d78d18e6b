// A stand-in for libcuda.so.1 with one GPU. Its memory is the host's, and its kernels do nothing.
//
//   STAND_IN_INIT          what cuInit returns
//   STAND_IN_DRIVER        its version, such as 12020
//   STAND_IN_ARCHITECTURE  such as 70
//   STAND_IN_MODE          the compute mode. In the exclusive one, the process that has the GPU
//                          holds a lock on stand-in.lock in the current folder.
//   STAND_IN_UUID          each byte of the UUID. The PCI bus is always the same.

#include <fcntl.h>
#include <sys/file.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

namespace {

constexpr int invalid_context = 201, invalid_image = 200, unavailable = 46, shut_down = 4;

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : otherwise;
}

int driver_version() { return setting("STAND_IN_DRIVER", 13000); }

bool has_ended = false;
int any_object = 0;
thread_local void* current = nullptr;

int hand_out(void** handle) {
  *handle = &any_object;
  return has_ended ? shut_down : current != nullptr ? 0 : invalid_context;
}

int copy(void* to, const void* from, std::size_t bytes) {
  std::memmove(to, from, bytes);
  return 0;
}

}  // namespace

extern "C" {

int cuInit(unsigned) {
  std::atexit([] { has_ended = true; });
  return setting("STAND_IN_INIT", 0);
}
int cuDriverGetVersion(int* version) { return *version = driver_version(), 0; }
int cuGetErrorName(int, const char** name) { return *name = "STAND_IN_ERROR", 0; }
int cuGetErrorString(int status, const char** text) {
  *text = status == invalid_image ? "device kernel image is invalid" : "refused";
  return 0;
}
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceGet(int* device, int) { return *device = 0, 0; }
int cuDeviceGetName(char* name, int room, int) { return std::snprintf(name, room, "Stand-in"), 0; }
int cuDeviceGetUuid_v2(char* uuid, int) {
  return std::memset(uuid, setting("STAND_IN_UUID", 0xF0), 16), 0;
}
int cuDeviceTotalMem_v2(std::size_t* bytes, int) { return *bytes = std::size_t{16} << 30U, 0; }

int cuDeviceGetAttribute(int* value, int which, int) {
  const int architecture = setting("STAND_IN_ARCHITECTURE", 70);
  const std::map<int, int> values{{1, 1024},
                                  {10, 32},
                                  {16, 80},
                                  {20, setting("STAND_IN_MODE", 0)},
                                  {33, 0},
                                  {38, 1 << 20},
                                  {39, 2048},
                                  {75, architecture / 10},
                                  {76, architecture % 10},
                                  {97, 96 << 10}};
  return *value = values.at(which), 0;
}

int cuDevicePrimaryCtxRetain(void** context, int) {
  if (has_ended) return shut_down;
  static const bool is_admitted = [] {
    const int mode = setting("STAND_IN_MODE", 0);
    return mode == 0 || (mode == 3 && flock(open("stand-in.lock", O_CREAT | O_CLOEXEC, 0600),
                                            LOCK_EX | LOCK_NB) == 0);
  }();
  *context = &any_object;
  return is_admitted ? 0 : unavailable;
}
int cuCtxGetCurrent(void** context) { return *context = current, 0; }
int cuCtxSetCurrent(void* context) { return current = context, 0; }
int cuCtxGetDevice(int* device) { return *device = 0, 0; }

int cuMemAlloc_v2(void** memory, std::size_t bytes) {
  constexpr std::size_t alignment = 4096;
  *memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  std::memset(*memory, 0, bytes);
  return current != nullptr ? 0 : invalid_context;
}
int cuMemFree_v2(void* memory) { return std::free(memory), 0; }
int cuMemcpyHtoDAsync_v2(void* to, void* from, std::size_t n, void*) { return copy(to, from, n); }
int cuMemcpyDtoHAsync_v2(void* to, void* from, std::size_t n, void*) { return copy(to, from, n); }
int cuMemcpyDtoDAsync_v2(void* to, void* from, std::size_t n, void*) { return copy(to, from, n); }
int cuMemsetD8Async(void* to, unsigned char value, std::size_t bytes, void*) {
  return std::memset(to, value, bytes), 0;
}

int cuStreamCreate(void** stream, unsigned) { return hand_out(stream); }
int cuStreamIsCapturing(void*, int* status) { return *status = 0, 0; }
int cuEventCreate(void** event, unsigned) { return hand_out(event); }
int cuEventElapsedTime(float* milliseconds, void*, void*) { return *milliseconds = 1, 0; }

/// It takes the stand-in NVRTC's images, unless they are of a later major version.
int cuModuleLoadData(void** module, const char* image) {
  const char* version = std::strstr(image, "stand-in ");
  if (version == nullptr || std::atoi(std::strchr(version, ' ')) > driver_version() / 1000)
    return invalid_image;
  return hand_out(module);
}
int cuModuleGetFunction(void** function, void*, const char*) { return hand_out(function); }
int cuFuncGetAttribute(int* value, int, void*) { return *value = 0, 0; }

int cuEventDestroy_v2() { return 0; }
int cuEventRecord() { return 0; }
int cuEventSynchronize() { return 0; }
int cuFuncSetAttribute() { return 0; }
int cuLaunchKernel() { return 0; }
int cuLaunchKernelEx() { return 0; }
int cuModuleGetGlobal_v2() { return 0; }
int cuModuleUnload() { return 0; }
int cuOccupancyMaxActiveBlocksPerMultiprocessor() { return 0; }
int cuStreamDestroy_v2() { return 0; }
int cuStreamGetCaptureInfo_v2() { return 0; }
int cuStreamSynchronize() { return 0; }
int cuThreadExchangeStreamCaptureMode() { return 0; }
#ifndef STAND_IN_IS_OLD
int cuTensorMapEncodeTiled() { return 0; }
#endif

}  // extern "C"
