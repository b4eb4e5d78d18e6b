// Which launches may be split, and that those that are stay right.

#include <algorithm>
#include <cmath>

#include "tests/tiles/programs.hpp"

namespace hone::test {
namespace {

using namespace tiles;

bool has_split(const Workload& workload, const Settings& problem) {
  const DynamicSpace space = workload.space(problem, device_profile("h100"));
  return std::ranges::count(space.parameters, "split", &Parameter::name) > 0;
}

auto log_sum_exp(float least) {
  return kernel("log_sum_exp", {{"y", "rows"}, {"x", "rows", "cols"}},
                [=](Output<float> y, Input<float> x) {
                  for_each_tile(y, {tuned("tile_rows")}, [&](Span i) {
                    TileVar<float> highest(least, i), total(1, i);
                    for (const Span j : steps(x.axis("cols"), tuned("tile_cols"))) {
                      const Tile<float> top = max(highest, max_over(x(i, j), j));
                      total = total * exp(highest - top) + sum_over(exp(x(i, j) - top), j);
                      highest = top;
                    }
                    y(i) = highest + log(total);
                  });
                });
}

TEST_CASE("a split rescales each part's sum, and the first value, to the maximum of all" *
          doctest::test_suite("programs")) {
  const auto own = log_sum_exp(-2);
  for (const std::uint64_t seed : seeds(6, 6, 2)) {
    Trial trial(own, {{"rows", 5}, {"cols", 700}}, seed);
    trial.fixed = {{"split", std::int64_t(2 + seed % 3)}, {"tile_cols", 32}, {"tile_rows", 8}};
    trial.tensors["x"].fill([&](const Position& at) {
      return at[1] > 170 * at[0] ? -HUGE_VAL : 4 * trial.random.uniform() - 3;
    });
    if (!trial.run()) continue;
    trial.expect("y", 1e-5, [&](const Position& at) {
      return std::log(std::exp(-2) +
                      sum_of(700, [&](auto j) { return std::exp(trial.given("x")(at[0], j)); }));
    });
  }
}

TEST_CASE("a launch has no split where a part could go wrong" * doctest::test_suite("host")) {
  const Settings sizes{{"rows", 5}, {"cols", 700}};
  CHECK(has_split(log_sum_exp(-1e30F), sizes));
  CHECK_FALSE(has_split(log_sum_exp(-INFINITY), sizes));
  CHECK_FALSE(has_split(log_sum_exp(0), sizes));

  const auto copied =
      kernel("copied", {{"y", "rows"}, {"x", "rows", "cols"}}, [](Output<float> y, Input<float> x) {
        for_each_tile(y, {4}, [&](Span i) {
          TileVar<float> total(-5, i), highest(total, i);
          for (const Span j : steps(x.axis("cols"), 32)) {
            highest = max(highest, max_over(x(i, j), j));
            total += sum_over(x(i, j), j);
          }
          y(i) = highest * total;
        });
      });
  CHECK_FALSE(has_split(copied, sizes));

  const auto shared_norm = kernel(
      "shared_norm", {{"y", "rows", "cols"}, {"w", "cols"}}, [](Output<float> y, Input<float> w) {
        for_each_tile(y, {4, whole}, [&](Span i, Span j) { y(i, j) = w(j) / sum_over(w(j), j); });
      });
  CHECK_FALSE(has_split(shared_norm, sizes));
}

TEST_CASE("a host size decides a kernel's form, makes an axis and reaches the device" *
          doctest::test_suite("launches")) {
  const auto pairs = kernel("pairs", {{"y", "n"}}, [](Output<int> y) {
    const auto n = host_size(y.axis("n"));
    for_each_tile({axis("pairs", ceil_div(n, 2))}, {32}, [&](Span i) {
      y(2 * i) = cast<int>(argument("half", n / 2));
      y(2 * i + 1) = n > 4 ? 1 : -1;
    });
  });
  for (const std::vector<int>& expected :
       {std::vector{1, -1, 1}, {2, -1, 2, -1}, {2, 1, 2, 1, 2}, {3, 1, 3, 1, 3, 1}}) {
    Buffer<int> y(device(), std::ssize(expected));
    pairs(stream(), {y, {expected.size()}});
    CHECK(y.download(stream()) == expected);
  }
}

}  // namespace
}  // namespace hone::test
