#include "runtime/opencl/api.hpp"

#include <fmt/format.h>

#include <bit>

#include "hone/dsl/error.hpp"
#include "runtime/devices/context.hpp"
#include "runtime/devices/process_state.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace hone::detail::opencl {
namespace {

// From the extension cl_nv_device_attribute_query.
constexpr cl_device_info nvidia_capability_major = 0x4000;
constexpr cl_device_info nvidia_capability_minor = 0x4001;

// From cl_khr_device_uuid, cl_amd_device_attribute_query and cl_intel_required_subgroup_size.
constexpr cl_device_info device_uuid = 0x106A;
constexpr cl_device_info amd_wavefront_width = 0x4043;
constexpr cl_device_info intel_subgroup_sizes = 0x4108;

// From OpenCL 2.1 and 3.0.
constexpr cl_device_info most_subgroups = 0x105C;
constexpr cl_device_info atomic_capabilities = 0x1063;
constexpr cl_device_info fence_capabilities = 0x1064;
constexpr cl_bitfield device_scope = 1U << 5U;

template <class T>
T device_value(cl_device_id device, cl_device_info name) {
  return query<T>(clGetDeviceInfo, device, name);
}

const char* error_text(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "out of device memory";
    case CL_OUT_OF_RESOURCES: return "out of resources, or a kernel faulted";
    case CL_OUT_OF_HOST_MEMORY: return "out of host memory";
    case CL_INVALID_VALUE: return "invalid value";
    case CL_INVALID_CONTEXT: return "the objects belong to different contexts";
    case CL_INVALID_COMMAND_QUEUE: return "invalid queue, or a kernel faulted";
    case CL_INVALID_MEM_OBJECT: return "invalid buffer";
    case CL_INVALID_BINARY: return "invalid binary";
    case CL_INVALID_BUILD_OPTIONS: return "invalid build options";
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE: return "the block is too large for this kernel";
    case CL_INVALID_BUFFER_SIZE: return "the buffer is too large";
    default: return "failed";
  }
}

std::string vendor_of(cl_device_id device) {
  const std::string reported = lower(device_text(device, CL_DEVICE_VENDOR));
  for (const char* known : {"nvidia", "amd", "intel"}) {
    if (reported.find(known) != std::string::npos) return known;
  }
  return reported.starts_with("advanced micro") ? "amd" : reported;
}

