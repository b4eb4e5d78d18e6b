// Programs with reductions, gathers, bounds and conditions.

#include <cmath>

#include "tests/tiles/programs.hpp"

namespace hone::test {
namespace {

using namespace tiles;

TEST_SUITE_BEGIN("programs");

/// Fills a tensor of integers with numbers from -2 up to 2 past the size.
void scatter_around(Trial& trial, const char* name, std::int64_t size) {
  trial.tensors[name].fill(
      [&](const Position&) { return double(trial.random.below(size + 4)) - 2; });
}

TEST_CASE("cross-entropy, with a gather and a running maximum") {
  const auto entropy = kernel(
      "entropy", {{"loss", "rows"}, {"x", "rows", "cols"}, {"target", "rows"}},
      [](Output<float> loss, Input<bf16> x, Input<std::int32_t> target) {
        for_each_tile(loss, {tuned("tile_rows")}, [&](Span i) {
          TileVar<float> highest(-INFINITY, i), total(0, i);
          for (const Span j : steps(x.axis("cols"), tuned("tile_cols"))) {
            const Tile<float> value = cast<float>(x(i, j)), top = max(highest, max_over(value, j));
            total = total * exp(highest - top) + sum_over(exp(value - top), j);
            highest = top;
          }
          loss(i) = log(total) + highest - cast<float>(x(i, target(i)));
        });
      });
  const auto judge = [](const Trial& trial) {
    const HostTensor& x = trial.given("x");
    trial.expect("loss", 1e-5, [&](const Position& at) {
      return std::log(sum_of(x.shape[1], [&](auto j) { return std::exp(x(at[0], j)); })) -
             x(at[0], trial.given("target").get(at));
    });
  };
  try_out(entropy, {{"rows", 50}, {"cols", 900}}, judge,
          [](Trial& trial) { scatter_around(trial, "target", trial.tensors["x"].shape[1]); });
}

TEST_CASE("a matrix times a vector, whose sum can be split") {
  const auto product = kernel("product", {{"y", "cols"}, {"a", "rows", "cols"}, {"x", "rows"}},
                              [](InputOutput<float> y, Input<float> a, Input<float> x) {
                                for_each_tile(y, {tuned("tile_cols")}, [&](Span j) {
                                  Var<float> sum("sum", y(j));
                                  for (const Span i : steps(x.axis("rows"), tuned("tile_rows")))
                                    sum += dot(a(i, j), x(i), i);
                                  y(j) = sum;
                                });
                              });
  try_out(product, {{"rows", 600}, {"cols", 70}}, [](const Trial& trial) {
    const HostTensor& a = trial.given("a");
    trial.expect("y", 1e-5, [&](const Position& at) {
      return trial.given("y").get(at) +
             sum_of(a.shape[0], [&](auto i) { return a(i, at[0]) * trial.given("x")(i); });
    });
  });
}

TEST_CASE("the sum and the least of small integers, into tensors with no axes") {
  const auto totals =
      kernel("totals", {{"sum"}, {"least"}, {"x", "rows", "cols"}},
             [](Output<std::int64_t> sum, Output<std::int8_t> least, Input<std::int8_t> x) {
               for_each_tile(x, {whole, whole}, [&](Span i, Span j) {
                 sum() = sum_over(sum_over(cast<std::int64_t>(x(i, j)), i), j);
                 least() = min_over(min_over(x(i, j), j), i);
               });
             });
  const auto judge = [](const Trial& trial) {
    const HostTensor& x = trial.given("x");
    double least = 127;
    trial.expect("sum", 0, [&](const Position&) {
      return sum_of(x.shape[0], [&](auto i) {
        return sum_of(x.shape[1],
                      [&](auto j) { return least = std::min(least, x(i, j)), x(i, j); });
      });
    });
    trial.expect("least", 0, [&](const Position&) { return least; });
  };
  try_out(totals, {{"rows", 50}, {"cols", 70}}, judge, [](Trial& trial) {
    trial.tensors["x"].fill([&](const Position&) { return double(5 + trial.random.below(90)); });
  });
}

TEST_CASE("sums of segments, whose bounds are loaded") {
  const auto segments = kernel(
      "segments", {{"sums", "segments"}, {"x", "n"}, {"begins", "segments"}, {"ends", "segments"}},
      [](Output<float> sums, Input<float> x, Input<std::int32_t> begins, Input<std::int32_t> ends) {
        for_each_tile(sums, {tuned("tile_segments")}, [&](Span s) {
          TileVar<float> sum(0, s);
          for (const Span i : steps(x.axis("n"), tuned("tile_n"), begins(s), ends(s)))
            sum += sum_over(x(i), i);
          sums(s) = sum;
        });
      });
  const auto judge = [](const Trial& trial) {
    trial.expect("sums", 1e-5, [&](const Position& at) {
      const auto begin = std::int64_t(trial.given("begins").get(at));
      return sum_of(std::int64_t(trial.given("ends").get(at)) - begin,
                    [&](auto i) { return trial.given("x")(begin + i); });
    });
  };
  try_out(segments, {{"segments", 50}, {"n", 400}}, judge, [](Trial& trial) {
    for (const char* name : {"begins", "ends"})
      scatter_around(trial, name, trial.tensors["x"].shape[0]);
  });
}

TEST_CASE("conditions that differ within a tile, around a division and a store") {
  const auto masked =
      kernel("masked", {{"y", "rows", "cols"}, {"x", "rows", "cols"}, {"divisor", "rows"}},
             [](InputOutput<std::int32_t> y, Input<std::int32_t> x, Input<std::int32_t> divisor) {
               for_each_tile(y, {tuned("tile_rows"), tuned("tile_cols", {3, 24, 64})},
                             [&](Span i, Span j) {
                               Var<std::int32_t> result("result", y(i, j));
                               when(divisor(i) != 0, [&] {
                                 result += x(i, j) / divisor(i);
                               }).otherwise([&] { result = -1; });
                               when(j <= i, [&] { y(i, j) = result; });
                             });
             });
  const auto judge = [](const Trial& trial) {
    trial.expect("y", 0, [&](const Position& at) {
      const double old = trial.given("y").get(at), divisor = trial.given("divisor")(at[0]);
      return at[1] > at[0]  ? old
             : divisor == 0 ? -1
                            : old + std::trunc(trial.given("x").get(at) / divisor);
    });
  };
  try_out(masked, {{"rows", 70}, {"cols", 70}}, judge, [](Trial& trial) {
    for (const char* name : {"x", "y"}) scatter_around(trial, name, 90);
    scatter_around(trial, "divisor", 2);
  });
}

TEST_CASE("values that are kept in one layout and used in another") {
  const auto outer =
      kernel("outer", {{"y", "rows", "out"}, {"x", "rows", "in"}, {"w", "out"}},
             [](Output<float> y, Input<float> x, Input<float> w) {
               for_each_tile(y, {tuned("tile_rows"), tuned("tile_out")}, [&](Span i, Span o) {
                 const Span j = whole(x.axis("in"));
                 y(i, o) = mean_over(x(i, j), j) * w(o);
               });
             });
  try_out(outer, {{"rows", 60}, {"out", 100}, {"in", 90}}, [](const Trial& trial) {
    const HostTensor& x = trial.given("x");
    trial.expect("y", 1e-5, [&](const Position& at) {
      return sum_of(x.shape[1], [&](auto j) { return x(at[0], j); }) / double(x.shape[1]) *
             trial.given("w")(at[1]);
    });
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
