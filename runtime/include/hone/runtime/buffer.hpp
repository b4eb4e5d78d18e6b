#pragma once

#include <span>

#include "hone/dsl/types.hpp"
#include "hone/runtime/device.hpp"

namespace hone {
namespace detail {

/// A place in device memory: a CUDA pointer or a cl_mem, and a number of bytes past it.
struct Address {
  void* memory = nullptr;
  std::uint64_t offset = 0;

  [[nodiscard]] Address operator+(std::uint64_t bytes) const { return {memory, offset + bytes}; }
};

/// An argument of a launch, without its type. A scalar has its bits in `address.offset`.
struct RawArgument {
  Address address;
  Backend backend = Backend::cuda;
  /// Known for hone's own buffers alone: their context, and the elements from the address on.
  const Context* owner = nullptr;
  std::int64_t count = -1;
};

/// Device memory without a type.
class Allocation {
 public:
  Allocation(Device device, std::int64_t count, int element_bytes);

  [[nodiscard]] RawArgument argument(std::int64_t first = 0) const;
  void upload(const Stream& stream, const void* host, std::size_t count) const;
  void download(const Stream& stream, void* host) const;
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] void* memory() const { return memory_.get(); }
  [[nodiscard]] Address address() const { return {memory_.get()}; }

 private:
  Context* context_;
  std::int64_t count_;
  int element_bytes_;
  std::shared_ptr<void> memory_;
};

}  // namespace detail

template <detail::Storable T>
class Buffer;

/// What a launch takes for a buffer: a Buffer, a CUDA device pointer, or a cl_mem. It owns nothing.
template <class T>
class DevicePointer {
  using Element = std::remove_const_t<T>;

 public:
  DevicePointer(T* cuda_pointer) : argument_{{const_cast<Element*>(cuda_pointer)}, Backend::cuda} {}
  /// From element `first` of the OpenCL buffer on.
  DevicePointer(_cl_mem* opencl_buffer, std::size_t first = 0)
      : argument_{{opencl_buffer, first * sizeof(T)}, Backend::opencl} {}
  /// From element `first` of the buffer on.
  DevicePointer(
      std::conditional_t<std::is_const_v<T>, const Buffer<Element>, Buffer<Element>>& buffer,
      std::int64_t first = 0)
      : argument_(buffer.allocation_.argument(first)) {}
  template <std::same_as<Element> Mutable>
    requires std::is_const_v<T>
  DevicePointer(const DevicePointer<Mutable>& other) : argument_(other.argument()) {}

  [[nodiscard]] const detail::RawArgument& argument() const { return argument_; }

 private:
  detail::RawArgument argument_;
};

/// An array in device memory. It can be moved but not copied.
template <detail::Storable T>
class Buffer {
 public:
  /// Undefined elements. Throws DeviceError if the device has no room.
  Buffer(Device device, std::int64_t count) : allocation_(device, count, sizeof(T)) {}
  /// A copy of host data, on the stream's device.
  Buffer(const Stream& stream, std::span<const T> host)
      : Buffer(stream.device(), static_cast<std::int64_t>(host.size())) {
    upload(stream, host);
  }
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  [[nodiscard]] std::int64_t size() const { return allocation_.count(); }
  /// The CUDA device pointer or the cl_mem.
  [[nodiscard]] void* native() const { return allocation_.memory(); }

  /// Replaces every element after the stream's earlier work, and waits.
  void upload(const Stream& stream, std::span<const T> host) {
    allocation_.upload(stream, host.data(), host.size());
  }

  /// The elements after the stream's earlier work.
  [[nodiscard]] std::vector<T> download(const Stream& stream) const {
    std::vector<T> host(size());
    allocation_.download(stream, host.data());
    return host;
  }

 private:
  friend DevicePointer<T>;
  friend DevicePointer<const T>;
  detail::Allocation allocation_;
};

}  // namespace hone
