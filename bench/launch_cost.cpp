// What a launch costs the host, against a bare cuLaunchKernel: a warm one, one of 10,000 sizes, and
// the first of a new process.

#include <cuda.h>
#include <fmt/format.h>

#include <chrono>
#include <cstdlib>

#include "bench/gemv_cases.hpp"
#include "dsl/describe/workload.hpp"
#include "examples/rms_norm.hpp"
#include "hone/gemm.hpp"
#include "runtime/compile/nvrtc.hpp"

namespace {

using hone::GemvProblem;
using hone::detail::LaunchArgument;

double microseconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

/// The driver is found through the runtime, so that this builds and links with no driver.
template <class Function>
Function* driver(const char* name) {
  void* function = nullptr;
  bench::check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), name);
  return reinterpret_cast<Function*>(function);
}

/// The launch that hone makes for a problem, with everything worked out ahead.
class BareLaunch {
 public:
  BareLaunch(const GemvProblem& p, hone::Device device, std::vector<void*> buffers) {
    const hone::Workload workload = hone::Gemv<float>{};
    const auto plan = hone::detail::make_plan(
        workload, workload.problem(hone::detail::to_settings(p), device.info()),
        hone::gemv_launcher<float>().look_up(device, p).config, device.info());
    const auto& kernel = plan.kernels.at(0);
    const auto& launch = plan.stages.at(0).launches.at(0);
    CUmodule module = nullptr;
    const std::string image = hone::detail::compile_cuda(kernel.source, device.info().architecture);
    bench::check(driver<decltype(cuModuleLoadData)>("cuModuleLoadData")(&module, image.c_str()),
                 "cuModuleLoadData");
    bench::check(driver<decltype(cuModuleGetFunction)>("cuModuleGetFunction")(
                     &function_, module, kernel.source.name.c_str()),
                 "cuModuleGetFunction");
    grid_ = {unsigned(launch.grid[0]), unsigned(launch.grid[1])};
    block_ = unsigned(kernel.block[0]);
    for (std::size_t slot = buffers.size(); slot < plan.slots.size(); ++slot) {
      bench::check(cudaMalloc(&buffers.emplace_back(), plan.slots[slot].bytes() + 1), "cudaMalloc");
      bench::check(cudaMemset(buffers.back(), 0, plan.slots[slot].bytes()), "cudaMemset");
    }
    for (const LaunchArgument& argument : launch.arguments) {
      values_.push_back(argument.kind == LaunchArgument::Kind::buffer
                            ? reinterpret_cast<std::uintptr_t>(buffers[argument.slot])
                            : argument.bits);
    }
    for (std::uint64_t& value : values_) pointers_.push_back(&value);
  }

  void operator()(cudaStream_t stream) {
    bench::check(launch_(function_, grid_[0], grid_[1], 1, block_, 1, 1, 0, stream,
                         pointers_.data(), nullptr),
                 "cuLaunchKernel");
  }

 private:
  decltype(cuLaunchKernel)* launch_ = driver<decltype(cuLaunchKernel)>("cuLaunchKernel");
  CUfunction function_ = nullptr;
  std::array<unsigned, 2> grid_{};
  unsigned block_ = 0;
  std::vector<std::uint64_t> values_;
  std::vector<void*> pointers_;
};

struct Arrays {
  std::shared_ptr<float> y = bench::random_array<float>(1 << 20, 1),
                         a = bench::random_array<float>(1 << 24, 2),
                         x = bench::random_array<float>(1 << 20, 3);
  void multiply(cudaStream_t stream, const GemvProblem& p) const {
    hone::gemv(stream, p, y.get(), a.get(), x.get());
  }
};

const std::vector<GemvProblem> shapes{{851, 933},      {851, 933, 0, true}, {64, 64},
                                      {1000, 16},      {16, 20000},         {20000, 16, 0, true},
                                      {500, 500, 512}, {128, 2048, 0, true}};

