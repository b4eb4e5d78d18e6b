#include "hone/dsl/device_info.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "dsl/hardware/backends.hpp"
#include "hone/dsl/error.hpp"

namespace hone {

std::string_view to_string(Backend backend) { return detail::traits_of(backend).name; }

std::string_view to_string(DeviceKind kind) {
  return kind == DeviceKind::gpu ? "gpu" : kind == DeviceKind::cpu ? "cpu" : "other";
}

DeviceInfo::Features DeviceInfo::features() const {
  if (architecture <= 0) {
    // On a CPU each block runs on a thread of the operating system, the caches are coherent, and
    // PoCL gives every atomic acquire and release order.
    const bool is_cpu = kind == DeviceKind::cpu;
    const bool scoped = detail::has_scoped_atomics(*this);
    return {.device_fence = scoped || is_cpu || backend == Backend::cuda,
            .ordered_atomics = scoped,
            .blocks_can_wait = is_cpu,
            // The least of AMD's, which is GCN's 256 KiB.
            .registers_per_unit = vendor == "amd" && kind == DeviceKind::gpu ? 1 << 16 : 0};
  }
  const int of_cuda = backend == Backend::cuda ? architecture : 0;
  return {.inline_ptx = true,
          .cache_hints = architecture >= 50,
          .cache_prefetch = architecture >= 80,
          .device_fence = true,
          .ordered_atomics = architecture >= 70,
          .blocks_can_wait = architecture >= 70,
          .packed_u16 = architecture >= 90,
          .async_copies = of_cuda >= 80,
          .warp_products = of_cuda >= 80,
          .tensor_copies = of_cuda >= 90,
          .clusters = of_cuda >= 90,
          .warpgroup_products = of_cuda == 90,
          .max_registers_per_thread = 255,
          .max_block_shape = {max_block, max_block, 64},
          .max_grid = {0x7FFFFFFF, 0xFFFF, 0xFFFF},
          .registers_per_unit = 1 << 16,
          .shared_bytes_reserved = architecture >= 80 ? 1024 : 0};
}

DeviceInfo device_profile(std::string_view name) {
  if (name == "h100") {
    return {.backend = Backend::cuda,
            .name = "NVIDIA H100 80GB HBM3",
            .vendor = "nvidia",
            .architecture = 90,
            .compute_units = 132,
            .max_block = 1024,
            .subgroup = 32,
            .max_shared_bytes = 227 << 10,
            .cache_bytes = 50 << 20,
            .memory_bytes = 79LL << 30,
            .max_allocation_bytes = 79LL << 30};
  }
  if (name == "opencl-1.2") {
    return {.name = "plain OpenCL 1.2",
            .vendor = "none",
            .compute_units = 16,
            .cache_bytes = 1 << 20,
            .memory_bytes = 16LL << 30,
            .max_allocation_bytes = 4LL << 30};
  }
  if (name == "opencl-3.0") {
    DeviceInfo device = device_profile("opencl-1.2");
    device.name = "OpenCL 3.0 with a fence of device scope";
    device.fence_language = 300;
    return device;
  }
  if (name == "amd") {
    return {.name = "an AMD GPU with 64 lanes",
            .vendor = "amd",
            .compute_units = 104,
            .max_block = 256,
            .subgroup = 64,
            .max_shared_bytes = 64 << 10,
            .cache_bytes = 8 << 20,
            .memory_bytes = 64LL << 30,
            .max_allocation_bytes = 48LL << 30,
            .fence_language = 200,
            .subgroup_shuffles = "amd"};
  }
  if (name == "intel") {
    return {.name = "an Intel GPU with 16 lanes",
            .vendor = "intel",
            .compute_units = 160,
            .max_block = 1024,
            .subgroup = 16,
            .max_shared_bytes = 64 << 10,
            .cache_bytes = 18 << 20,
            .memory_bytes = 12LL << 30,
            .max_allocation_bytes = 4LL << 30,
            .fence_language = 300,
            .subgroup_shuffles = "intel"};
  }
  throw UsageError(fmt::format("unknown profile '{}'; valid profiles: {}", name,
                               fmt::join(detail::profile_names, ", ")));
}

}  // namespace hone
