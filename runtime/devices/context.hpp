#pragma once

// What a back end provides for an open device. Streams are the vendor's own handles.

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "hone/detail/plan_data.hpp"
#include "hone/runtime/buffer.hpp"
#include "runtime/compile/target.hpp"

namespace hone::detail {

inline constexpr std::size_t max_kernel_arguments = 128;

inline constexpr std::size_t max_tensor_maps = 16;

struct alignas(64) EncodedTensorMap {
  std::array<std::byte, TensorRecipe::encoded_bytes> bytes;
};

/// Times stretches of a stream on the device.
class Stopwatch {
 public:
  virtual ~Stopwatch() = default;
  virtual void start(void* stream) = 0;
  virtual void stop(void* stream) = 0;
  /// Waits for the laps since the last call, and returns their µs.
  virtual std::vector<double> collect() = 0;
};

/// Reads a device's hardware counters, by the vendor's names for them.
class CounterReader {
 public:
  virtual ~CounterReader() = default;
  /// Those of the names that it was made with which the device has.
  [[nodiscard]] virtual const std::vector<std::string>& names() const = 0;
  /// A row of their values for each of up to `kernels` kernels that `run` launches. The hardware
  /// counts a few things at a time, so `prepare` and `run` are called in turn several times. Each
  /// must wait for its work.
  virtual std::vector<std::vector<double>> read(std::size_t kernels,
                                                const std::function<void()>& prepare,
                                                const std::function<void()>& run) = 0;
};

/// What a loaded kernel takes of a multiprocessor. Each is empty where the back end does not say.
struct Resources {
  std::optional<std::int64_t> registers, shared_bytes;
  /// Of one thread's memory off the chip: spilled registers, and arrays that are not in registers.
  std::optional<std::int64_t> spill_bytes;
  /// The share of a multiprocessor's threads that can be resident, from 0 to 1.
  std::optional<double> occupancy;
};

struct DeclaredParameter {
  /// `buffer`, `local` or `constant`. Empty if the driver does not say.
  std::optional<LaunchArgument::Kind> kind;
  std::string type;
};

class Function {
 public:
  virtual ~Function() = default;
  /// `values[i]` holds `arguments[i]` in its low bytes, or points to a wide one. The stopwatch may
  /// be null.
  virtual void launch(void* stream, const std::array<std::int64_t, 3>& grid,
                      std::span<const LaunchArgument> arguments, std::uint64_t* values,
                      Stopwatch* stopwatch) = 0;

  [[nodiscard]] virtual Resources resources() const { return {}; }
  /// Nothing where arguments are checked as the kernel is compiled.
  [[nodiscard]] virtual std::optional<std::vector<DeclaredParameter>> parameters() const {
    return std::nullopt;
  }
  /// The address and size of a variable of the kernel's program, if there is one of that name.
  [[nodiscard]] virtual std::optional<std::pair<Address, std::int64_t>> variable(
      const std::string&) const {
    return std::nullopt;
  }
};

/// A loaded binary. Its functions keep what they need of it alive.
class Module {
 public:
  virtual ~Module() = default;
  virtual std::shared_ptr<Function> function(const std::string& symbol, const Kernel& kernel) = 0;
};

using Uuid = std::array<std::uint8_t, 16>;

/// Context::hardware, for a device with that UUID.
std::string hardware_with(const Uuid& uuid);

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
  [[nodiscard]] Target target() { return {info, toolchain(), driver}; }
  virtual std::string compile(const KernelSource& source) = 0;
  virtual std::shared_ptr<Module> load(std::string_view image) = 0;

  virtual std::shared_ptr<void> allocate(std::int64_t bytes) = 0;
  /// A buffer that starts `offset` bytes, a multiple of 4,096, into another, which it keeps alive.
  virtual std::shared_ptr<void> part_of(const std::shared_ptr<void>& whole, std::int64_t offset,
                                        std::int64_t /*bytes*/) {
    return {whole, static_cast<std::byte*>(whole.get()) + offset};
  }
  /// Only a device with `tensor_copies` is asked.
  virtual void encode(EncodedTensorMap& /*map*/, const TensorRecipe& /*recipe*/, Type /*type*/,
                      Address /*buffer*/, FormulaValues /*numbers*/) {}
  virtual std::shared_ptr<void> create_stream() = 0;
  virtual std::unique_ptr<Stopwatch> create_stopwatch() = 0;
  /// Throws DeviceError, with the cause, where counters cannot be read.
  virtual std::unique_ptr<CounterReader> create_counter_reader(
      const std::vector<std::string>& names);
  virtual void synchronize(void* stream) = 0;
  /// A function that waits for what the stream holds now. It may outlive the stream.
  virtual std::function<void()> mark(void* stream) = 0;
  /// From now on, nothing that this thread does ends the capture of a graph in another.
  virtual void spare_other_captures() {}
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

}  // namespace hone::detail
