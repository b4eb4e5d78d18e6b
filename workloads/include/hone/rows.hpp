#pragma once

// Operations on each row of a matrix of bf16, f16 or float. They compute in floats, on rows of any
// length and with any strides. Each is a tile kernel.

#include "hone/tiles.hpp"

namespace hone {

/// It takes y and x, both (rows, cols).
template <class T>
using SoftmaxKernel = tiles::Kernel<tiles::Output<T>, tiles::Input<T>>;
/// It takes y and x, both (rows, cols), weight (cols) and eps.
template <class T>
using RmsNormKernel =
    tiles::Kernel<tiles::Output<T>, tiles::Input<T>, tiles::Input<T>, Scalar<float>>;
/// It takes loss (rows), x (rows, cols) and target (rows).
template <class T>
using CrossEntropyKernel =
    tiles::Kernel<tiles::Output<float>, tiles::Input<T>, tiles::Input<std::int64_t>>;

// The kernels behind the calls below, to configure them or tune them.

template <detail::AnyOf<bf16, f16, float> T>
const SoftmaxKernel<T>& softmax_kernel();
template <detail::AnyOf<bf16, f16, float> T>
const RmsNormKernel<T>& rms_norm_kernel();
template <detail::AnyOf<bf16, f16, float> T>
const CrossEntropyKernel<T>& cross_entropy_kernel();

// Each call queues its kernel with the best config that is known. Name the type, as in
// `softmax<float>(stream, {y, {rows, cols}}, {x, {rows, cols}})`. y may be x.

/// y = exp(x) / sum(exp(x)). Minus infinity gives 0. A row with a NaN or plus infinity, or with
/// nothing but minus infinity, gives NaNs.
template <class T>
void softmax(const Stream& stream, const tiles::Tensor<T>& y,
             const std::type_identity_t<tiles::Tensor<const T>>& x) {
  softmax_kernel<T>()(stream, y, x);
}

/// y = x / sqrt(mean(x^2) + eps) * weight, also where the squares are too large for a float.
template <class T>
void rms_norm(const Stream& stream, const tiles::Tensor<T>& y,
              const std::type_identity_t<tiles::Tensor<const T>>& x,
              const std::type_identity_t<tiles::Tensor<const T>>& weight, float eps = 1e-5F) {
  rms_norm_kernel<T>()(stream, y, x, weight, eps);
}

/// loss = -log(softmax(x)[target]). A negative target gives 0, and one past the row's end a NaN.
template <class T>
void cross_entropy(const Stream& stream, const tiles::Tensor<float>& loss,
                   const tiles::Tensor<const T>& x,
                   const tiles::Tensor<const std::int64_t>& target) {
  cross_entropy_kernel<T>()(stream, loss, x, target);
}

}  // namespace hone
