#pragma once

// CUB's calls, which need nvcc. Each returns CUDA's status.

#include <cuda_runtime.h>

#include <cstdint>

namespace bench {

struct Cub {
  void* scratch = nullptr;
  std::size_t bytes = 0;
  cudaStream_t stream = nullptr;

  int sum(std::uint32_t* out, const std::uint32_t* x, int n);
  int scan(std::uint32_t* out, const std::uint32_t* x, int n);
  int select_odd(std::uint32_t* out, std::int64_t* count, const std::uint32_t* x, int n);
  int histogram(std::uint32_t* counts, const std::uint8_t* x, int n);
};

}  // namespace bench
