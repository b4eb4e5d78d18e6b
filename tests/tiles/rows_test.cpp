#include "hone/rows.hpp"

#include <cmath>

#include "tests/support/skip.hpp"
#include "tests/tiles/programs.hpp"

namespace hone::test {
namespace {

TEST_SUITE_BEGIN("rows");

enum class Operation : std::uint8_t { softmax, rms_norm, cross_entropy };

template <class T>
const tiles::AnyKernel& kernel_of(Operation operation) {
  if (operation == Operation::softmax) return softmax_kernel<T>();
  if (operation == Operation::rms_norm) return rms_norm_kernel<T>();
  return cross_entropy_kernel<T>();
}

void expect_rows(const Trial& trial, Operation operation) {
  const HostTensor& x = trial.given("x");
  const std::int64_t cols = x.shape[1];
  std::vector<double> tops, totals, squares;
  for (std::int64_t i = 0; i < x.shape[0]; ++i) {
    double& top = tops.emplace_back(-HUGE_VAL);
    for (std::int64_t j = 0; j < cols; ++j) top = std::fmax(top, x(i, j));
    totals.push_back(sum_of(cols, [&](auto j) { return std::exp(x(i, j) - top); }));
    squares.push_back(sum_of(cols, [&](auto j) { return x(i, j) * x(i, j); }));
  }
  if (operation == Operation::cross_entropy) {
    return trial.expect_each("loss", {1e-5, 1e-5}, [&](const Position& at) {
      const auto i = at[0], target = std::int64_t(trial.given("target")(i));
      return target < 0 ? 0 : target >= cols ? NAN : tops[i] - x(i, target) + std::log(totals[i]);
    });
  }
  const Tolerance tolerance = x.type == Type::bf16  ? Tolerance{1e-30, 0x1p-7}
                              : x.type == Type::f16 ? Tolerance{0x1p-24, 0x1p-10}
                                                    : Tolerance{1e-30, 2e-5};
  trial.expect_each("y", tolerance, [&](const Position& at) {
    const std::int64_t i = at[0];
    if (operation == Operation::softmax) return std::exp(x.get(at) - tops[i]) / totals[i];
    return x.get(at) / std::sqrt(squares[i] / double(cols) + trial.scalars.at("eps")) *
           trial.given("weight")(at[1]);
  });
}

/// Each row is of one kind: plain, wide, huge, mostly or wholly masked, or spoilt by one element.
void fill_rows(Trial& trial, Operation operation) {
  HostTensor& x = trial.tensors["x"];
  const std::int64_t cols = x.shape[1];
  const double huge = x.type == Type::f16 ? 6e4 : 3e38;
  const auto first = std::int64_t(trial.random.below(8));
  x.fill([&](const Position& at) -> double {
    const double any = 2 * trial.random.uniform() - 1;
    switch ((first + at[0]) % 8) {
      case 0: return 20 * any;
      case 1: return 1e4 + 64 * any;
      case 2: return huge * (operation == Operation::rms_norm ? any : std::abs(any));
      case 3: return at[1] < cols - 2 ? -HUGE_VAL : any;
      case 4: return -HUGE_VAL;
      case 5: return at[1] == cols / 2 ? (at[0] % 2 == 0 ? HUGE_VAL : NAN) : any;
      default: return any;
    }
  });
  if (operation != Operation::cross_entropy) return;
  trial.tensors["target"].fill([&](const Position&) {
    return trial.random.below(6) == 0
               ? std::array{-100.0, double(cols), 0x1p40}.at(trial.random.below(3))
               : double(cols - 1 -
                        std::int64_t(trial.random.below(std::max<std::int64_t>(cols, 1))));
  });
}

void try_rows(std::uint64_t seed, std::int64_t rows, std::int64_t cols, const Settings& fixed) {
  const auto operation = Operation(seed % 3);
  const std::array kernels{&kernel_of<bf16>(operation), &kernel_of<float>(operation),
                           &kernel_of<bf16>(operation), &kernel_of<f16>(operation)};
  Trial trial(*kernels.at(seed % 4), {{"rows", rows}, {"cols", cols}}, seed);
  trial.fixed = fixed;
  fill_rows(trial, operation);
  if (trial.run()) expect_rows(trial, operation);
}

TEST_CASE(
    "the row operations equal an f64 reference on random sizes, strides, values and configs") {
  for (const std::uint64_t seed : seeds(120, 48, 12)) {
    Random random(900 + seed);
    constexpr std::array awkward{0, 1, 2, 33, 256, 257, 768, 1025, 4096};
    const auto cols =
        std::int64_t(random.below(2) == 0 ? awkward.at(random.below(awkward.size()))
                                          : std::uint64_t(std::pow(6000, random.uniform())));
    try_rows(seed, std::array{0, 1, 8, 9, 17, 11}.at(random.below(6)), cols, {});
  }
}

TEST_CASE("a row is shared among the blocks of a cluster, which hold it or walk it" *
          doctest::test_suite("hopper")) {
  if (!traced_device().features().clusters) skip("the device has no clusters");
  std::uint64_t seed = 0;
  for (const std::int64_t cols : {1, 1024, 3001, 20'000}) {
    for (const std::int64_t cluster : {2, 8, 4}) {
      try_rows(seed + seed / 3, 9, cols,
               {{"cluster", cluster}, {"split", 1}, {"tile_rows", 2}, {"threads", 64}});
      ++seed;
    }
  }
}

TEST_CASE("a row is shared among the blocks of several launches") {
  std::uint64_t seed = 0;
  for (const std::int64_t cols : {5001, 129}) {
    for (const std::int64_t split : {2, 64, 8}) {
      try_rows(seed + seed / 3, 8, cols,
               {{"split", split}, {"tile_rows", 1 + std::int64_t(seed % 2)}, {"threads", 32}});
      ++seed;
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
