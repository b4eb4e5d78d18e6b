#include "bench/cuda_support.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/compile/nvrtc.hpp"

namespace bench {
namespace {

// Hand-written, so that neither the yardsticks nor the method depend on hone's DSL.
constexpr const char* source = R"(
extern "C" __global__ void evict(const uint4* zeros, unsigned* sink) {
  const uint4* own = zeros + blockIdx.x * 1024 + threadIdx.x;
  unsigned seen = 0;
  for (int i = 0; i < 4; ++i) {
    const uint4 v = own[256 * i];
    seen |= v.x | v.y | v.z | v.w;
  }
  if (seen != 0) *sink = seen;
}
#define EACH(name, T, value)                                                                     \
  extern "C" __global__ void name##_##T(long long n, T* out, const T* x, T alpha, const T* y) { \
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;                       \
    if (i < n) out[i] = value;                                                                   \
  }
__device__ double noise(unsigned long long z) {
  z = (z ^ z >> 31) * 0x9E3779B97F4A7C15ULL;
  z = (z ^ z >> 29) * 0xBF58476D1CE4E5B9ULL;
  return (long long)((z ^ z >> 32) * 0x94D049BB133111EBULL) * 0x1p-63;
}
#define ALL(T)                                                           \
  EACH(copy, T, x[i]) EACH(scale, T, alpha * x[i]) EACH(add, T, x[i] + y[i]) \
  EACH(triad, T, x[i] + alpha * y[i]) EACH(random, T, noise(i + ((long long)alpha << 40)))
ALL(float)
ALL(double)
)";

const void* kernel(const std::string& name) {
  static cudaLibrary_t library = [] {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, 0), "cudaGetDeviceProperties");
    const std::string image =
        hone::detail::compile_cuda({"bench", source, {}}, 10 * device.major + device.minor);
    cudaLibrary_t loaded = nullptr;
    check(cudaLibraryLoadData(&loaded, image.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "cudaLibraryLoadData");
    return loaded;
  }();
  static std::map<std::string, cudaKernel_t> kernels;
  cudaKernel_t& found = kernels[name];
  if (found == nullptr)
    check(cudaLibraryGetKernel(&found, library, name.c_str()), "cudaLibraryGetKernel");
  return found;
}

template <class T>
void launch_each(const std::string& name, cudaStream_t stream, std::int64_t n, T* out, const T* x,
                 T alpha, const T* y) {
  constexpr int block = 192;
  std::array<void*, 5> arguments{&n, static_cast<void*>(&out), static_cast<void*>(&x), &alpha,
                                 static_cast<void*>(&y)};
  check(cudaLaunchKernel(kernel(name + (sizeof(T) == 4 ? "_float" : "_double")),
                         dim3(unsigned((n + block - 1) / block)), dim3(block), arguments.data(), 0,
                         stream),
        "cudaLaunchKernel");
}

void evict(cudaStream_t stream) {
  constexpr std::size_t bytes = 256 << 20;
  static void* zeros = [] {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "cudaMalloc");
    check(cudaMemset(memory, 0, bytes), "cudaMemset");
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    return memory;
  }();
  std::array<void*, 2> arguments{static_cast<void*>(&zeros), static_cast<void*>(&zeros)};
  check(cudaLaunchKernel(kernel("evict"), dim3(bytes / 16 / 1024), dim3(256), arguments.data(), 0,
                         stream),
        "cudaLaunchKernel");
}

}  // namespace

void check(int status, const char* what) {
  if (status != 0) throw std::runtime_error(fmt::format("{} failed with status {}", what, status));
}

template <class T>
std::shared_ptr<T> random_array(std::int64_t count, std::uint64_t seed) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)), "cudaMalloc");
  std::shared_ptr<T> array(static_cast<T*>(memory), cudaFree);
  launch_each<T>("random", nullptr, count, array.get(), nullptr, static_cast<T>(seed), nullptr);
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  return array;
}

template <class T>
double relative_difference(const T* actual, const T* expected, std::int64_t count) {
  std::vector<T> a(count), e(count);
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  check(cudaMemcpy(a.data(), actual, count * sizeof(T), cudaMemcpyDeviceToHost), "cudaMemcpy");
  check(cudaMemcpy(e.data(), expected, count * sizeof(T), cudaMemcpyDeviceToHost), "cudaMemcpy");
  double largest = 0, squares = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    if (std::isnan(a[i])) return a[i];
    largest = std::max(largest, std::abs(double(a[i]) - e[i]));
    squares += double(e[i]) * e[i];
  }
  return largest / std::sqrt(squares / double(count));
}

std::vector<double> median_us(cudaStream_t stream, const std::vector<Contestant>& contestants,
                              int repeats) {
  cudaEvent_t start = nullptr, stop = nullptr;
  check(cudaEventCreate(&start), "cudaEventCreate");
  check(cudaEventCreate(&stop), "cudaEventCreate");
  constexpr int untimed_rounds = 3;
  std::vector<std::vector<double>> samples(contestants.size());
  for (int round = -untimed_rounds; round < repeats; ++round) {
    for (std::size_t i = 0; i < contestants.size(); ++i) {
      evict(stream);
      check(cudaEventRecord(start, stream), "cudaEventRecord");
      contestants[i]();
      check(cudaEventRecord(stop, stream), "cudaEventRecord");
      check(cudaEventSynchronize(stop), "cudaEventSynchronize");
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, start, stop), "cudaEventElapsedTime");
      if (round >= 0) samples[i].push_back(1000.0 * milliseconds);
    }
  }
  cudaEventDestroy(start);
  cudaEventDestroy(stop);
  std::vector<double> medians(samples.size());
  std::ranges::transform(samples, medians.begin(), median);
  return medians;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / double(values.size()));
}

template <class T>
void launch_plain(Plain kernel, cudaStream_t stream, std::int64_t n, T* out, const T* x, T alpha,
                  const T* y) {
  static constexpr std::array names = {"copy", "scale", "add", "triad"};
  launch_each(names.at(static_cast<int>(kernel)), stream, n, out, x, alpha, y);
}

int run(const std::function<bool()>& body) {
  cudaDeviceProp device{};
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess) {
    fmt::print("skipped: there is no CUDA device\n");
    return 77;
  }
  try {
    fmt::print("{}, {}\n", device.name,
               hone::detail::nvrtc_version(10 * device.major + device.minor));
    return body() ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}

template std::shared_ptr<float> random_array(std::int64_t, std::uint64_t);
template std::shared_ptr<double> random_array(std::int64_t, std::uint64_t);
template double relative_difference(const float*, const float*, std::int64_t);
template double relative_difference(const double*, const double*, std::int64_t);
template void launch_plain(Plain, cudaStream_t, std::int64_t, float*, const float*, float,
                           const float*);
template void launch_plain(Plain, cudaStream_t, std::int64_t, double*, const double*, double,
                           const double*);

}  // namespace bench
