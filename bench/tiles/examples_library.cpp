// The examples' tile kernels as C functions, so that examples_vs_peers.py can time them beside
// their peers. Each queues its kernel on the default stream, and returns whether its match is
// exact.

#include "examples/heat.hpp"
#include "examples/linear_gelu.hpp"
#include "examples/rms_norm.hpp"
#include "examples/softmax.hpp"
#include "examples/transpose.hpp"

namespace {

using hone::bf16;
using hone::tiles::Shape;

template <class T>
hone::tiles::Tensor<T> tensor(T* data, Shape shape) {
  return {data, shape};
}

template <class Kernel, class... Arguments>
int launch(const Kernel& kernel, const Arguments&... arguments) {
  static const hone::Stream stream(static_cast<CUstream_st*>(nullptr));
  kernel(stream, arguments...);
  return kernel.choice(stream.device(), arguments...).match == hone::Match::exact ? 1 : 0;
}

}  // namespace

extern "C" {

int linear_gelu(bf16* y, bf16* x, bf16* w, bf16* bias, int m, int n, int k) {
  return launch(example::linear_gelu, tensor(y, {m, n}), tensor(x, {m, k}), tensor(w, {n, k}),
                tensor(bias, {n}));
}

int rms_norm(bf16* y, bf16* residual, bf16* x, bf16* w, int rows, int cols) {
  const Shape shape{rows, cols};
  return launch(example::rms_norm, tensor(y, shape), tensor(residual, shape), tensor(x, shape),
                tensor(w, {cols}), 1e-5F);
}

int transpose(float* y, float* x, int rows, int cols) {
  return launch(example::transpose, tensor(y, {cols, rows}), tensor(x, {rows, cols}));
}

int heat(double* next, double* u, int n) {
  return launch(example::heat, tensor(next, {n, n, n}), tensor(u, {n, n, n}), 0.125);
}

int softmax(float* y, float* x, int rows, int cols) {
  static const auto kernel = example::softmax<float>();
  return launch(kernel, tensor(y, {rows, cols}), tensor(x, {rows, cols}));
}
}
