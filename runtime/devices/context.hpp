#pragma once

// What a back end provides. Streams are the vendor's own handles.

#include <array>
#include <memory>
#include <mutex>
#include <span>

#include "hone/detail/plan_data.hpp"
#include "hone/runtime/buffer.hpp"

namespace hone::detail {

inline constexpr std::size_t max_kernel_arguments = 128;

/// Times stretches of a stream on the device.
class Stopwatch {
 public:
  virtual ~Stopwatch() = default;
  virtual void start(void* stream) = 0;
  virtual void stop(void* stream) = 0;
  /// Waits for the laps since the last call, and returns their µs.
  virtual std::vector<double> collect() = 0;
};

class Function {
 public:
  virtual ~Function() = default;
  /// `values[i]` holds `arguments[i]` in its low bytes. The stopwatch may be null.
  virtual void launch(void* stream, const std::array<std::int64_t, 3>& grid,
                      std::span<const LaunchArgument> arguments, std::uint64_t* values,
                      Stopwatch* stopwatch) = 0;
};

/// A loaded binary. Its functions keep what they need of it alive.
class Module {
 public:
  virtual ~Module() = default;
  virtual std::shared_ptr<Function> function(const std::string& symbol, const Kernel& kernel) = 0;
};

/// A device in one of its driver's contexts. Contexts are never destroyed, since drivers shut down
/// in an order of their own when a program ends.
class Context {
 public:
  virtual ~Context() = default;

  std::string id;
  DeviceInfo info;
  std::string driver;
  /// The same for one piece of hardware, whichever back end or process reaches it.
  std::string hardware;

  /// The compiler and its version, or "" if there is none.
  virtual std::string toolchain() = 0;
  virtual std::string compile(const KernelSource& source) = 0;
  virtual std::shared_ptr<Module> load(std::string_view image) = 0;

  virtual std::shared_ptr<void> allocate(std::int64_t bytes) = 0;
  virtual std::shared_ptr<void> create_stream() = 0;
  virtual std::unique_ptr<Stopwatch> create_stopwatch() = 0;
  virtual void synchronize(void* stream) = 0;
  /// 0 if work on the stream runs. If it is being recorded into a graph, a number for that capture.
  virtual std::uint64_t capture(void* stream) = 0;
  /// Differs between two queues, even where one handle stands for a queue of each thread.
  virtual const void* stream_identity(void* stream) = 0;

  /// These two wait for the stream.
  virtual void upload(void* stream, Address to, const void* from, std::int64_t bytes) = 0;
  virtual void download(void* stream, void* to, Address from, std::int64_t bytes) = 0;
  virtual void copy(void* stream, Address to, Address from, std::int64_t bytes) = 0;
  virtual void fill(void* stream, Address to, std::uint8_t value, std::int64_t bytes) = 0;
  /// Sets new memory to `data`, or to zeros if that is empty, and waits. It disturbs no stream of
  /// the caller's, not even one that is being captured.
  virtual void initialize(Address to, std::span<const std::byte> data, std::int64_t bytes);

 private:
  std::once_flag has_own_stream_;
  std::shared_ptr<void> own_stream_;
};

std::vector<DeviceInfo> cuda_devices();
Context& cuda_context(int ordinal);
/// That of the thread's current device.
Context& current_cuda_context();

std::vector<DeviceInfo> opencl_devices();
Context& opencl_context(int ordinal);
Context& opencl_context_of(_cl_command_queue* queue);
/// The bytes of a cl_mem. CUDA is not asked the same, since that would slow a launch down.
std::int64_t opencl_buffer_bytes(void* memory);

/// The device that an id names, or with "" the default one, without opening it.
DeviceListing find_device(std::string_view id);

}  // namespace hone::detail