DeviceKind kind_of(cl_device_id device) {
  const auto type = device_value<cl_device_type>(device, CL_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return DeviceKind::cpu;
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::gpu : DeviceKind::other;
}

bool has_extension(cl_device_id device, const char* name) {
  return device_text(device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

bool is_nvidia_driver(cl_device_id device) {
  return has_extension(device, "cl_nv_device_attribute_query");
}

bool is_pocl_on_a_cpu(cl_device_id device) {
  return kind_of(device) == DeviceKind::cpu &&
         lower(device_text(device, CL_DEVICE_VERSION)).find("pocl") != std::string::npos;
}

Subgroups subgroups_of(cl_device_id device) {
  // PoCL's are made of barriers, which every thread of the block would have to reach.
  if (is_nvidia_driver(device) || is_pocl_on_a_cpu(device)) return {};
  std::size_t bytes = 0;
  clGetDeviceInfo(device, intel_subgroup_sizes, 0, nullptr, &bytes);
  std::vector<std::size_t> sizes(bytes / sizeof(std::size_t));
  if (!sizes.empty()) clGetDeviceInfo(device, intel_subgroup_sizes, bytes, sizes.data(), nullptr);
  return subgroups({.extensions = device_text(device, CL_DEVICE_EXTENSIONS),
                    .intel_sizes = sizes,
                    .amd_width = device_value<cl_uint>(device, amd_wavefront_width),
                    .max_block = device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                    .most_in_a_block = device_value<cl_uint>(device, most_subgroups),
                    .name = device_text(device, CL_DEVICE_NAME),
                    .driver = device_text(device, CL_DRIVER_VERSION)});
}

int fence_language_of(cl_device_id device) {
  // Both order their blocks in OpenCL C 1.2: see DeviceInfo::features().
  if (is_nvidia_driver(device) || is_pocl_on_a_cpu(device)) return 0;
  return fence_language(device_text(device, CL_DEVICE_OPENCL_C_VERSION),
                        device_value<cl_bitfield>(device, fence_capabilities),
                        device_value<cl_bitfield>(device, atomic_capabilities));
}

}  // namespace

void check(cl_int status, const char* function) {
  if (status == CL_SUCCESS) return;
  throw DeviceError(fmt::format("{}: {} (OpenCL error {})", function, error_text(status), status));
}

std::string device_text(cl_device_id device, cl_device_info name) {
  std::size_t size = 0;
  clGetDeviceInfo(device, name, 0, nullptr, &size);
  std::string text(size, '\0');
  clGetDeviceInfo(device, name, size, text.data(), nullptr);
  return std::string(trim(text.substr(0, text.find('\0'))));
}

const std::vector<cl_device_id>& all_devices() {
  // It is never destroyed, since a static destructor may open a device.
  static const auto& devices = *new auto([] {
    // With no driver installed these calls fail, and leave the counts at zero.
    cl_uint platform_count = 0;
    clGetPlatformIDs(0, nullptr, &platform_count);
    std::vector<cl_platform_id> platforms(platform_count);
    if (platform_count > 0) clGetPlatformIDs(platform_count, platforms.data(), nullptr);
    std::vector<cl_device_id> found;
    for (cl_platform_id platform : platforms) {
      cl_uint count = 0;
      if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
      found.resize(found.size() + count);
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, found.data() + found.size() - count,
                     nullptr);
    }
    std::ranges::stable_sort(found, {}, kind_of);
    if (!found.empty()) note_driver_in_use(Backend::opencl);
    return found;
  }());
  return devices;
}

int fence_language(std::string_view c_version, cl_bitfield fences, cl_bitfield atomics) {
  if ((fences & atomics & device_scope) != 0) return 300;
  return c_version.starts_with("OpenCL C 2.") ? 200 : 0;
}

Subgroups subgroups(const SubgroupReport& report) {
  const std::vector<std::string> extensions = split(report.extensions, ' ');
  const auto has = [&](const char* name) { return std::ranges::count(extensions, name) > 0; };
  // Intel's GPUs run 16 lanes best, and with 32 a thread has half the registers.
  for (const int width : {16, 32, 8}) {
    if (has("cl_intel_subgroups") && has("cl_intel_required_subgroup_size") &&
        std::ranges::count(report.intel_sizes, std::size_t(width)) > 0)
      return {width, "intel"};
  }
  // AMD's driver has no extension for it, but its "LC" compiler is clang. Before gfx8 there is no
  // such instruction, and from gfx10 on it stays within 32 lanes.
  if (report.amd_width >= 32 && report.driver.ends_with(",LC)") &&
      !has("cl_khr_subgroup_shuffle")) {
    if (report.name.starts_with("gfx8") || report.name.starts_with("gfx9")) return {64, "amd"};
    if (report.name.starts_with("gfx1")) return {32, "amd"};
  }
  // The compiler chooses. Its narrowest choice divides every other.
  const std::size_t width = report.amd_width > 0         ? report.amd_width
                            : report.most_in_a_block > 0 ? report.max_block / report.most_in_a_block
                                                         : 0;
  constexpr std::size_t narrowest = 4, widest = 64;
  return has("cl_khr_subgroup_shuffle") && std::has_single_bit(width) && width >= narrowest
             ? Subgroups{int(std::min(width, widest)), "khr"}
             : Subgroups{};
}

DeviceInfo describe(cl_device_id device) {
  const Subgroups groups = subgroups_of(device);
  const auto bytes = [&](cl_device_info name) {
    return static_cast<std::int64_t>(device_value<cl_ulong>(device, name));
  };
  const int architecture = is_nvidia_driver(device)
                               ? 10 * device_value<cl_int>(device, nvidia_capability_major) +
                                     device_value<cl_int>(device, nvidia_capability_minor)
                               : 0;
  return {.backend = Backend::opencl,
          .kind = kind_of(device),
          .name = device_text(device, CL_DEVICE_NAME),
          .vendor = vendor_of(device),
          .architecture = architecture,
          .compute_units = device_value<cl_int>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
          .max_block =
              static_cast<int>(device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
          // OpenCL 1.2 has no sub-groups, but NVIDIA's compiler takes shuffles as inline PTX.
          .subgroup = architecture >= 70 ? 32 : groups.width,
          .max_shared_bytes = bytes(CL_DEVICE_LOCAL_MEM_SIZE),
          .cache_bytes = bytes(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
          .memory_bytes = bytes(CL_DEVICE_GLOBAL_MEM_SIZE),
          .max_allocation_bytes = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          .has_f64 = has_extension(device, "cl_khr_fp64"),
          .has_64_bit_atomics = has_extension(device, "cl_khr_int64_base_atomics") &&
                                has_extension(device, "cl_khr_int64_extended_atomics"),
          .fence_language = fence_language_of(device),
          .subgroup_shuffles = groups.shuffles};
}

int pocl_on_a_cpu(cl_device_id device) {
  return is_pocl_on_a_cpu(device) ? std::atoi(device_text(device, CL_DRIVER_VERSION).c_str()) : 0;
}

bool ends_ahead_of_statics(cl_device_id device) {
  return kind_of(device) == DeviceKind::cpu &&
         has_extension(device, "cl_intel_exec_by_local_thread");
}

std::string hardware_of(cl_device_id device) {
  if (kind_of(device) != DeviceKind::cpu && has_extension(device, "cl_khr_device_uuid"))
    return hardware_with(device_value<Uuid>(device, device_uuid));
  Hasher hasher;
  hasher << device_text(device, CL_DEVICE_NAME)
         << std::ranges::find(all_devices(), device) - all_devices().begin();
  return hasher.digest();
}

}  // namespace hone::detail::opencl
