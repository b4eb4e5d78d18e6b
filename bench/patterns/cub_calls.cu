#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "cub_calls.hpp"

namespace bench {

struct IsOdd {
  __device__ bool operator()(std::uint32_t x) const { return x % 2 != 0; }
};

int Cub::sum(std::uint32_t* out, const std::uint32_t* x, int n) {
  return cub::DeviceReduce::Sum(scratch, bytes, x, out, n, stream);
}

int Cub::scan(std::uint32_t* out, const std::uint32_t* x, int n) {
  return cub::DeviceScan::InclusiveSum(scratch, bytes, x, out, n, stream);
}

int Cub::select_odd(std::uint32_t* out, std::int64_t* count, const std::uint32_t* x, int n) {
  return cub::DeviceSelect::If(scratch, bytes, x, out, count, n, IsOdd{}, stream);
}

int Cub::histogram(std::uint32_t* counts, const std::uint8_t* x, int n) {
  return cub::DeviceHistogram::HistogramEven(scratch, bytes, x, counts, 257, 0, 256, n, stream);
}

}  // namespace bench
