#include <fmt/core.h>

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/devices/context.hpp"
#include "runtime/devices/cuda_driver.hpp"
#include "runtime/devices/nvrtc.hpp"

namespace hone::detail {
namespace {

using Handle = CudaDriver::Handle;

const CudaDriver& cuda() { return *CudaDriver::get(); }

CudaDriver::Pointer pointer(Address address) {
  return reinterpret_cast<std::uintptr_t>(address.memory) + address.offset;
}

/// Makes a context current. Another that was current comes back afterwards.
class Current {
 public:
  explicit Current(Handle context) {
    cuda().context_current(&other_);
    if (other_ == context) {
      other_ = nullptr;
    } else {
      cuda().context_set(context);
    }
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    if (other_ != nullptr) cuda().context_set(other_);
  }

 private:
  Handle other_ = nullptr;
};

/// As Current, for calls that are otherwise forbidden while any thread captures a graph.
class Housekeeping {
 public:
  explicit Housekeeping(Handle context) : current_(context) {
    cuda().exchange_capture_mode(&mode_);
  }
  Housekeeping(const Housekeeping&) = delete;
  Housekeeping& operator=(const Housekeeping&) = delete;
  ~Housekeeping() { cuda().exchange_capture_mode(&mode_); }

 private:
  Current current_;
  int mode_ = CudaDriver::capture_mode_relaxed;
};

/// For the calls of a warm launch. The context is nearly always current already, and asking costs
/// a few percent of the launch, so it is made current only if the call fails without that.
template <class Call, class... Arguments>
void call_hot(const CudaDriver& driver, Handle context, const Call& function,
              Arguments... arguments) {
  if (function(arguments...) == 0) return;
  const Current current(context);
  driver.check(function, arguments...);
}

/// Errors on release are ignored: the driver may have shut down, or the context be lost.
std::shared_ptr<void> own(Handle context, Handle handle, const CudaDriver::Call<Handle>& release) {
  return {handle, [context, &release](Handle owned) {
            const Housekeeping scope(context);
            release(owned);
          }};
}

class CudaStopwatch final : public Stopwatch {
 public:
  explicit CudaStopwatch(Handle context) : context_(context) {}
  void start(void* stream) override { record(stream); }
  void stop(void* stream) override { record(stream); }

  std::vector<double> collect() override {
    const Current current(context_);
    std::vector<double> laps;
    for (std::size_t i = 0, end = std::exchange(used_, 0); i + 1 < end; i += 2) {
      float milliseconds = 0;
      cuda().check(cuda().event_synchronize, events_[i + 1].get());
      cuda().check(cuda().event_elapsed, &milliseconds, events_[i].get(), events_[i + 1].get());
      laps.push_back(1000.0 * milliseconds);
    }
    return laps;
  }

 private:
  void record(void* stream) {
    const Current current(context_);
    if (used_ == events_.size()) {
      Handle event = nullptr;
      cuda().check(cuda().event_create, &event, 0U);
      events_.push_back(own(context_, event, cuda().event_destroy));
    }
    cuda().check(cuda().event_record, events_[used_++].get(), stream);
  }

  Handle context_;
  std::vector<std::shared_ptr<void>> events_;
  std::size_t used_ = 0;
};

class CudaFunction final : public Function {
 public:
  CudaFunction(Handle context, std::shared_ptr<void> module, const std::string& symbol,
               const Kernel& kernel, int most_shared_bytes)
      : context_(context),
        module_(std::move(module)),
        block_(kernel.block),
        shared_bytes_(static_cast<int>(kernel.dynamic_shared_bytes)) {
    const Housekeeping scope(context);
    cuda().check(cuda().module_function, &function_, module_.get(), symbol.c_str());
    if (shared_bytes_ > 0) {
      cuda().check(cuda().function_set, function_, CudaDriver::function_dynamic_shared_bytes,
                   most_shared_bytes);
    }
  }

