#include "runtime/opencl/module.hpp"

#include <atomic>
#include <cstdlib>
#include <utility>

#include "runtime/compile/compiling.hpp"
#include "runtime/devices/shared_memory.hpp"
#include "runtime/opencl/first_launch.hpp"

namespace hone::detail::opencl {
namespace {

using Signature = std::optional<std::vector<DeclaredParameter>>;

/// A lap runs from the start of its first kernel to the end of its last.
class OpenClStopwatch final : public Stopwatch {
 public:
  void start(void*) override { laps_.emplace_back(); }
  void stop(void*) override {}

  void add(cl_event event) {
    auto& [first, last] = laps_.back();
    last = {event, clReleaseEvent};
    if (!first) first = last;
  }

  std::vector<double> collect() override {
    std::vector<double> times;
    for (const auto& [first, last] : std::exchange(laps_, {})) {
      times.push_back(first ? double(when(last.get(), CL_PROFILING_COMMAND_END) -
                                     when(first.get(), CL_PROFILING_COMMAND_START)) /
                                  1000
                            : 0.0);
    }
    return times;
  }

 private:
  static cl_ulong when(cl_event event, cl_profiling_info moment) {
    cl_ulong nanoseconds = 0;
    check(clWaitForEvents(1, &event), "clWaitForEvents");
    check(clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, nullptr),
          "clGetEventProfilingInfo");
    return nanoseconds;
  }

  std::vector<std::pair<std::shared_ptr<_cl_event>, std::shared_ptr<_cl_event>>> laps_;
};

std::atomic_flag is_watched;
std::atomic<bool> driver_has_ended = false;

class OpenClFunction final : public Function {
 public:
  OpenClFunction(const Program& program, cl_device_id device, const std::string& symbol,
                 const Kernel& kernel, Signature signature)
      : signature_(std::move(signature)),
        device_(device),
        block_(kernel.block),
        ends_early_(ends_ahead_of_statics(device)) {
    cl_int status = CL_SUCCESS;
    cl_kernel created = clCreateKernel(program.get(), symbol.c_str(), &status);
    kernel_ = own(created, clReleaseKernel, status, "clCreateKernel");
    if (!kernel.source.hand_written) return;
    // No argument is set yet, so the driver counts only what the source declares.
    check_shared_bytes(kernel.source.name, resources().shared_bytes.value_or(0),
                       kernel.shared_bytes,
                       static_cast<std::int64_t>(
                           query<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE)),
                       device_text(device, CL_DEVICE_NAME));
  }

  void launch(void* stream, const std::array<std::int64_t, 3>& grid,
              std::span<const LaunchArgument> arguments, std::uint64_t* values,
              Stopwatch* stopwatch) override {
    if (ends_early_ && driver_has_ended) {
      throw DeviceError(
          "the program is ending, and Intel's OpenCL has shut down. It does so ahead of the "
          "destructor of any static object that was made before the first launch");
    }
    std::array<std::size_t, 3> local{};
    std::array<std::size_t, 3> global{};
    for (std::size_t i = 0; i < 3; ++i) {
      local[i] = block_[i];
      global[i] = grid[i] * block_[i];
    }
    // A kernel object holds its arguments, so threads take turns with it.
    const std::scoped_lock lock(mutex_);
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      const LaunchArgument& argument = arguments[i];
      const bool is_local = argument.kind == LaunchArgument::Kind::local;
      const void* value =
          argument.wide.empty() ? static_cast<const void*>(values + i) : argument.wide.data();
      check(clSetKernelArg(kernel_.get(), i, is_local ? argument.bits : argument.bytes,
                           is_local ? nullptr : value),
            "clSetKernelArg");
    }
    std::optional<FirstLaunch> first;
    if (!has_run_) first.emplace(as_queue(stream), device_);
    cl_event event = nullptr;
    check(clEnqueueNDRangeKernel(as_queue(stream), kernel_.get(), 3, nullptr, global.data(),
                                 local.data(), 0, nullptr,
                                 stopwatch != nullptr || first ? &event : nullptr),
          "clEnqueueNDRangeKernel");
    // Handlers run in reverse, so this one comes just ahead of those that a first launch has added.
    if (ends_early_ && !is_watched.test_and_set()) std::atexit([] { driver_has_ended = true; });
    has_run_ = true;
    if (first) first->follow(event);
    if (stopwatch != nullptr) return static_cast<OpenClStopwatch*>(stopwatch)->add(event);
    if (first) clReleaseEvent(event);
  }

  [[nodiscard]] Resources resources() const override {
    cl_ulong bytes = 0;
    const cl_int status = clGetKernelWorkGroupInfo(kernel_.get(), device_, CL_KERNEL_LOCAL_MEM_SIZE,
                                                   sizeof bytes, &bytes, nullptr);
    return status == CL_SUCCESS ? Resources{.shared_bytes = static_cast<std::int64_t>(bytes)}
                                : Resources{};
  }

  [[nodiscard]] Signature parameters() const override { return signature_; }

 private:
  Signature signature_;
  cl_device_id device_;
  std::shared_ptr<_cl_kernel> kernel_;
  std::array<int, 3> block_;
  bool ends_early_;
  std::mutex mutex_;
  bool has_run_ = false;
};

class OpenClModule final : public Module {
 public:
  OpenClModule(Program program, cl_device_id device, Signature signature)
      : program_(std::move(program)), device_(device), signature_(std::move(signature)) {}
  std::shared_ptr<Function> function(const std::string& symbol, const Kernel& kernel) override {
    return std::make_shared<OpenClFunction>(program_, device_, symbol, kernel, signature_);
  }

 private:
  Program program_;
  cl_device_id device_;
  Signature signature_;
};

}  // namespace

std::shared_ptr<Module> load_module(cl_context context, cl_device_id device,
                                    std::string_view image) {
  Signature signature = take_signature(image);
  const std::size_t size = image.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(image.data());
  cl_int status = CL_SUCCESS;
  cl_program created =
      clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &status);
  Program program = own(created, clReleaseProgram, status, "clCreateProgramWithBinary");
  const Compiling compiling;
  check(clBuildProgram(created, 1, &device, "", nullptr, nullptr), "clBuildProgram");
  return std::make_shared<OpenClModule>(std::move(program), device, std::move(signature));
}

std::unique_ptr<Stopwatch> new_stopwatch() { return std::make_unique<OpenClStopwatch>(); }

}  // namespace hone::detail::opencl
