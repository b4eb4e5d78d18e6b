#include "runtime/cuda/module.hpp"

#include <map>

#include "runtime/compile/nvrtc.hpp"
#include "runtime/devices/device_wait.hpp"
#include "runtime/devices/shared_memory.hpp"

namespace hone::detail {
namespace {

using namespace cuda_calls;

/// An older driver cannot capture such a launch in a graph.
bool can_start_early() {
  constexpr int least_version = 12030;
  int version = 0;
  cuda().check(cuda().driver_version, &version);
  return version >= least_version;
}

class CudaFunction final : public Function {
 public:
  CudaFunction(Handle context, std::shared_ptr<void> module, const std::string& symbol,
               const Kernel& kernel, int& most_shared_bytes)
      : context_(context),
        module_(std::move(module)),
        block_(kernel.block),
        shared_bytes_(static_cast<int>(kernel.dynamic_shared_bytes)),
        starts_early_(kernel.may_start_early && can_start_early()) {
    const Housekeeping scope(context);
    cuda().check(cuda().module_function, &function_, module_.get(), symbol.c_str());
    // Static memory alone is the compiler's to refuse.
    if (shared_bytes_ == 0) return;
    check_fit(kernel.source.name);
    most_shared_bytes = std::max(most_shared_bytes, shared_bytes_);
    cuda().check(cuda().function_set, function_, CudaDriver::function_dynamic_shared_bytes,
                 most_shared_bytes);
  }

  void launch(void* stream, const std::array<std::int64_t, 3>& grid,
              std::span<const LaunchArgument> arguments, std::uint64_t* values,
              Stopwatch*) override {
    std::array<void*, max_kernel_arguments> pointers;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      pointers[i] = arguments[i].bytes > 8 ? reinterpret_cast<void*>(values[i]) : values + i;
    }
    if (starts_early_) {
      static constexpr CudaDriver::LaunchAttribute early{CudaDriver::launch_may_start_early, {1}};
      const CudaDriver::LaunchConfig config{
          {unsigned(grid[0]), unsigned(grid[1]), unsigned(grid[2])},
          {unsigned(block_[0]), unsigned(block_[1]), unsigned(block_[2])},
          unsigned(shared_bytes_),
          stream,
          &early,
          1};
      return call_hot(driver_, context_, driver_.launch_with, &config, function_, pointers.data(),
                      nullptr);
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
  void check_fit(const std::string& kernel) const {
    int declared = 0, device = 0, limit = 0;
    std::array<char, 256> name{};
    cuda().check(cuda().function_get, &declared, CudaDriver::function_static_shared_bytes,
                 function_);
    cuda().check(cuda().context_device, &device);
    cuda().check(cuda().device_attribute, &limit, CudaDriver::max_shared_bytes_opt_in, device);
    cuda().check(cuda().device_name, name.data(), static_cast<int>(name.size()) - 1, device);
    check_shared_bytes(kernel, declared, shared_bytes_, limit, name.data());
  }

  const CudaDriver& driver_ = cuda();
  Handle context_;
  std::shared_ptr<void> module_;
  Handle function_ = nullptr;
  std::array<int, 3> block_;
  int shared_bytes_;
  bool starts_early_;
};

class CudaModule final : public Module {
 public:
  CudaModule(Handle context, std::string_view image) : context_(context) {
    const Housekeeping scope(context);
    symbol_ = take_kernel_symbol(image);
    // A copy is aligned, and ends with the zero that PTX needs.
    const std::string copy(image);
    Handle module = nullptr;
    loading_ = announce_device_wait();
    cuda().check(cuda().module_load, &module, copy.c_str());
    module_ = own(context, module, cuda().module_unload);
  }

  std::shared_ptr<Function> function(const std::string& symbol, const Kernel& kernel) override {
    const auto step = std::move(loading_);
    // Kernels that differ only in their shared bytes have one source, and so one function, whose
    // limit must suit all of them that fit.
    return std::make_shared<CudaFunction>(context_, module_, symbol_.empty() ? symbol : symbol_,
                                          kernel, most_shared_bytes_[symbol]);
  }

 private:
  Handle context_;
  /// Set if the image names its own kernel.
  std::string symbol_;
  std::map<std::string, int> most_shared_bytes_;
  std::shared_ptr<void> module_;
  /// A driver may put the loading off until the first function is asked for.
  std::shared_ptr<void> loading_;
};

}  // namespace

std::shared_ptr<Module> load_cuda_module(CudaDriver::Handle context, std::string_view image) {
  return std::make_shared<CudaModule>(context, image);
}

}  // namespace hone::detail
