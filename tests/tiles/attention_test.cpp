#include "hone/attention.hpp"

#include <cmath>

#include "examples/local_attention.hpp"
#include "tests/support/skip.hpp"
#include "tests/tiles/programs.hpp"

namespace hone::test {
namespace {

TEST_SUITE_BEGIN("attention");

/// From a scaled score and the positions of its query and key. Minus infinity hides the key.
using ScoreOnHost = std::function<double(double, std::int64_t, std::int64_t)>;

void expect_attention(const Trial& trial, const ScoreOnHost& change) {
  const HostTensor &query = trial.given("query"), &key = trial.given("key"),
                   &value = trial.given("value");
  const std::int64_t keys = key.shape[2];
  std::vector<double> weights(keys);
  double total = 0;
  trial.expect("out", query.type == Type::bf16 ? 0.016 : 0.002, [&](const Position& at) {
    const std::int64_t b = at[0], h = at[1], i = at[2],
                       shared = h / (query.shape[1] / key.shape[1]);
    if (at[3] == 0) {
      double top = -HUGE_VAL;
      for (std::int64_t j = 0; j < keys; ++j) {
        const double product =
            sum_of(key.shape[3], [&](auto d) { return query(b, h, i, d) * key(b, shared, j, d); });
        weights[j] = change(product * trial.scalars.at("scale"), i + keys - query.shape[2], j);
        top = std::max(top, weights[j]);
      }
      for (double& weight : weights) weight = weight == -HUGE_VAL ? 0 : std::exp(weight - top);
      total = sum_of(keys, [&](auto j) { return weights[j]; });
    }
    return total == 0 ? 0 : sum_of(keys, [&](auto j) {
                              return weights[j] * value(b, shared, j, at[3]);
                            }) / total;
  });
}

ScoreOnHost masked(bool is_causal) {
  return [=](double score, std::int64_t i, std::int64_t j) {
    return is_causal && j > i ? -HUGE_VAL : score;
  };
}

Settings sizes_of(std::int64_t batch, std::int64_t heads, std::int64_t kv_heads,
                  std::int64_t queries, std::int64_t keys, std::int64_t dim) {
  return {{"batch", batch},     {"heads", heads}, {"kv_heads", kv_heads},
          {"queries", queries}, {"keys", keys},   {"dim", dim}};
}

TEST_CASE("attention equals an f64 reference on random sizes, strides and configs") {
  for (const std::uint64_t seed : seeds(64, 24, 6)) {
    Random random(500 + seed);
    const auto length = [&] {
      constexpr std::array awkward{0, 1, 1, 2, 63, 64, 65, 128, 129};
      return std::int64_t(random.below(2) == 0 ? awkward.at(random.below(awkward.size()))
                                               : 1 + random.below(200));
    };
    const bool is_causal = seed % 2 == 0;
    const auto kv_heads = std::int64_t(1 + random.below(2)), queries = length(), keys = length();
    const std::int64_t dim = std::array{64, 64, 128, 256, 40, 7}.at(random.below(6));
    const tiles::AnyKernel& kernel =
        seed % 3 == 0 ? static_cast<const tiles::AnyKernel&>(attention_kernel<f16>(is_causal))
                      : attention_kernel<bf16>(is_causal);
    Trial trial(
        kernel,
        sizes_of(std::int64_t(1 + random.below(4) / 3),
                 kv_heads * std::int64_t(1 + random.below(3)), kv_heads, queries, keys, dim),
        seed);
    trial.scalars["scale"] = std::array{0.5, 0.5, 0.0, 8.0}.at(random.below(4));
    if (trial.run()) expect_attention(trial, masked(is_causal));
  }
}

TEST_CASE("each way to overlap, take turns and split the keys gives the same attention" *
          doctest::test_suite("hopper")) {
  if (!traced_device().features().warpgroup_products) skip("the device has no warpgroups");
  struct Way {
    const char* config;
    std::int64_t heads, queries, keys;
  };
  std::uint64_t seed = 0;
  for (
      const Way& way : std::vector<Way>{
          {"tile_queries=128,tile_keys=32,threads=256,overlap=true,turns=true,persistent=1,split=1",
           2, 130, 150},
          {"tile_queries=192,tile_keys=48,threads=384,overlap=true,turns=true,persistent=0,split=1",
           1, 250, 100},
          {"tile_queries=192,tile_keys=16,threads=384,overlap=true,turns=false,persistent=1,split="
           "1",
           1, 200, 100},
          {"tile_queries=128,tile_keys=32,threads=128,overlap=true,turns=false,persistent=1,split="
           "3",
           1, 140, 128},
          {"tile_queries=64,tile_keys=16,threads=128,overlap=false,turns=false,persistent=1,split="
           "8",
           4, 3, 100},
          {"tile_queries=64,tile_keys=64,threads=128,overlap=true,turns=false,persistent=0,split=2",
           4, 1, 300}}) {
    for (const bool is_causal : {false, true}) {
      Trial trial(attention_kernel<bf16>(is_causal),
                  sizes_of(1, way.heads, 1, way.queries, way.keys, 64), ++seed);
      trial.fixed =
          parse_settings(std::string(way.config) + ",instruction=wgmma,across=1,stages=2");
      if (trial.run()) expect_attention(trial, masked(is_causal));
    }
  }
}

TEST_CASE("a block that takes tiles from both ends of the queries takes each once") {
  const int units = traced_device().compute_units;
  Trial trial(attention_kernel<bf16>(true), sizes_of(1, units / 5 + 2, 1, 72, 40, 16), 1);
  trial.fixed = parse_settings(
      "tile_queries=16,tile_keys=16,threads=32,across=1,persistent=1,split=1,cluster=1");
  if (trial.run()) expect_attention(trial, masked(true));
}

TEST_CASE("a variant has its own keys and scores") {
  constexpr int window = 37;
  constexpr float cap = 2;
  const auto local = example::local_attention(window, cap);
  for (const std::uint64_t seed : seeds(8, 4, 1)) {
    Trial trial(local, sizes_of(1, 2, 1, seed % 2 == 0 ? 150 : 20, 170, 64), seed);
    if (!trial.run()) continue;
    expect_attention(trial, [](double score, std::int64_t i, std::int64_t j) {
      return j > i || j <= i - window ? -HUGE_VAL : cap * std::tanh(score / cap);
    });
  }
}

TEST_CASE("a score of minus infinity hides its key, and a row without keys is zero") {
  const auto holes =
      attention_variant<f16>("holes", {.score = [](Value<float> score, const ScorePosition& at) {
                               return select(any(at.query % 3 == 0, at.key < 70), -INFINITY, score);
                             }});
  for (const std::uint64_t seed : seeds(4, 2, 1)) {
    Trial trial(holes, sizes_of(1, 1, 1, 70, 100, 64), seed);
    if (!trial.run()) continue;
    expect_attention(trial, [](double score, std::int64_t i, std::int64_t j) {
      return i % 3 == 0 || j < 70 ? -HUGE_VAL : score;
    });
  }
}

TEST_CASE("a score may be hidden by a huge negative number") {
  for (const float mask : {-1e9F, -1e20F}) {
    const auto late =
        attention_variant<f16>("late", {.score = [=](Value<float> score, const ScorePosition& at) {
                                 return select(at.key < 64, mask, score);
                               }});
    Trial trial(late, sizes_of(1, 1, 1, 9, 80, 16), 1);
    trial.fixed = {{"tile_keys", 16}};
    if (trial.run())
      expect_attention(trial, [](double score, std::int64_t, std::int64_t j) {
        return j < 64 ? -HUGE_VAL : score;
      });
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
