#pragma once

// The part of the CUDA driver API that hone uses, declared here so that no toolkit is needed to
// build. Symbols are named with their versions, which fixes their signatures for good.

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hone/dsl/device_info.hpp"
#include "runtime/compile/shared_library.hpp"

namespace hone::detail {

struct CudaDriver {
  using Pointer = std::uint64_t;
  using Handle = void*;
  template <class... Arguments>
  using Call = Symbol<int(Arguments...)>;

  enum Attribute : int {
    max_threads_per_block = 1,
    warp_size = 10,
    multiprocessors = 16,
    compute_mode = 20,
    l2_bytes = 38,
    max_threads_per_multiprocessor = 39,
    capability_major = 75,
    capability_minor = 76,
    max_shared_bytes_opt_in = 97
  };
  enum ComputeMode : int { prohibited_mode = 2, exclusive_mode = 3 };
  enum FunctionAttribute : int {
    function_static_shared_bytes = 1,
    function_local_bytes = 3,
    function_registers = 4,
    function_dynamic_shared_bytes = 8
  };
  struct LaunchAttribute {
    int id = 0;
    alignas(8) std::array<int, 16> value{};
  };
  struct LaunchConfig {
    std::array<unsigned, 3> grid, block;
    unsigned shared_bytes;
    Handle stream;
    const LaunchAttribute* attributes;
    unsigned attribute_count;
  };
  static constexpr int launch_may_start_early = 6;
  static constexpr unsigned stream_non_blocking = 1, event_untimed = 2;
  static constexpr std::uintptr_t stream_per_thread = 2;
  static constexpr int capture_mode_relaxed = 2;
  /// The status of every call once the driver's own handler at the program's end has run.
  static constexpr int shut_down = 4;

  /// The initialised driver, or null if there is none, it has no device, or it does not start.
  static const CudaDriver* get();

  /// Calls the function, and throws DeviceError if it fails.
  template <class... Parameters, class... Arguments>
  void check(const Call<Parameters...>& call, Arguments... arguments) const {
    if (const int status = call(arguments...); status != 0) fail(call.name, status);
  }
  [[noreturn]] void fail(const char* function, int status) const;

  void* library;
  Call<int*> driver_version{library, "cuDriverGetVersion"};
  Call<int, const char**> error_name{library, "cuGetErrorName"};
  Call<int, const char**> error_text{library, "cuGetErrorString"};
  Call<int*> device_count{library, "cuDeviceGetCount"};
  Call<int*, int> device_get{library, "cuDeviceGet"};
  Call<char*, int, int> device_name{library, "cuDeviceGetName"};
  Call<int*, int, int> device_attribute{library, "cuDeviceGetAttribute"};
  Call<std::uint8_t*, int> device_uuid{library, "cuDeviceGetUuid_v2"};
  Call<std::size_t*, int> device_memory{library, "cuDeviceTotalMem_v2"};
  Call<Handle*, int> retain_primary{library, "cuDevicePrimaryCtxRetain"};
  Call<Handle*> context_current{library, "cuCtxGetCurrent"};
  Call<int*> context_device{library, "cuCtxGetDevice"};
  Call<Handle> context_set{library, "cuCtxSetCurrent"};
  Call<Pointer*, std::size_t> allocate{library, "cuMemAlloc_v2"};
  Call<Pointer> free{library, "cuMemFree_v2"};
  Call<Pointer, const void*, std::size_t, Handle> upload{library, "cuMemcpyHtoDAsync_v2"};
  Call<void*, Pointer, std::size_t, Handle> download{library, "cuMemcpyDtoHAsync_v2"};
  Call<Pointer, Pointer, std::size_t, Handle> copy{library, "cuMemcpyDtoDAsync_v2"};
  Call<Pointer, unsigned char, std::size_t, Handle> fill{library, "cuMemsetD8Async"};
  Call<Handle*, unsigned> stream_create{library, "cuStreamCreate"};
  Call<Handle> stream_destroy{library, "cuStreamDestroy_v2"};
  Call<Handle> stream_synchronize{library, "cuStreamSynchronize"};
  Call<Handle, int*> stream_capturing{library, "cuStreamIsCapturing"};
  Call<Handle, int*, std::uint64_t*, void*, void*, void*> stream_capture_info{
      library, "cuStreamGetCaptureInfo_v2"};
  Call<int*> exchange_capture_mode{library, "cuThreadExchangeStreamCaptureMode"};
  Call<Handle*, unsigned> event_create{library, "cuEventCreate"};
  Call<Handle> event_destroy{library, "cuEventDestroy_v2"};
  Call<Handle, Handle> event_record{library, "cuEventRecord"};
  Call<Handle> event_synchronize{library, "cuEventSynchronize"};
  Call<float*, Handle, Handle> event_elapsed{library, "cuEventElapsedTime"};
  Call<Handle*, const void*> module_load{library, "cuModuleLoadData"};
  Call<Handle> module_unload{library, "cuModuleUnload"};
  Call<Handle*, Handle, const char*> module_function{library, "cuModuleGetFunction"};
  Call<Pointer*, std::size_t*, Handle, const char*> module_variable{library,
                                                                    "cuModuleGetGlobal_v2"};
  Call<int*, int, Handle> function_get{library, "cuFuncGetAttribute"};
  Call<int*, Handle, int, std::size_t> resident_blocks{
      library, "cuOccupancyMaxActiveBlocksPerMultiprocessor"};
  Call<Handle, int, int> function_set{library, "cuFuncSetAttribute"};
  Call<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,
       void**>
      launch{library, "cuLaunchKernel"};
  Call<const LaunchConfig*, Handle, void**, void**> launch_with{library, "cuLaunchKernelEx"};
  Call<void*, int, unsigned, Pointer, const std::uint64_t*, const std::uint64_t*, const unsigned*,
       const unsigned*, int, int, int, int>
      encode_tensor_map{library, "cuTensorMapEncodeTiled"};
};

/// What became of the attempt to start the driver.
struct CudaStart {
  const CudaDriver* driver = nullptr;
  /// Its file, if it was loaded.
  std::string path;
  /// Why there is no driver to use.
  std::string cause;
  /// What to do about that. Empty if the machine just has no such driver or no such device.
  std::string advice;
};
const CudaStart& cuda_start();

int cuda_attribute(int ordinal, CudaDriver::Attribute which);
const std::vector<DeviceInfo>& cuda_devices();
std::string cuda_driver_version();

}  // namespace hone::detail