void compare_warm_launches(cudaStream_t stream, const Arrays& arrays) {
  // Few enough launches that the driver's queue never fills, so that the host's own time shows.
  constexpr int rounds = 25;
  constexpr int repeats = 501;
  std::vector<std::unique_ptr<BareLaunch>> bare;
  bare.reserve(shapes.size());
  for (const GemvProblem& p : shapes) {
    bare.push_back(std::make_unique<BareLaunch>(
        p, hone::Device("cuda:0"),
        std::vector<void*>{arrays.y.get(), arrays.a.get(), arrays.x.get()}));
  }
  const auto cost = [&](const auto& launch) {
    bench::check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    return microseconds([&] {
             for (std::size_t i = 0; i < rounds * shapes.size(); ++i) launch(i % shapes.size());
           }) /
           double(rounds * shapes.size());
  };
  std::vector<hone::Bound<hone::Gemv<float>>> bound;
  bound.reserve(shapes.size());
  for (const GemvProblem& p : shapes)
    bound.push_back(hone::gemv_launcher<float>().bind(hone::Device("cuda:0"), p));
  std::vector<double> of_bare, of_hone, of_bound;
  for (int i = 0; i < repeats; ++i) {
    of_bare.push_back(cost([&](std::size_t shape) { (*bare[shape])(stream); }));
    of_hone.push_back(cost([&](std::size_t shape) { arrays.multiply(stream, shapes[shape]); }));
    of_bound.push_back(cost([&](std::size_t shape) {
      bound[shape](stream, arrays.y.get(), arrays.a.get(), arrays.x.get());
    }));
  }
  fmt::print(
      "warm launch: cuLaunchKernel {:.3f} µs, hone::gemv {:.3f} µs, ratio {:.3f}; a Bound {:.3f} "
      "µs\n",
      bench::median(of_bare), bench::median(of_hone),
      bench::median(of_hone) / bench::median(of_bare), bench::median(of_bound));
}

/// Against one small kernel that is launched again and again, which is the least that a launch
/// costs.
void compare_sizes(const char* title, cudaStream_t stream, const Arrays& arrays,
                   const std::function<void(std::int64_t)>& launch) {
  constexpr int sizes = 10'000, batch = 200, cycles = 5, scatter = 3571;
  BareLaunch bare(shapes[2], hone::Device("cuda:0"),
                  {arrays.y.get(), arrays.a.get(), arrays.x.get()});
  const auto cost = [&](int first, const auto& each) {
    bench::check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    return microseconds([&] {
      for (int i = first; i < first + batch; ++i) each(1 + i * scatter % sizes);
    });
  };
  std::vector<double> of_bare, of_hone;
  for (int cycle = 0; cycle <= cycles; ++cycle) {
    double bare_us = 0, hone_us = 0;
    for (int first = 0; first < sizes; first += batch) {
      bare_us += cost(first, [&](std::int64_t) { bare(stream); });
      hone_us += cost(first, launch);
    }
    if (cycle == 0) continue;  // It has loaded the kernels.
    of_bare.push_back(bare_us / sizes);
    of_hone.push_back(hone_us / sizes);
  }
  fmt::print("10,000 sizes of {}: cuLaunchKernel {:.3f} µs, hone {:.3f} µs, ratio {:.3f}\n", title,
             bench::median(of_bare), bench::median(of_hone),
             bench::median(of_hone) / bench::median(of_bare));
}

void compare_sizes(cudaStream_t stream, const Arrays& arrays) {
  constexpr std::int64_t side = 256;
  compare_sizes("hone::gemv", stream, arrays,
                [&](std::int64_t size) { arrays.multiply(stream, {500 + size, side}); });
  const auto matrix = [&](std::int64_t number) {
    return reinterpret_cast<hone::bf16*>(arrays.a.get()) + number * 10'000 * side;
  };
  const auto quiet = [](const std::string&) {};
  example::rms_norm.configure({.warn = quiet});
  compare_sizes("RMSNorm, a tile kernel", stream, arrays, [&](std::int64_t rows) {
    const hone::tiles::Shape shape{rows, side};
    example::rms_norm(stream, {matrix(0), shape}, {matrix(1), shape}, {matrix(2), shape},
                      {matrix(3), {side}}, 1e-5F);
  });
  hone::gemm_kernel<hone::bf16>().configure({.warn = quiet});
  compare_sizes("hone::gemm", stream, arrays, [&](std::int64_t m) {
    hone::gemm(stream, {m, side, side, false, true}, matrix(0), matrix(1), matrix(2));
  });
}

/// In a new process: the context and the buffers exist, and hone has not been touched.
void time_first_launch() {
  const Arrays arrays;
  const double time = microseconds([&] {
    arrays.multiply(nullptr, shapes[0]);
    bench::check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  });
  fmt::print("first launch of a process: {:.2f} ms\n", time / 1000);
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run([&] {
    if (argc > 1 && std::string_view(argv[1]) == "first") {
      time_first_launch();
      return true;
    }
    cudaStream_t stream = nullptr;
    bench::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
    hone::gemv_launcher<float>().configure({.warn = [](const std::string&) {}});
    const Arrays arrays;
    compare_warm_launches(stream, arrays);
    compare_sizes(stream, arrays);
    fmt::print("Run this again with the word `first`, now that the binary cache is warm.\n");
    return true;
  });
}
