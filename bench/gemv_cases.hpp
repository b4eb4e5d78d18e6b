#pragma once

// The GEMV benchmark's shapes, and one product on the device for hone and cuBLAS to share.

#include <cublas_v2.h>

#include <array>

#include "bench/cuda_support.hpp"
#include "hone/gemv.hpp"

namespace bench {

inline constexpr std::array<std::array<std::int64_t, 2>, 10> gemv_shapes{{{851, 933},
                                                                          {4096, 4096},
                                                                          {16384, 16384},
                                                                          {8191, 8193},
                                                                          {11008, 4096},
                                                                          {1000000, 16},
                                                                          {16, 1000000},
                                                                          {100000, 100},
                                                                          {100, 100000},
                                                                          {4000000, 3}}};

/// A stream, and a cuBLAS handle on it.
struct Queue {
  Queue() {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
    check(cublasCreate(&cublas), "cublasCreate");
    check(cublasSetStream(cublas, stream), "cublasSetStream");
  }

  cudaStream_t stream = nullptr;
  cublasHandle_t cublas = nullptr;
};

template <class T>
struct Product {
  hone::GemvProblem p;
  std::int64_t outputs = p.transpose ? p.cols : p.rows;
  std::shared_ptr<T> a = random_array<T>(p.rows * p.cols, 1);
  std::shared_ptr<T> x = random_array<T>(p.transpose ? p.rows : p.cols, 2);
  std::shared_ptr<T> y = random_array<T>(outputs, 3);
  std::shared_ptr<T> expected = random_array<T>(outputs, 4);

  /// To cuBLAS, which is column-major, a row-major matrix is its transpose.
  void run_cublas(const Queue& queue) const {
    const T one = 1, zero = 0;
    const auto call = [&](auto gemv) {
      check(gemv(queue.cublas, p.transpose ? CUBLAS_OP_N : CUBLAS_OP_T, int(p.cols), int(p.rows),
                 &one, a.get(), int(p.cols), x.get(), 1, &zero, expected.get(), 1),
            "cublas gemv");
    };
    if constexpr (sizeof(T) == 4) {
      call(cublasSgemv);
    } else {
      call(cublasDgemv);
    }
  }

  /// Whether hone's latest result is cuBLAS's, up to rounding.
  [[nodiscard]] bool agrees() const {
    return relative_difference(y.get(), expected.get(), outputs) < (sizeof(T) == 4 ? 1e-4 : 1e-12);
  }
};

}  // namespace bench
