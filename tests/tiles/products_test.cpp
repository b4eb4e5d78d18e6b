// Programs with dots in other places than a plain product has them.

#include <cmath>

#include "tests/tiles/programs.hpp"

namespace hone::test {
namespace {

using namespace tiles;

TEST_SUITE_BEGIN("programs");

/// Causal, with two heads to each head of keys. The keys are cut into two parts, which a second
/// launch joins.
void attend(Output<bf16> out, Input<bf16> query, Input<bf16> key, Input<bf16> value) {
  const Axis heads = query.axis("heads"), tokens = query.axis("tokens"), dim = query.axis("dim"),
             parts = axis("parts", 2);
  const auto partial = temporary<float>("partial", {parts, heads, tokens, dim});
  const auto tops = temporary<float>("tops", {parts, heads, tokens}),
             totals = temporary<float>("totals", {parts, heads, tokens});
  for_each_tile({parts, heads, tokens, dim}, {each, each, tuned("tile_queries"), whole},
                [&](Span p, Span h, Span i, Span d) {
                  const Index half = (size(tokens) + 1) / 2;
                  TileVar<float> highest(-1e30F, i), total(0, i), sum(0, i, d);
                  for (const Span j :
                       steps(tokens, tuned("tile_keys"), p * half, min(i + 1, (p + 1) * half))) {
                    const Tile<float> score = dot(query(h, i, d), key(h / 2, j, d), d);
                    const Tile<float> top = max(highest, max_over(score, j));
                    const Tile<float> weight = exp(score - top), shrink = exp(highest - top);
                    total = total * shrink + sum_over(weight, j);
                    sum = sum * shrink + dot(cast<bf16>(weight), value(h / 2, j, d), j);
                    highest = top;
                  }
                  partial(p, h, i, d) = sum;
                  tops(p, h, i) = highest;
                  totals(p, h, i) = total;
                });
  for_each_tile("join", out, {each, tuned("join_rows"), whole}, [&](Span h, Span i, Span d) {
    const Span p = whole(parts);
    const Tile<float> top = tops(p, h, i), share = exp(top - max_over(top, p));
    out(h, i, d) =
        cast<bf16>(sum_over(share * partial(p, h, i, d), p) / sum_over(share * totals(p, h, i), p));
  });
}

TEST_CASE("causal attention with grouped heads and split keys") {
  const auto attention = kernel("attention",
                                {{"out", "heads", "tokens", "dim"},
                                 {"query", "heads", "tokens", "dim"},
                                 {"key", "kv_heads", "tokens", "dim"},
                                 {"value", "kv_heads", "tokens", "dim"}},
                                attend);
  try_out(attention, {{"heads", 3}, {"kv_heads", 2}, {"tokens", 150}, {"dim", 64}},
          [](const Trial& trial) {
            const HostTensor &query = trial.given("query"), &key = trial.given("key"),
                             &value = trial.given("value");
            std::vector<double> weights;
            trial.expect("out", 0.016, [&](const Position& at) {
              const auto h = at[0], i = at[1];
              if (at[2] == 0) weights.clear();
              for (auto j = std::ssize(weights); j <= i; ++j)
                weights.push_back(std::exp(sum_of(
                    key.shape[2], [&](auto d) { return query(h, i, d) * key(h / 2, j, d); })));
              return sum_of(i + 1, [&](auto j) { return weights[j] * value(h / 2, j, at[2]); }) /
                     sum_of(i + 1, [&](auto j) { return weights[j]; });
            });
          });
}

TEST_CASE(
    "two products in one loop, with a computed operand and fixed extents that no instruction has") {
  const auto gated = kernel(
      "gated",
      {{"y", "m", "n"}, {"x", "m", "k"}, {"gate", "k", "n"}, {"up", "n", "k"}, {"shift", "k"}},
      [](Output<float> y, Input<f16> x, Input<f16> gate, Input<f16> up, Input<float> shift) {
        for_each_tile(y, {tuned("tile_m", {20, 64, 100}), 40}, [&](Span m, Span n) {
          TileVar<float> first(0, m, n), second(1, m, n);
          for (const Span k : steps(x.axis("k"), tuned("tile_k", {12, 32}))) {
            first += dot(x(m, k), gate(k, n), k);
            second += dot(cast<f16>(cast<float>(up(n, k)) + 1.F + shift(k)), x(m, k), k);
          }
          y(m, n) = first * second;
        });
      });
  try_out(gated, {{"m", 130}, {"n", 100}, {"k", 100}}, [](const Trial& trial) {
    const HostTensor &x = trial.given("x"), &up = trial.given("up"), &shift = trial.given("shift");
    trial.expect("y", 1e-4, [&](const Position& at) {
      const auto with_x = [&](const std::function<double(std::int64_t)>& other) {
        return sum_of(x.shape[1], [&](auto k) { return x(at[0], k) * other(k); });
      };
      return with_x([&](auto k) { return trial.given("gate")(k, at[1]); }) *
             (1 + with_x([&](auto k) {
                return rounded(Type::f16, float(up(at[1], k)) + 1.F + float(shift(k)));
              }));
    });
  });
}

TEST_CASE("a product over a whole axis, in a loop that stores each step and reduces across them") {
  const auto scores =
      kernel("scores",
             {{"all", "points", "centres"},
              {"best", "points"},
              {"x", "points", "dim"},
              {"c", "centres", "dim"}},
             [](Output<bf16> all, Output<float> best, Input<bf16> x, Input<bf16> c) {
               for_each_tile(best, {tuned("tile_points")}, [&](Span i) {
                 const Span d = whole(x.axis("dim"));
                 TileVar<float> most(-INFINITY, i);
                 for (const Span j : steps(c.axis("centres"), tuned("tile_centres"))) {
                   const Tile<float> score = dot(x(i, d), c(j, d), d);
                   all(i, j) = cast<bf16>(score);
                   most = max(most, max_over(score, j));
                 }
                 best(i) = most;
               });
             });
  try_out(scores, {{"points", 140}, {"centres", 140}, {"dim", 80}}, [](const Trial& trial) {
    const HostTensor &x = trial.given("x"), &c = trial.given("c");
    const auto score = [&](std::int64_t i, std::int64_t j) {
      return sum_of(x.shape[1], [&](auto d) { return x(i, d) * c(j, d); });
    };
    trial.expect("all", 0.008, [&](const Position& at) { return score(at[0], at[1]); });
    trial.expect("best", 1e-5, [&](const Position& at) {
      double most = -HUGE_VAL;
      for (int j = 0; j < c.shape[0]; ++j) most = std::max(most, score(at[0], j));
      return most;
    });
  });
}

TEST_CASE("a convolution in doubles, with gathered rows and a counted loop") {
  const auto convolve =
      kernel("convolve", {{"y", "time", "out"}, {"x", "time", "in"}, {"w", "taps", "in", "out"}},
             [](Output<double> y, Input<double> x, Input<double> w) {
               for_each_tile(y, {tuned("tile_time"), tuned("tile_out")}, [&](Span t, Span o) {
                 TileVar<double> sum(0, t, o);
                 for (const Index tap : range(size(w.axis("taps")))) {
                   for (const Span i : steps(x.axis("in"), tuned("tile_in")))
                     sum += dot(x(t - tap, i), w(tap, i, o), i);
                 }
                 y(t, o) = sum;
               });
             });
  try_out(convolve, {{"time", 80}, {"out", 50}, {"in", 40}, {"taps", 3}}, [](const Trial& trial) {
    const HostTensor &x = trial.given("x"), &w = trial.given("w");
    trial.expect("y", 1e-13, [&](const Position& at) {
      return sum_of(w.shape[0], [&](auto tap) {
        return sum_of(w.shape[1], [&](auto i) { return x(at[0] - tap, i) * w(tap, i, at[1]); });
      });
    });
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
