// Attention, its example and the row operations as C functions, so that layers_vs_pytorch.py can
// time them beside their peers. Each queues its kernel on the default stream.

#include <cmath>

#include "examples/local_attention.hpp"
#include "hone/rows.hpp"

namespace {

using hone::bf16;
using hone::tiles::Shape;

const hone::Stream& stream() {
  static const hone::Stream own(static_cast<CUstream_st*>(nullptr));
  return own;
}

}  // namespace

extern "C" {

void attention(bf16* out, bf16* query, bf16* key, bf16* value, int batch, int heads, int kv_heads,
               int queries, int keys, int dim, int causal) {
  const Shape of_queries{batch, heads, queries, dim}, of_keys{batch, kv_heads, keys, dim};
  hone::attention(stream(), {out, of_queries}, {query, of_queries}, {key, of_keys},
                  {value, of_keys}, {.causal = causal != 0});
}

void local_attention(bf16* out, bf16* query, bf16* key, bf16* value, int batch, int heads,
                     int tokens) {
  static const auto kernel = example::local_attention(1024, 50);
  constexpr int dim = 128;
  const Shape shape{batch, heads, tokens, dim};
  kernel(stream(), {out, shape}, {query, shape}, {key, shape}, {value, shape},
         1 / std::sqrt(float(dim)));
}

void softmax(bf16* y, bf16* x, int rows, int cols) {
  hone::softmax<bf16>(stream(), {y, {rows, cols}}, {x, {rows, cols}});
}

void rms_norm(bf16* y, bf16* x, bf16* weight, int rows, int cols) {
  hone::rms_norm<bf16>(stream(), {y, {rows, cols}}, {x, {rows, cols}}, {weight, {cols}});
}

void cross_entropy(float* loss, bf16* x, std::int64_t* target, int rows, int cols) {
  hone::cross_entropy<bf16>(stream(), {loss, {rows}}, {x, {rows, cols}}, {target, {rows}});
}
}
