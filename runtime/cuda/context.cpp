#include <fmt/format.h>

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/compile/nvrtc.hpp"
#include "runtime/cuda/cupti.hpp"
#include "runtime/cuda/module.hpp"
#include "runtime/cuda/observations.hpp"
#include "runtime/devices/device_wait.hpp"
#include "runtime/devices/platform.hpp"
#include "runtime/devices/process_state.hpp"

namespace hone::detail {
namespace {

using namespace cuda_calls;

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

class CudaContext final : public Context {
 public:
  explicit CudaContext(int ordinal) : ordinal_(ordinal) {
    Uuid uuid{};
    cuda().check(cuda().device_get, &device_, ordinal);
    cuda().check(cuda().device_uuid, uuid.data(), device_);
    id = fmt::format("cuda:{}", ordinal);
    info = cuda_devices().at(ordinal);
    driver = cuda_driver_version();
    hardware = hardware_with(uuid);
  }

  /// The context is made at its first use. Until then a worker can have a GPU that takes only one
  /// process at a time.
  [[nodiscard]] Handle handle() const {
    const Handle known = handle_.load(std::memory_order_acquire);
    return known != nullptr ? known : retain();
  }

  std::string toolchain() override { return nvrtc_version(info.architecture); }
  std::string compile(const KernelSource& source) override {
    refuse_if_ending(Backend::cuda);
    if (toolchain().empty()) throw CompileError(find_nvrtc(info.architecture).failure());
    return compile_cuda(source, info.architecture);
  }
  std::shared_ptr<Module> load(std::string_view image) override {
    refuse_if_inherited(Backend::cuda);
    return load_cuda_module(handle(), image);
  }

  std::shared_ptr<void> allocate(std::int64_t bytes) override {
    refuse_if_inherited(Backend::cuda);
    const Housekeeping scope(handle());
    CudaDriver::Pointer memory = 0;
    cuda().check(cuda().allocate, &memory, static_cast<std::size_t>(bytes));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the runtime API hands out the same as a pointer.
    return {reinterpret_cast<void*>(memory), [context = handle()](void* owned) {
              if (is_inherited(Backend::cuda)) return;
              const Housekeeping release(context);
              const auto step = announce_device_wait();
              cuda().free(pointer({owned}));
            }};
  }

  void encode(EncodedTensorMap& map, const TensorRecipe& recipe, Type type, Address buffer,
              FormulaValues numbers) override {
    constexpr std::size_t most = TensorRecipe::most_dimensions;
    std::array<std::uint64_t, most> sizes{}, strides{};
    std::array<unsigned, most> box{};
    constexpr std::array<unsigned, most> steps{1, 1, 1, 1, 1};
    for (std::size_t i = 0; i < recipe.dimensions.size(); ++i) {
      const TensorRecipe::Dimension& own = recipe.dimensions[i];
      sizes[i] = value_of(own.size_formula, own.size, numbers);
      strides[i] = value_of(own.stride_formula, own.stride, numbers) * size_of(type);
      box[i] = own.box;
    }
    // A copy moves bits, so the driver's unsigned type of that size will do.
    const int kind = size_of(type) == 8 ? 4 : size_of(type) / 2;
    const int swizzle = recipe.swizzle == 128 ? 3 : recipe.swizzle / 32;
    constexpr int no_interleaving = 0, fetch_128_bytes = 2, fetch_256_bytes = 3,
                  fill_with_zeros = 0;
    // Rows that start inside a line of the cache are slower with a wider fetch.
    const int fetch = strides[1] % 128 == 0 ? fetch_256_bytes : fetch_128_bytes;
    call_hot(driver_, handle(), driver_.encode_tensor_map, &map, kind,
             unsigned(recipe.dimensions.size()), pointer(buffer), sizes.data(), &strides[1],
             box.data(), steps.data(), no_interleaving, swizzle, fetch, fill_with_zeros);
  }

  std::shared_ptr<void> create_stream() override {
    refuse_if_inherited(Backend::cuda);
    const Housekeeping scope(handle());
    Handle stream = nullptr;
    const int status = cuda().stream_create(&stream, CudaDriver::stream_non_blocking);
    // A static destructor may want a stream only to wait on it, and must not have to catch.
    if (status == CudaDriver::shut_down) return nullptr;
    if (status != 0) cuda().fail(cuda().stream_create.name, status);
    return {stream, [context = handle()](Handle owned) {
              if (is_inherited(Backend::cuda)) return;
              const Housekeeping release(context);
              cuda().stream_destroy(owned);
            }};
  }
  std::unique_ptr<Stopwatch> create_stopwatch() override {
    return std::make_unique<CudaStopwatch>(handle());
  }
  std::unique_ptr<CounterReader> create_counter_reader(
      const std::vector<std::string>& names) override {
    return cupti_reader(handle(), ordinal_, names);
  }
  void synchronize(void* stream) override {
    refuse_if_inherited(Backend::cuda);
    const Current current(handle());
    const int status = cuda().stream_synchronize(stream);
    if (status != 0 && status != CudaDriver::shut_down)
      cuda().fail(cuda().stream_synchronize.name, status);
  }

  std::function<void()> mark(void* stream) override {
    Handle made = nullptr;
    call(cuda().event_create, &made, CudaDriver::event_untimed);
    auto event = own(handle(), made, cuda().event_destroy);
    call(cuda().event_record, made, stream);
    return [this, event = std::move(event)] { call(cuda().event_synchronize, event.get()); };
  }

