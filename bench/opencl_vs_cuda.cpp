// The same workloads on one GPU through both back ends, each with its own tuned configs, timed by
// Bound::time with a cold cache.

#include <fmt/format.h>

#include "bench/gemv_cases.hpp"
#include "hone/stream.hpp"

namespace {

using hone::Buffer;
using hone::Stream;

constexpr hone::TimingOptions timing{.repeats = 41};

template <class T>
std::vector<T> random_values(std::int64_t count) {
  std::vector<T> values(count);
  hone::parallel_for(count, [&](std::int64_t begin, std::int64_t end) {
    for (auto i = begin; i < end; ++i)
      values[i] = T(std::int64_t(hone::random_bits(1, i))) * T(0x1p-63);
  });
  return values;
}

/// Strict, so that no figure comes from a config that was tuned for something else.
template <class W, class... Arguments>
double time_us(const Stream& stream, const typename W::Problem& problem, Arguments&&... arguments) {
  const hone::Launcher<W> launcher(W{}, {.strict = true});
  return launcher.bind(stream.device(), problem).time(stream, timing, arguments...).median_us;
}

template <class T>
std::vector<double> stream_times(const Stream& stream, const std::vector<T>& values) {
  const std::int64_t n = std::ssize(values);
  const Buffer<T> x(stream, values), y(stream, values);
  Buffer<T> out(stream.device(), n);
  return {time_us<hone::StreamCopy<T>>(stream, {n}, out, x),
          time_us<hone::StreamScale<T>>(stream, {n}, out, T(0.4), x),
          time_us<hone::StreamAdd<T>>(stream, {n}, out, x, y),
          time_us<hone::StreamTriad<T>>(stream, {n}, out, x, T(0.4), y),
          time_us<hone::StreamDot<T>>(stream, {n}, out, x, y)};
}

std::vector<double> gemv_times(const Stream& stream, const std::vector<float>& values) {
  const Buffer<float> a(stream, values), x(stream, std::span(values).first(1'000'000));
  Buffer<float> y(stream.device(), 4'000'000);
  std::vector<double> times;
  times.reserve(bench::gemv_shapes.size());
  for (const auto& [rows, cols] : bench::gemv_shapes)
    times.push_back(time_us<hone::Gemv<float>>(stream, {rows, cols}, y, a, x));
  return times;
}

/// What each back end's clock reads for next to no work.
double floor_us(const Stream& stream) {
  Buffer<float> one(stream.device(), 1);
  const hone::Launcher launcher(
      hone::map("floor", [](hone::Scalar<float> value) { return +0.F + value; }),
      {.pinned = hone::Settings{}});
  return launcher.bind(stream.device(), {1}).time(stream, timing, one, 1.F).median_us;
}

}  // namespace

int main() {
  return bench::run([] {
    const Stream cuda{hone::Device("cuda:0")}, opencl{hone::Device("opencl")};
    if (opencl.device().info().name != cuda.device().info().name) {
      throw std::runtime_error(
          "OpenCL does not see the GPU; try OCL_ICD_FILENAMES=libnvidia-opencl.so.1");
    }
    const double cuda_floor = floor_us(cuda), opencl_floor = floor_us(opencl);
    fmt::print("one element takes {:.2f} µs on CUDA and {:.2f} on OpenCL\n", cuda_floor,
               opencl_floor);
    // If OpenCL's clock leaves out some of a launch, that is added back.
    const double handicap = std::max(cuda_floor - opencl_floor, 0.0);
    fmt::print("{:28} {:>9} {:>9} {:>7}\n", "case", "CUDA µs", "OpenCL µs", "ratio");
    const auto report = [&](const std::vector<std::string>& names,
                            const std::vector<double>& on_cuda,
                            const std::vector<double>& on_opencl) {
      std::vector<double> ratios;
      for (std::size_t i = 0; i < names.size(); ++i) {
        ratios.push_back(on_cuda[i] / (on_opencl[i] + handicap));
        fmt::print("{:28} {:9.2f} {:9.2f} {:7.3f}\n", names[i], on_cuda[i], on_opencl[i] + handicap,
                   ratios.back());
      }
      fmt::print("geometric mean {:.3f}\n", bench::geometric_mean(ratios));
    };

    constexpr std::int64_t n = 300'000'000;
    const auto doubles = random_values<double>(n);
    report({"f64 copy", "f64 scale", "f64 add", "f64 triad", "f64 dot"},
           stream_times(cuda, doubles), stream_times(opencl, doubles));
    const auto floats = random_values<float>(n);
    report({"f32 copy", "f32 scale", "f32 add", "f32 triad", "f32 dot"}, stream_times(cuda, floats),
           stream_times(opencl, floats));
    std::vector<std::string> shapes;
    shapes.reserve(bench::gemv_shapes.size());
    for (const auto& [rows, cols] : bench::gemv_shapes)
      shapes.push_back(fmt::format("f32 Ax {} x {}", rows, cols));
    report(shapes, gemv_times(cuda, floats), gemv_times(opencl, floats));
    return true;
  });
}
