#pragma once

// The OpenCL 1.2 API, with errors as exceptions.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <vector>

#include "hone/dsl/device_info.hpp"

namespace hone::detail::opencl {

/// Throws DeviceError unless the status is success.
void check(cl_int status, const char* function);

/// A value from one of the clGet...Info functions, or zero if the driver does not know it.
template <class T, class Object>
T query(cl_int (*get)(Object, cl_uint, std::size_t, void*, std::size_t*), Object object,
        cl_uint name) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles.
  return get(object, name, sizeof(T), static_cast<void*>(&value), nullptr) == CL_SUCCESS ? value
                                                                                         : T{};
}

/// Takes over a new handle.
template <class Object>
std::shared_ptr<Object> own(Object* handle, cl_int (*release)(Object*), cl_int status,
                            const char* function) {
  check(status, function);
  return {handle, release};
}

std::string device_text(cl_device_id device, cl_device_info name);

/// The devices of all platforms, GPUs first.
const std::vector<cl_device_id>& all_devices();

/// DeviceInfo::fence_language, from CL_DEVICE_OPENCL_C_VERSION and the capabilities of fences and
/// of atomics. A driver that is older than OpenCL 3.0 reports no capabilities.
int fence_language(std::string_view c_version, cl_bitfield fences, cl_bitfield atomics);

/// What a driver says of its sub-groups. A number that it does not know is 0.
struct SubgroupReport {
  std::string extensions;
  std::vector<std::size_t> intel_sizes;
  std::size_t amd_width = 0, max_block = 0, most_in_a_block = 0;
  std::string name{}, driver{};
};
/// DeviceInfo::subgroup and DeviceInfo::subgroup_shuffles.
struct Subgroups {
  int width = 1;
  std::string shuffles;

  bool operator==(const Subgroups&) const = default;
};
Subgroups subgroups(const SubgroupReport& report);

DeviceInfo describe(cl_device_id device);

/// Its major version, or 0 for any other device.
int pocl_on_a_cpu(cl_device_id device);

/// Whether it is Intel's runtime for CPUs, which crashes on a launch from a late static destructor.
bool ends_ahead_of_statics(cl_device_id device);

/// See Context::hardware.
std::string hardware_of(cl_device_id device);

}  // namespace hone::detail::opencl