  void spare_other_captures() override {
    int mode = CudaDriver::capture_mode_relaxed;
    call(cuda().exchange_capture_mode, &mode);
  }

  std::uint64_t capture(void* stream) override {
    int status = 0;
    call_hot(driver_, handle(), driver_.stream_capturing, stream, &status);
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
    const Housekeeping scope(handle());
    Context::initialize(to, data, bytes);
  }

 private:
  /// Threads that meet here all get the one primary context.
  Handle retain() const {
    Handle made = nullptr;
    const int status = cuda().retain_primary(&made, device_);
    // A static destructor may still make a stream. Each call on it then says the same.
    if (status == CudaDriver::shut_down) return nullptr;
    if (status != 0) {
      constexpr int unavailable = 46, invalid_device = 101;
      if (status == unavailable || status == invalid_device) refuse_for_its_mode();
      cuda().fail(cuda().retain_primary.name, status);
    }
    handle_.store(made, std::memory_order_release);
    return made;
  }

  void refuse_for_its_mode() const {
    const int mode = cuda_attribute(ordinal_, CudaDriver::compute_mode);
    if (mode == CudaDriver::prohibited_mode)
      throw DeviceError(fmt::format("{} is in prohibited mode, so no process can use it", id));
    if (mode != CudaDriver::exclusive_mode) return;
    throw DeviceError(fmt::format(
        "{} is in exclusive-process mode, and another process has a context on it. hone tunes in a "
        "process of its own, so a program must tune before it makes a Stream or a Buffer, or uses "
        "CUDA in any other way. Or record its problems with HONE_RECORD, and run `hone tune "
        "--problems` after it has ended",
        id));
  }

  template <class Call, class... Arguments>
  void call(const Call& function, Arguments... arguments) const {
    refuse_if_inherited(Backend::cuda);
    const Current current(handle());
    cuda().check(function, arguments...);
  }

  const CudaDriver& driver_ = cuda();
  int ordinal_, device_ = 0;
  mutable std::atomic<Handle> handle_ = nullptr;
};

CudaContext& primary_context(int ordinal) {
  refuse_if_inherited(Backend::cuda);
  static std::mutex mutex;
  static auto& contexts = *new std::map<int, CudaContext>;
  const std::scoped_lock lock(mutex);
  return contexts.try_emplace(ordinal, ordinal).first->second;
}

class CudaPlatform final : public Platform {
 public:
  [[nodiscard]] std::vector<DeviceInfo> devices() const override { return cuda_devices(); }
  [[nodiscard]] Context& open(int ordinal) const override { return primary_context(ordinal); }
  [[nodiscard]] Target target(int ordinal) const override {
    const DeviceInfo& device = cuda_devices().at(ordinal);
    return {device, nvrtc_version(device.architecture), cuda_driver_version()};
  }
  [[nodiscard]] std::string trouble() const override {
    const CudaStart& start = cuda_start();
    return start.advice.empty() ? "" : fmt::format("{}. {}", start.cause, start.advice);
  }
  [[nodiscard]] bool is_exclusive(int ordinal) const override {
    return cuda_attribute(ordinal, CudaDriver::compute_mode) == CudaDriver::exclusive_mode;
  }
  [[nodiscard]] std::vector<Observation> observe_drivers() const override {
    return observe_cuda_driver();
  }
  [[nodiscard]] std::vector<Observation> observe(int ordinal) const override {
    return observe_cuda_device(ordinal);
  }
  [[nodiscard]] std::string compile(const KernelSource& source, int architecture) const override {
    return compile_cuda(source, architecture);
  }
  void note_toolchain(int architecture) const override { note_nvrtc_version(architecture); }
  [[nodiscard]] std::string missing_toolchain(int architecture) const override {
    return find_nvrtc(architecture).failure();
  }
};

/// That of the thread's current device.
Context& current_cuda_context() {
  // With one device there is nothing to ask, which spares each launch a call of the driver.
  static std::atomic<CudaContext*> only = nullptr;
  if (CudaContext* known = only.load(std::memory_order_acquire)) return *known;

  const CudaDriver* driver = CudaDriver::get();
  if (driver == nullptr) {
    const std::string trouble = cuda_platform().trouble();
    throw DeviceError("a CUDA stream was given, but there is no CUDA driver with a device" +
                      (trouble.empty() ? "" : ": " + trouble));
  }
  thread_local CudaContext* last = nullptr;
  Handle current = nullptr;
  driver->context_current(&current);
  if (last != nullptr && last->handle() == current) return *last;

  // With no current context, the runtime API uses device 0 too.
  int device = 0;
  if (current != nullptr) driver->check(driver->context_device, &device);
  last = &primary_context(device);
  if (current != nullptr && current != last->handle()) {
    throw UsageError(
        "the current CUDA context is not its device's primary one; use the runtime API or "
        "cuDevicePrimaryCtxRetain");
  }
  if (int count = 0; driver->device_count(&count) == 0 && count == 1) only = last;
  return *last;
}

}  // namespace

const Platform& cuda_platform() {
  static const auto& platform = *new CudaPlatform;
  return platform;
}

}  // namespace hone::detail

hone::Stream::Stream(CUstream_st* cuda_stream)
    : device_(detail::current_cuda_context()), native_(cuda_stream) {}