  void launch(void* stream, const std::array<std::int64_t, 3>& grid,
              std::span<const LaunchArgument> arguments, std::uint64_t* values,
              Stopwatch*) override {
    std::array<void*, max_kernel_arguments> pointers;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      pointers[i] = arguments[i].bytes > 8 ? reinterpret_cast<void*>(values[i]) : values + i;
    }
    call_hot(driver_, context_, driver_.launch, function_, unsigned(grid[0]), unsigned(grid[1]),
             unsigned(grid[2]), unsigned(block_[0]), unsigned(block_[1]), unsigned(block_[2]),
             unsigned(shared_bytes_), stream, pointers.data(), nullptr);
  }

  [[nodiscard]] Resources resources() const override {
    const Housekeeping scope(context_);
    const auto attribute = [&](CudaDriver::FunctionAttribute which) {
      int value = 0;
      cuda().check(cuda().function_get, &value, which, function_);
      return value;
    };
    const int threads = block_[0] * block_[1] * block_[2];
    int blocks = 0, device = 0, most_threads = 1;
    cuda().resident_blocks(&blocks, function_, threads, std::size_t(shared_bytes_));
    cuda().check(cuda().context_device, &device);
    cuda().check(cuda().device_attribute, &most_threads, CudaDriver::max_threads_per_multiprocessor,
                 device);
    constexpr int warp = 32;
    const int warps = (threads + warp - 1) / warp;
    return {attribute(CudaDriver::function_registers),
            attribute(CudaDriver::function_static_shared_bytes) + shared_bytes_,
            attribute(CudaDriver::function_local_bytes),
            double(blocks * warps * warp) / most_threads};
  }

  [[nodiscard]] std::optional<std::pair<Address, std::int64_t>> variable(
      const std::string& name) const override {
    const Housekeeping scope(context_);
    CudaDriver::Pointer start = 0;
    std::size_t bytes = 0;
    if (cuda().module_variable(&start, &bytes, module_.get(), variable_symbol(name).c_str()) != 0)
      return std::nullopt;
    return std::pair(Address{nullptr, start}, static_cast<std::int64_t>(bytes));
  }

 private:
  const CudaDriver& driver_ = cuda();
  Handle context_;
  std::shared_ptr<void> module_;
  Handle function_ = nullptr;
  std::array<int, 3> block_;
  int shared_bytes_;
};

class CudaModule final : public Module {
 public:
  CudaModule(Handle context, std::string_view image) : context_(context) {
    const Housekeeping scope(context);
    symbol_ = take_kernel_symbol(image);
    // A copy is aligned, and ends with the zero that PTX needs.
    const std::string copy(image);
    Handle module = nullptr;
    cuda().check(cuda().module_load, &module, copy.c_str());
    module_ = own(context, module, cuda().module_unload);
  }

  std::shared_ptr<Function> function(const std::string& symbol, const Kernel& kernel) override {
    // Kernels that differ only in their shared bytes have one source, and so one function, whose
    // limit must suit them all.
    int& most = most_shared_bytes_[symbol];
    most = std::max(most, static_cast<int>(kernel.dynamic_shared_bytes));
    return std::make_shared<CudaFunction>(context_, module_, symbol_.empty() ? symbol : symbol_,
                                          kernel, most);
  }

 private:
  Handle context_;
  /// Set if the image names its own kernel.
  std::string symbol_;
  std::map<std::string, int> most_shared_bytes_;
  std::shared_ptr<void> module_;
};

class CudaContext final : public Context {
 public:
  explicit CudaContext(int ordinal) {
    int device = 0;
    int bus = 0;
    cuda().check(cuda().device_get, &device, ordinal);

    cuda().check(cuda().device_attribute, &bus, CudaDriver::pci_bus, device);
    cuda().check(cuda().retain_primary, &handle, device);
    id = fmt::format("cuda:{}", ordinal);
    info = cuda_devices().at(ordinal);
    driver = cuda_driver_version();
    hardware = fmt::format("pci-{}", bus);
  }

  Handle handle = nullptr;

  std::string toolchain() override { return nvrtc_version(); }
  std::string compile(const KernelSource& source) override {
    return compile_cuda(source, info.architecture);
  }
  std::shared_ptr<Module> load(std::string_view image) override {
    return std::make_shared<CudaModule>(handle, image);
  }

