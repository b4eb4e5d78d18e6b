#include "hone/gemm.hpp"

#include <cmath>

#include "tests/tiles/trial.hpp"

namespace hone::test {
namespace {

/// Small integers, so that every order of the sum gives the very same result.
void multiply_a_mix(std::uint64_t seed) {
  Random random(1000 + seed);
  const bool is_even = random.below(2) == 0;
  const auto size = [&](double most) {
    const auto own = std::int64_t(random.below(4) == 0 ? std::pow(most, random.uniform()) - 1
                                                       : most * random.uniform());
    return is_even ? ceil_div(own, 8 << random.below(4)) * 8 * std::int64_t(1 + random.below(2))
                   : own;
  };
  const std::array<const tiles::AnyKernel*, 4> kernels{&gemm_kernel<bf16>(), &gemm_kernel<f16>(),
                                                       &gemm_kernel<bf16>(), &gemm_kernel<float>()};
  const std::int64_t m = size(300), n = size(300), k = size(300);
  Trial trial(*kernels.at(seed % 4),
              {{"batch", std::int64_t(1 + random.below(4) / 3 * 2)}, {"m", m}, {"n", n}, {"k", k}},
              seed);
  const double alpha = trial.scalars["alpha"] =
      std::array{1.0, 1.0, -0.5, 2.0, 0.0}.at(random.below(5));
  const double beta = trial.scalars["beta"] = std::array{0.0, 0.0, 1.0, -0.25}.at(random.below(4));
  const auto small = [&](const Position&) { return double(random.below(7)) - 3; };
  for (const char* name : {"a", "b", "c"}) trial.tensors[name].fill(small);
  if (beta == 0) trial.tensors["c"].fill([](const Position&) { return NAN; });
  if (alpha == 0) trial.tensors["a"].fill([](const Position&) { return NAN; });
  if (!trial.run()) return;

  const HostTensor &a = trial.given("a"), &b = trial.given("b");
  trial.expect("c", 0, [&](const Position& at) {
    const double *row = &a.memory[a.place({at[0], at[1], 0})],
                 *col = &b.memory[b.place({at[0], 0, at[2]})];
    const std::int64_t along = a.strides[2], down = b.strides[1];
    double sum = 0;
    for (std::int64_t i = 0; i < k; ++i) sum += row[i * along] * col[i * down];
    return (alpha != 0 ? alpha * sum : 0) + (beta != 0 ? beta * trial.given("c").get(at) : 0);
  });
}

TEST_CASE(
    "gemm equals an f64 product on mixes of shape, stride, alignment, layout, type and config" *
    doctest::test_suite("mixes")) {
  for (const std::uint64_t seed : seeds(200, 60, 16)) multiply_a_mix(seed);
}

}  // namespace
}  // namespace hone::test
