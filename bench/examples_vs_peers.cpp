// The SGEMM example against cuBLAS in plain f32, and the softmax example against a copy. It reads
// the configs in the folder that is its argument, by default examples/tuned_configs.

#include <fmt/core.h>

#include "bench/gemv_cases.hpp"
#include "examples/sgemm.hpp"
#include "examples/softmax.hpp"

namespace {

bool compare_sgemm(const bench::Queue& queue, const hone::LaunchOptions& options) {
  constexpr int n = 4096;
  constexpr std::int64_t count = std::int64_t{n} * n;
  const auto a = bench::random_array<float>(count, 1), b = bench::random_array<float>(count, 2);
  const auto c = bench::random_array<float>(count, 3),
             expected = bench::random_array<float>(count, 4);
  const hone::Launcher<example::Sgemm> sgemm({}, options);
  const float one = 1, zero = 0;
  // The default maths mode leaves TF32 off.
  const auto run_cublas = [&] {
    bench::check(cublasSgemm(queue.cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.get(), n,
                             a.get(), n, &zero, expected.get(), n),
                 "cublasSgemm");
  };
  const auto times = bench::median_us(
      queue.stream,
      {run_cublas, [&] { sgemm(queue.stream, {n, n, n}, c.get(), a.get(), b.get()); }});
  const bool agrees = bench::relative_difference(c.get(), expected.get(), count) < 1e-4;
  const auto teraflops = [](double time) { return 2.0 * count * n / time / 1e6; };
  fmt::print("sgemm 4096^3: cuBLAS {:.1f} TFLOP/s, hone {:.1f}, ratio {:.3f}{}\n",
             teraflops(times[0]), teraflops(times[1]), times[0] / times[1],
             agrees ? "" : "  WRONG");
  return agrees;
}

/// `kernels_tool run softmax` checks its results.
template <class T>
void compare_softmax(const bench::Queue& queue, const hone::LaunchOptions& options) {
  constexpr std::int64_t rows = 16384, cols = 4096, count = rows * cols;
  const auto floats = bench::random_array<float>(count, 1),
             x_memory = bench::random_array<float>(count, 2),
             y_memory = bench::random_array<float>(count, 3);
  T *x = reinterpret_cast<T*>(x_memory.get()), *y = reinterpret_cast<T*>(y_memory.get());
  const hone::Launcher convert(
      hone::map("convert", [](hone::Value<float> v) { return hone::cast<T>(v); }),
      {.pinned = hone::Settings{}});
  convert(queue.stream, {count}, x, floats.get());
  const hone::Launcher<example::Softmax<T>> softmax({}, options);
  const auto copy = [&] {
    bench::check(cudaMemcpyAsync(y, x, count * sizeof(T), cudaMemcpyDeviceToDevice, queue.stream),
                 "cudaMemcpyAsync");
  };
  const auto times =
      bench::median_us(queue.stream, {copy, [&] { softmax(queue.stream, {rows, cols}, y, x); }});
  const auto rate = [](double time) { return 2.0 * count * sizeof(T) / time / 1e3; };
  fmt::print("softmax {} 16384 x 4096: cudaMemcpy {:.0f} GB/s, hone {:.0f}, ratio {:.3f}\n",
             to_string(hone::type_of<T>), rate(times[0]), rate(times[1]), times[0] / times[1]);
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run([&] {
    const bench::Queue queue;
    const hone::LaunchOptions options{.configs = argc > 1 ? argv[1] : "examples/tuned_configs",
                                      .strict = true};
    compare_softmax<float>(queue, options);
    compare_softmax<hone::f16>(queue, options);
    return compare_sgemm(queue, options);
  });
}
