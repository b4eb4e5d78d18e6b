#pragma once

// Attention, forward, in bf16 or f16, and variants of it. It is a tile kernel.

#include "hone/tiles.hpp"

namespace hone {

struct AttentionOptions {
  /// Whether a query sees only the keys up to its own position. The last query's position is that
  /// of the last key.
  bool causal = false;
  /// What the scores are multiplied by: 1 / sqrt(dim) by default. It may not be negative.
  std::optional<float> scale;
};

/// Queues out = softmax(scale query key') value, with the best config that is known. `out` and
/// `query` are (batch, heads, queries, dim), and `key` and `value` (batch, kv_heads, keys, dim),
/// with any strides. Neighbouring heads share a head of keys, so `kv_heads` divides `heads`. `dim`
/// is up to 256. A query that sees no key gets zeros.
void attention(const Stream& stream, const tiles::Tensor<bf16>& out,
               const tiles::Tensor<const bf16>& query, const tiles::Tensor<const bf16>& key,
               const tiles::Tensor<const bf16>& value, const AttentionOptions& options = {});
void attention(const Stream& stream, const tiles::Tensor<f16>& out,
               const tiles::Tensor<const f16>& query, const tiles::Tensor<const f16>& key,
               const tiles::Tensor<const f16>& value, const AttentionOptions& options = {});

/// It takes out, query, key, value and a scale that is not negative.
template <class T>
using AttentionKernel = tiles::Kernel<tiles::Output<T>, tiles::Input<T>, tiles::Input<T>,
                                      tiles::Input<T>, Scalar<float>>;

/// The kernel behind `attention`, to configure it or tune it.
template <detail::AnyOf<bf16, f16> T>
const AttentionKernel<T>& attention_kernel(bool causal);

/// Whose score it is. A query's position is counted among the keys, as for `causal`.
struct ScorePosition {
  Index batch, head, query, key;
};

/// How attention is changed. Each function may be empty. They run later, as a kernel's body does,
/// so they capture by value.
struct AttentionVariant {
  /// From a query's position, the first key that it sees, and the first that it no longer sees.
  /// Steps that no query of a tile needs are skipped.
  std::function<Index(Index)> first_key, end_key;
  /// Changes a score once it is scaled. Minus infinity hides its key.
  std::function<Value<float>(Value<float>, const ScorePosition&)> score;
};

/// A workload of the caller's own, with the space and the checks of `attention`.
template <detail::AnyOf<bf16, f16> T>
AttentionKernel<T> attention_variant(std::string_view name, const AttentionVariant& variant,
                                     Location where = Location::current());

}  // namespace hone
