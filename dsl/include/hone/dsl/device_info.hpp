#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace hone {

enum class Backend { cuda, opencl };
enum class DeviceKind { gpu, cpu, other };

std::string_view to_string(Backend backend);
std::string_view to_string(DeviceKind kind);

/// What a workload may know about a device. It is plain data, so kernels can be generated for a
/// device that is not present.
struct DeviceInfo {
  /// What a device can do. Ask for one of these rather than for a vendor or an architecture. What
  /// hone does not know of a device is false or 0, and a limit of 0 is not checked.
  struct Features {
    /// Whether its compiler takes inline PTX, as NVIDIA's does on both back ends.
    bool inline_ptx = false;
    /// Whether it has instructions for Cache::streaming and Cache::l2.
    bool cache_hints = false;
    /// The same for Cache::prefetch.
    bool cache_prefetch = false;
    /// Whether `fence` and `last_block` work. If not, a kernel that uses them is refused, and
    /// blocks can hand results on only to a later launch, or as the values of atomics.
    bool device_fence = false;
    /// Whether an atomic can order other accesses, as a fence does.
    bool ordered_atomics = false;
    /// Whether a block that has started keeps running while another waits for it.
    bool blocks_can_wait = false;
    /// Whether each function of hone/dsl/packed.hpp is one instruction.
    bool packed_u16 = false;
    /// Which parts of <hone/hardware.hpp> it has: `copy_async` and the barriers of warps;
    /// `load_matrices` and `multiply`; TensorMap, Barriers and `store_matrices`; clusters; and
    /// `multiply_async` with the budgets of registers.
    bool async_copies = false, warp_products = false, tensor_copies = false, clusters = false,
         warpgroup_products = false;
    /// Of 32 bits each.
    int max_registers_per_thread = 0;
    /// Along each dimension, the most threads of a block and the most blocks of a grid.
    std::array<int, 3> max_block_shape{};
    std::array<std::int64_t, 3> max_grid{};
    /// The registers of 32 bits that the threads on one compute unit share.
    int registers_per_unit = 0;
    /// The shared memory that each block takes besides its own.
    int shared_bytes_reserved = 0;
  };

  Backend backend = Backend::opencl;
  DeviceKind kind = DeviceKind::gpu;
  std::string name;
  /// "nvidia", "amd" or "intel" where it is one of those, else what the driver reports.
  std::string vendor;
  /// NVIDIA's compute capability, such as 90, on both back ends. Zero for other vendors.
  int architecture = 0;
  int compute_units = 1;
  /// The most threads in a block.
  int max_block = 256;
  /// The number of threads that can exchange values without shared memory; 1 if none can.
  int subgroup = 1;
  /// The most shared memory that a block can use.
  std::int64_t max_shared_bytes = 32768;
  std::int64_t cache_bytes = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t max_allocation_bytes = 0;
  bool has_f64 = true;
  bool has_64_bit_atomics = true;
  /// The version of OpenCL C, 200 or 300, that a kernel needs for a fence of device scope. Zero if
  /// the device has no such fence, or orders its blocks without, as NVIDIA's and PoCL's CPU do.
  /// A workload asks for `features().device_fence`.
  int fence_language = 0;
  /// How OpenCL shuffles within a sub-group: with the extension of "intel" or "khr", or with the
  /// built-ins of "amd". Empty where `subgroup` is 1, and on NVIDIA's GPUs. A workload asks for
  /// `subgroup`.
  std::string subgroup_shuffles{};

  /// They follow from the fields above, so a stored description gives the same as the device.
  [[nodiscard]] Features features() const;

  bool operator==(const DeviceInfo&) const = default;
};

/// A built-in description of a device: "h100" (CUDA), "opencl-1.2" (a GPU with no fence of device
/// scope), "opencl-3.0" (the same with one), "amd" (sub-groups of 64, and blocks of up to 256) or
/// "intel" (sub-groups of 16). Throws UsageError otherwise.
DeviceInfo device_profile(std::string_view name);

}  // namespace hone
