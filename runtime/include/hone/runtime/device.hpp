#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hone/dsl/device_info.hpp"

// What cudaStream_t, cl_command_queue and cl_mem point to, so that neither vendor's header is
// needed.
struct CUstream_st;
struct _cl_command_queue;
struct _cl_mem;

namespace hone {
namespace detail {
class Context;
}

/// A device that can be opened by its id, such as "cuda:0" or "opencl:1".
struct DeviceListing {
  std::string id;
  DeviceInfo info;
};

/// Every device of both back ends. A missing driver means no devices, not an error.
std::vector<DeviceListing> list_devices();

/// An open device. Copies are handles, and it stays open until the program ends. On CUDA it shares
/// the primary context with code that uses the runtime API.
class Device {
 public:
  /// With no id: the one that HONE_DEVICE names, else the best GPU, else a CPU device. Throws
  /// UsageError, with the valid ids, if there is no such device.
  explicit Device(std::string_view id = {});
  explicit Device(detail::Context& context) : context_(&context) {}

  [[nodiscard]] const std::string& id() const;
  [[nodiscard]] const DeviceInfo& info() const;
  [[nodiscard]] detail::Context& context() const { return *context_; }

  bool operator==(const Device&) const = default;

 private:
  detail::Context* context_;
};

/// An in-order queue of work on a device. Copies refer to the same queue.
class Stream {
 public:
  /// A new stream, which lives as long as any copy does.
  explicit Stream(Device device = Device());
  /// The caller's own cudaStream_t, on the thread's current device. It is borrowed.
  Stream(CUstream_st* cuda_stream);
  /// CUDA's default stream.
  Stream(std::nullptr_t) : Stream(static_cast<CUstream_st*>(nullptr)) {}
  /// The caller's own in-order cl_command_queue. It is borrowed.
  Stream(_cl_command_queue* opencl_queue);

  [[nodiscard]] Device device() const { return device_; }
  /// The cudaStream_t or cl_command_queue.
  [[nodiscard]] void* native() const { return native_; }
  /// Waits for all that was queued. Throws DeviceError if some of it failed.
  void synchronize() const;

 private:
  Device device_;
  std::shared_ptr<void> owned_;
  void* native_;
};

}  // namespace hone
