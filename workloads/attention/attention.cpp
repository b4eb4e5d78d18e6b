#include "hone/attention.hpp"

#include <fmt/format.h>

#include <cmath>

#include "workloads/attention/kernel.hpp"
#include "workloads/attention/reference.hpp"
#include "workloads/built_in.hpp"
#include "workloads/families.hpp"

namespace hone {
namespace {

bool has_groups(const tiles::Sizes& sizes) {
  return sizes["heads"] == 0 || (sizes["kv_heads"] > 0 && sizes["heads"] % sizes["kv_heads"] == 0);
}

Work attention_work(const tiles::Sizes& sizes, bool is_causal) {
  const auto queries = double(sizes["queries"]), keys = double(sizes["keys"]),
             dim = double(sizes["dim"]), batch = double(sizes["batch"]);
  const double diagonal = std::min(queries, keys),
               scores = is_causal ? diagonal * (keys - (diagonal - 1) / 2) : queries * keys;
  return {4 * batch * dim * (double(sizes["heads"]) * queries + double(sizes["kv_heads"]) * keys),
          4 * batch * double(sizes["heads"]) * scores * dim};
}

/// One for each usual dimension.
std::vector<SizeRange> attention_ranges(Type type) {
  constexpr std::int64_t most_heads = 128, longest = 1 << 17;
  std::vector<SizeRange> ranges;
  for (const std::int64_t dim : {128, 64, 256}) {
    ranges.push_back({.sizes = {{"batch", 1, 256},
                                {"heads", 1, most_heads},
                                {"queries", 1, longest},
                                {"kv_heads", 1, most_heads},
                                {"keys", 1, longest}},
                      .problem = {{"dim", dim}},
                      .max_configs = 12,
                      .weight = (dim == 128 ? 2 : 0.5) * (type == Type::bf16 ? 2 : 0.5)});
  }
  return ranges;
}

template <class T, bool is_causal>
AttentionKernel<T> make_attention() {
  AttentionVariant variant;
  if (is_causal) variant.end_key = [](Index position) { return position + 1; };
  return detail::as_built_in(
      attention_variant<T>("attention", variant)
          .summary("attention, forward, with grouped heads of keys")
          .tag("causal", is_causal)
          .work([](const tiles::Sizes& sizes) { return attention_work(sizes, is_causal); }),
      attention_ranges(type_of<T>));
}

template <class T>
void launch_attention(const Stream& stream, const tiles::Tensor<T>& out,
                      const tiles::Tensor<const T>& query, const tiles::Tensor<const T>& key,
                      const tiles::Tensor<const T>& value, const AttentionOptions& options) {
  const std::int64_t dim = query.shape.rank() == 4 ? std::max<std::int64_t>(query.shape[3], 1) : 1;
  const float scale = options.scale.value_or(1 / std::sqrt(float(dim)));
  if (!(scale >= 0))
    throw UsageError(fmt::format("attention: the scale is {}, but may not be negative", scale));
  attention_kernel<T>(options.causal)(stream, out, query, key, value, scale);
}

}  // namespace

template <detail::AnyOf<bf16, f16> T>
AttentionKernel<T> attention_variant(std::string_view name, const AttentionVariant& variant,
                                     Location where) {
  using namespace tiles;
  // Rounding the weights costs a row a share of its own size, and the tolerance goes by that of
  // all. So where some rows see few keys, the scores are such that a few keys decide in every row.
  const float spread = variant.first_key || variant.end_key || variant.score ? 22 : 5.6F;
  const auto set_scale = [spread](const Sizes& sizes, auto, auto, auto, auto, float& scale) {
    scale = spread / std::sqrt(float(std::max<std::int64_t>(sizes["dim"], 1)));
  };
  const auto body = [variant](Output<T> out, Input<T> query, Input<T> key, Input<T> value,
                              Scalar<float> scale) {
    detail::attend(variant, out, query, key, value, scale);
  };
  return detail::with_reference_plan(
      kernel(name,
             {{"out", "batch", "heads", "queries", "dim"},
              {"query", "batch", "heads", "queries", "dim"},
              {"key", "batch", "kv_heads", "keys", "dim"},
              {"value", "batch", "kv_heads", "keys", "dim"},
              {"scale", 1}},
             body, where)
          .tag("type", std::string(to_string(type_of<T>)))
          .default_problem({{"batch", 1},
                            {"heads", 16},
                            {"queries", 1024},
                            {"dim", 128},
                            {"kv_heads", "heads"},
                            {"keys", "queries"}})
          .inputs(set_scale)
          .require("kv_heads divides heads", has_groups)
          .require("dim is up to 256",
                   [](const Sizes& sizes) { return sizes["dim"] <= detail::longest_head; }),
      [variant](Plan& plan, const Sizes& sizes) {
        detail::attention_reference<T>(plan, sizes, variant);
      });
}

template <detail::AnyOf<bf16, f16> T>
const AttentionKernel<T>& attention_kernel(bool causal) {
  return causal ? detail::lasting<make_attention<T, true>>()
                : detail::lasting<make_attention<T, false>>();
}

template AttentionKernel<bf16> attention_variant(std::string_view, const AttentionVariant&,
                                                 Location);
template AttentionKernel<f16> attention_variant(std::string_view, const AttentionVariant&,
                                                Location);
template const AttentionKernel<bf16>& attention_kernel(bool);
template const AttentionKernel<f16>& attention_kernel(bool);

void attention(const Stream& stream, const tiles::Tensor<bf16>& out,
               const tiles::Tensor<const bf16>& query, const tiles::Tensor<const bf16>& key,
               const tiles::Tensor<const bf16>& value, const AttentionOptions& options) {
  launch_attention(stream, out, query, key, value, options);
}

void attention(const Stream& stream, const tiles::Tensor<f16>& out,
               const tiles::Tensor<const f16>& query, const tiles::Tensor<const f16>& key,
               const tiles::Tensor<const f16>& value, const AttentionOptions& options) {
  launch_attention(stream, out, query, key, value, options);
}

std::vector<Workload> detail::attention_family() {
  return {attention_kernel<bf16>(false), attention_kernel<bf16>(true), attention_kernel<f16>(false),
          attention_kernel<f16>(true)};
}

}  // namespace hone
