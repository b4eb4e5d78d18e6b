#pragma once

// What the GPU benchmarks share: random device data, and one way of timing every contestant.

#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace bench {

/// Throws unless a CUDA or cuBLAS status is success.
void check(int status, const char* what);

/// Device memory that holds seeded random numbers in [-1, 1).
template <class T>
std::shared_ptr<T> random_array(std::int64_t count, std::uint64_t seed);

/// The largest difference between two device arrays, over the root mean square of the second.
template <class T>
double relative_difference(const T* actual, const T* expected, std::int64_t count);

using Contestant = std::function<void()>;

/// The median µs of each contestant's work on the stream. They take turns, each run is timed
/// between two CUDA events, and 256 MB are read before it to empty the L2 cache.
std::vector<double> median_us(cudaStream_t stream, const std::vector<Contestant>& contestants,
                              int repeats = 41);

double median(std::vector<double> values);
double geometric_mean(const std::vector<double>& values);

/// The STREAM kernels as one would first write them: an element a thread, in blocks of 192.
enum class Plain { copy, scale, add, triad };
template <class T>
void launch_plain(Plain kernel, cudaStream_t stream, std::int64_t n, T* out, const T* x, T alpha,
                  const T* y);

/// Runs a benchmark's main. Without a GPU it says so, and exits with status 77.
int run(const std::function<bool()>& body);

}  // namespace bench
