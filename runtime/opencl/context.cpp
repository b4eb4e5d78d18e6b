#include <fcntl.h>
#include <fmt/format.h>

#include <map>
#include <mutex>
#include <utility>

#include "hone/dsl/error.hpp"
#include "runtime/compile/compiling.hpp"
#include "runtime/compile/includes.hpp"
#include "runtime/devices/platform.hpp"
#include "runtime/devices/process_state.hpp"
#include "runtime/opencl/build_log.hpp"
#include "runtime/opencl/module.hpp"
#include "runtime/opencl/observations.hpp"
#include "runtime/opencl/pocl_faults.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

using opencl::check;
using opencl::own;
using opencl::Program;
using opencl::query;

/// What takes a queue is refused in a forked child.
cl_command_queue usable_queue(void* stream) {
  refuse_if_inherited(Backend::opencl);
  return opencl::as_queue(stream);
}

/// For what the caller may hold while a forked child ends, where releasing it could hang.
template <class Object>
std::shared_ptr<void> own_unless_inherited(Object* handle, cl_int (*release)(Object*),
                                           cl_int status, const char* function) {
  check(status, function);
  return std::shared_ptr<Object>(handle, [release](Object* owned) {
    if (!is_inherited(Backend::opencl)) release(owned);
  });
}

cl_mem buffer(Address address) { return static_cast<cl_mem>(address.memory); }

class OpenClContext final : public Context {
 public:
  /// With no context, it makes one. It keeps the caller's alive, so that its handle is not reused.
  OpenClContext(cl_device_id device, cl_context context) : device_(device), context_(context) {
    cl_int status = CL_SUCCESS;
    if (context != nullptr) {
      status = clRetainContext(context);
    } else {
      context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    }
    check(status, "clCreateContext");
    const auto& devices = opencl::all_devices();
    id = fmt::format("opencl:{}", std::ranges::find(devices, device) - devices.begin());
    info = opencl::describe(device);
    driver = opencl::device_text(device, CL_DRIVER_VERSION);
    hardware = opencl::hardware_of(device);
    pocl_faults_ = opencl::PoclFaults(opencl::pocl_on_a_cpu(device));
  }

  [[nodiscard]] cl_context handle() const { return context_; }

  std::string toolchain() override {
    return opencl::device_text(device_, CL_DEVICE_VERSION) + pocl_faults_.note();
  }

  std::string compile(const KernelSource& source) override {
    refuse_if_inherited(Backend::opencl);
    refuse_if_ending(Backend::opencl);
    const char* text = source.text.c_str();
    cl_int status = CL_SUCCESS;
    cl_program created = clCreateProgramWithSource(context_, 1, &text, nullptr, &status);
    const Program program = own(created, clReleaseProgram, status, "clCreateProgramWithSource");
    check_includes(source);
    std::string options =
        (source.hand_written ? "-cl-kernel-arg-info " : "-w ") + join(source.options, " ");
    options += pocl_faults_.options(source);
    // Drivers split their options at blanks, and disagree on quotes. A descriptor's name has
    // neither.
    std::vector<Descriptor> folders;
    for (const std::string& folder : source.include_paths) {
      if (folder.find_first_of(" \t\"'") == std::string::npos) {
        options += " -I " + folder;
      } else if (Descriptor opened(open(folder.c_str(), O_PATH | O_CLOEXEC)); opened) {
        options +=
            fmt::format(" -I /proc/self/fd/{}", folders.emplace_back(std::move(opened)).get());
      }
    }
    const Compiling compiling;
    status = clBuildProgram(created, 1, &device_, options.c_str(), nullptr, nullptr);
    if (status != CL_SUCCESS) {
      throw CompileError(fmt::format("{}: clBuildProgram failed (OpenCL error {})\n{}", source.name,
                                     status, with_own_lines(build_log(created), source.text)));
    }
    return (source.hand_written ? opencl::signature_line(created, source.name) : "") +
           binary(created);
  }

  std::shared_ptr<Module> load(std::string_view image) override {
    refuse_if_inherited(Backend::opencl);
    refuse_if_ending(Backend::opencl);
    return opencl::load_module(context_, device_, image);
  }

  std::shared_ptr<void> allocate(std::int64_t bytes) override {
    refuse_if_inherited(Backend::opencl);
    cl_int status = CL_SUCCESS;
    cl_mem created = clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    return own_unless_inherited(created, clReleaseMemObject, status, "clCreateBuffer");
  }

  std::shared_ptr<void> part_of(const std::shared_ptr<void>& whole, std::int64_t offset,
                                std::int64_t bytes) override {
    const cl_buffer_region region{std::size_t(offset), std::size_t(bytes)};
    cl_int status = CL_SUCCESS;
    cl_mem created = clCreateSubBuffer(static_cast<cl_mem>(whole.get()), 0,
                                       CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    return own_unless_inherited(created, clReleaseMemObject, status, "clCreateSubBuffer");
  }

  std::shared_ptr<void> create_stream() override {
    refuse_if_inherited(Backend::opencl);
    cl_int status = CL_SUCCESS;
    cl_command_queue created =
        clCreateCommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE, &status);
    return own_unless_inherited(created, clReleaseCommandQueue, status, "clCreateCommandQueue");
  }
  std::unique_ptr<Stopwatch> create_stopwatch() override { return opencl::new_stopwatch(); }
  void synchronize(void* stream) override { check(clFinish(usable_queue(stream)), "clFinish"); }
  std::function<void()> mark(void* stream) override {
    cl_event made = nullptr;
    const cl_int status = clEnqueueMarkerWithWaitList(usable_queue(stream), 0, nullptr, &made);
    auto event = own_unless_inherited(made, clReleaseEvent, status, "clEnqueueMarkerWithWaitList");
    check(clFlush(usable_queue(stream)), "clFlush");
    return
        [made, event = std::move(event)] { check(clWaitForEvents(1, &made), "clWaitForEvents"); };
  }
  std::uint64_t capture(void*) override { return 0; }
  const void* stream_identity(void* stream) override { return stream; }