  std::shared_ptr<void> allocate(std::int64_t bytes) override {
    const Housekeeping scope(handle);
    CudaDriver::Pointer memory = 0;
    cuda().check(cuda().allocate, &memory, static_cast<std::size_t>(bytes));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the runtime API hands out the same as a pointer.
    return {reinterpret_cast<void*>(memory), [context = handle](void* owned) {
              const Housekeeping release(context);
              cuda().free(pointer({owned}));
            }};
  }

  std::shared_ptr<void> create_stream() override {
    const Housekeeping scope(handle);
    Handle stream = nullptr;
    cuda().check(cuda().stream_create, &stream, CudaDriver::stream_non_blocking);
    return own(handle, stream, cuda().stream_destroy);
  }
  std::unique_ptr<Stopwatch> create_stopwatch() override {
    return std::make_unique<CudaStopwatch>(handle);
  }
  void synchronize(void* stream) override { call(cuda().stream_synchronize, stream); }

  std::uint64_t capture(void* stream) override {
    int status = 0;
    call_hot(driver_, handle, driver_.stream_capturing, stream, &status);
    if (status == 0) return 0;
    std::uint64_t number = 0;
    call(driver_.stream_capture_info, stream, &status, &number, nullptr, nullptr, nullptr);
    return number + 1;
  }

  const void* stream_identity(void* stream) override {
    thread_local char own_thread = 0;
    return reinterpret_cast<std::uintptr_t>(stream) == CudaDriver::stream_per_thread ? &own_thread
                                                                                     : stream;
  }

  void upload(void* stream, Address to, const void* from, std::int64_t bytes) override {
    if (bytes > 0) call(cuda().upload, pointer(to), from, std::size_t(bytes), stream);
    synchronize(stream);
  }
  void download(void* stream, void* to, Address from, std::int64_t bytes) override {
    if (bytes > 0) call(cuda().download, to, pointer(from), std::size_t(bytes), stream);
    synchronize(stream);
  }
  void copy(void* stream, Address to, Address from, std::int64_t bytes) override {
    if (bytes > 0) call(cuda().copy, pointer(to), pointer(from), std::size_t(bytes), stream);
  }
  void fill(void* stream, Address to, std::uint8_t value, std::int64_t bytes) override {
    if (bytes > 0) call(cuda().fill, pointer(to), value, std::size_t(bytes), stream);
  }

  void initialize(Address to, std::span<const std::byte> data, std::int64_t bytes) override {
    const Housekeeping scope(handle);
    Context::initialize(to, data, bytes);
  }

 private:
  template <class Call, class... Arguments>
  void call(const Call& function, Arguments... arguments) const {
    const Current current(handle);
    cuda().check(function, arguments...);
  }

  const CudaDriver& driver_ = cuda();
};

CudaContext& primary_context(int ordinal) {
  static std::mutex mutex;
  static auto& contexts = *new std::map<int, CudaContext>;
  const std::scoped_lock lock(mutex);
  return contexts.try_emplace(ordinal, ordinal).first->second;
}

}  // namespace

Context& cuda_context(int ordinal) { return primary_context(ordinal); }

Context& current_cuda_context() {
  // With one device there is nothing to ask, which spares each launch a call of the driver.
  static std::atomic<CudaContext*> only = nullptr;
  if (CudaContext* known = only.load(std::memory_order_acquire)) return *known;

  const CudaDriver* driver = CudaDriver::get();
  if (driver == nullptr) {
    throw DeviceError("a CUDA stream was given, but there is no CUDA driver with a device");
  }
  thread_local CudaContext* last = nullptr;
  Handle current = nullptr;
  driver->context_current(&current);
  if (last != nullptr && last->handle == current) return *last;

  // With no current context, the runtime API uses device 0 too.
  int device = 0;
  if (current != nullptr) driver->check(driver->context_device, &device);
  last = &primary_context(device);
  if (current != nullptr && current != last->handle) {
    throw UsageError(
        "the current CUDA context is not its device's primary one; use the runtime API or "
        "cuDevicePrimaryCtxRetain");
  }
  if (int count = 0; driver->device_count(&count) == 0 && count == 1) only = last;
  return *last;
}

}  // namespace hone::detail
