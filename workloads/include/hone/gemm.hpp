#pragma once

// The matrix product, on row-major matrices of bf16, f16 or float. It is a tile kernel.

#include "hone/tiles.hpp"

namespace hone {

/// C is m x n, A is m x k and B is k x n.
struct GemmProblem {
  std::int64_t m = 0, n = 0, k = 0;
  /// Whether A is stored as k x m, and B as n x k.
  bool transpose_a = false, transpose_b = false;
  /// The elements from one stored row to the next. 0 means the row's length.
  std::int64_t lda = 0, ldb = 0, ldc = 0;
  std::int64_t batch = 1;
  /// The elements from one matrix of the batch to the next. By default each follows the last. With
  /// 0, all the products share that input.
  std::optional<std::int64_t> batch_stride_a, batch_stride_b, batch_stride_c;
};

/// It takes c (batch, m, n), a (batch, m, k), b (batch, k, n), alpha and beta.
template <class T>
using GemmKernel = tiles::Kernel<tiles::InputOutput<T>, tiles::Input<T>, tiles::Input<T>,
                                 Scalar<float>, Scalar<float>>;

/// The kernel behind `gemm`, to configure it, tune it, or launch it with any strides.
template <detail::AnyOf<bf16, f16, float> T>
const GemmKernel<T>& gemm_kernel();

/// Queues C = alpha A B + beta C with the best config that is known. The sums are floats. With a
/// beta of 0, C is not read. C may overlap neither input. A config adds in a fixed order, so its
/// result is the same in every run. With cl_mem arguments, name the type: `gemm<float>(...)`.
template <class T>
void gemm(const Stream& stream, const GemmProblem& problem, DevicePointer<T> c,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> b, float alpha = 1, float beta = 0);

template <class T>
void gemm(const Stream& stream, const GemmProblem& problem, T* c,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> b, float alpha = 1, float beta = 0) {
  gemm(stream, problem, DevicePointer<T>(c), a, b, alpha, beta);
}

template <class T>
void gemm(const Stream& stream, const GemmProblem& problem, Buffer<T>& c,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> b, float alpha = 1, float beta = 0) {
  gemm(stream, problem, DevicePointer<T>(c), a, b, alpha, beta);
}

}  // namespace hone