  void upload(void* stream, Address to, const void* from, std::int64_t bytes) override {
    if (bytes > 0) {
      check(clEnqueueWriteBuffer(usable_queue(stream), buffer(to), CL_TRUE, to.offset, bytes, from,
                                 0, nullptr, nullptr),
            "clEnqueueWriteBuffer");
    }
    synchronize(stream);
  }

  void download(void* stream, void* to, Address from, std::int64_t bytes) override {
    if (bytes == 0) return synchronize(stream);
    check(clEnqueueReadBuffer(usable_queue(stream), buffer(from), CL_TRUE, from.offset, bytes, to,
                              0, nullptr, nullptr),
          "clEnqueueReadBuffer");
  }

  void copy(void* stream, Address to, Address from, std::int64_t bytes) override {
    if (bytes == 0) return;
    check(clEnqueueCopyBuffer(usable_queue(stream), buffer(from), buffer(to), from.offset,
                              to.offset, bytes, 0, nullptr, nullptr),
          "clEnqueueCopyBuffer");
  }

  void fill(void* stream, Address to, std::uint8_t value, std::int64_t bytes) override {
    if (bytes == 0) return;
    // Drivers write a pattern at a time, so the longest that fits is the fastest.
    std::array<std::uint8_t, 16> pattern{};
    pattern.fill(value);
    std::size_t width = pattern.size();
    while ((to.offset | bytes) % width != 0) width /= 2;
    check(clEnqueueFillBuffer(usable_queue(stream), buffer(to), pattern.data(), width, to.offset,
                              bytes, 0, nullptr, nullptr),
          "clEnqueueFillBuffer");
  }

 private:
  std::string build_log(cl_program program) const {
    std::size_t size = 0;
    clGetProgramBuildInfo(program, device_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    clGetProgramBuildInfo(program, device_, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    return std::string(trim(log.substr(0, log.find('\0'))));
  }

  /// The caller's context may have several devices, of which the program was built for one.
  std::string binary(cl_program program) const {
    const auto count = query<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    const auto get = [&]<class T>(cl_program_info name, std::vector<T>& values) {
      // NOLINTNEXTLINE(bugprone-sizeof-expression): the values are handles and pointers.
      check(clGetProgramInfo(program, name, count * sizeof(T), static_cast<void*>(values.data()),
                             nullptr),
            "clGetProgramInfo");
    };
    std::vector<cl_device_id> devices(count);
    std::vector<std::size_t> sizes(count);
    get(CL_PROGRAM_DEVICES, devices);
    get(CL_PROGRAM_BINARY_SIZES, sizes);
    std::vector<std::string> images(count);
    std::vector<char*> pointers(count);
    for (cl_uint i = 0; i < count; ++i) {
      images[i].resize(sizes[i]);
      pointers[i] = images[i].data();
    }
    get(CL_PROGRAM_BINARIES, pointers);
    return images.at(std::ranges::find(devices, device_) - devices.begin());
  }

  cl_device_id device_;
  cl_context context_;
  opencl::PoclFaults pocl_faults_;
};

/// `context` may be null, for hone's own.
Context& context_for(cl_device_id device, cl_context context) {
  refuse_if_inherited(Backend::opencl);
  static std::mutex mutex;
  static auto& contexts =
      *new std::map<std::pair<cl_device_id, cl_context>, std::shared_ptr<OpenClContext>>;
  const std::scoped_lock lock(mutex);
  auto& entry = contexts[{device, context}];
  if (!entry) {
    entry = std::make_shared<OpenClContext>(device, context);
    contexts[{device, entry->handle()}] = entry;
  }
  return *entry;
}

class OpenClPlatform final : public Platform {
 public:
  [[nodiscard]] std::vector<DeviceInfo> devices() const override {
    // A static destructor may open a device, when a driver can no longer be asked.
    static const auto& described = *new auto([] {
      std::vector<DeviceInfo> found;
      for (cl_device_id device : opencl::all_devices()) found.push_back(opencl::describe(device));
      return found;
    }());
    return described;
  }
  [[nodiscard]] Context& open(int ordinal) const override {
    return context_for(opencl::all_devices().at(ordinal), nullptr);
  }
  [[nodiscard]] std::vector<Observation> observe_drivers() const override {
    return opencl::observe_drivers();
  }
  [[nodiscard]] std::vector<Observation> observe(int ordinal) const override {
    return opencl::observe(opencl::all_devices().at(ordinal));
  }
  [[nodiscard]] std::optional<std::int64_t> buffer_bytes(void* memory) const override {
    return query<std::size_t>(clGetMemObjectInfo, static_cast<cl_mem>(memory), CL_MEM_SIZE);
  }
};

Context& opencl_context_of(_cl_command_queue* queue) {
  refuse_if_inherited(Backend::opencl);
  auto* const context = query<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  if (context == nullptr) throw UsageError("the OpenCL queue is not valid");
  const auto properties =
      query<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    throw UsageError("the OpenCL queue runs out of order; a plan's launches need an in-order one");
  }
  return context_for(query<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE), context);
}

}  // namespace

const Platform& opencl_platform() {
  static const auto& platform = *new OpenClPlatform;
  return platform;
}

}  // namespace hone::detail

hone::Stream::Stream(_cl_command_queue* opencl_queue)
    : device_(detail::opencl_context_of(opencl_queue)), native_(opencl_queue) {}
