// The examples' tile kernels against loops on the host.

#include <cmath>

#include "examples/heat.hpp"
#include "examples/linear_gelu.hpp"
#include "examples/rms_norm.hpp"
#include "examples/softmax.hpp"
#include "examples/stencil.hpp"
#include "examples/transpose.hpp"
#include "tests/tiles/programs.hpp"

namespace hone::test {
namespace {

TEST_SUITE_BEGIN("programs");

TEST_CASE("a product with a bias and GELU") {
  try_out(example::linear_gelu, {{"m", 150}, {"n", 150}, {"k", 100}}, [](const Trial& trial) {
    const HostTensor &x = trial.given("x"), &w = trial.given("w");
    trial.expect("y", 0.008, [&](const Position& at) {
      const double u = trial.given("bias")(at[1]) +
                       sum_of(x.shape[1], [&](auto k) { return x(at[0], k) * w(at[1], k); });
      return u / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (u + 0.044715 * u * u * u)));
    });
  });
}

TEST_CASE("RMSNorm with a residual, on rows that are held and rows that are streamed") {
  const auto judge = [](const Trial& trial) {
    const HostTensor &x = trial.given("x"), &residual = trial.given("residual");
    const auto h = [&](std::int64_t i, std::int64_t j) { return x(i, j) + residual(i, j); };
    std::vector<double> squares(x.shape[0]);
    for (int i = 0; i < x.shape[0]; ++i)
      squares[i] = sum_of(x.shape[1], [&](auto j) { return h(i, j) * h(i, j); });
    trial.expect("residual", 0, [&](const Position& at) { return h(at[0], at[1]); });
    trial.expect("y", 0.008, [&](const Position& at) {
      return h(at[0], at[1]) / std::sqrt(squares[at[0]] / double(x.shape[1]) + 1e-5) *
             trial.given("w")(at[1]);
    });
  };
  try_out(example::rms_norm, {{"rows", 40}, {"cols", 700}}, judge);
  try_out(example::rms_norm, {{"rows", 3}, {"cols", 20'000}}, judge,
          [](Trial& trial) { trial.fixed = {{"threads", 32}}; });
}

TEST_CASE("a softmax") {
  try_out(example::softmax<float>(), {{"rows", 40}, {"cols", 900}}, [](const Trial& trial) {
    const HostTensor& x = trial.given("x");
    std::vector<double> totals(x.shape[0]);
    for (int i = 0; i < x.shape[0]; ++i)
      totals[i] = sum_of(x.shape[1], [&](auto j) { return std::exp(x(i, j)); });
    trial.expect("y", 1e-5,
                 [&](const Position& at) { return std::exp(x.get(at)) / totals[at[0]]; });
  });
}

TEST_CASE("a transpose") {
  try_out(example::transpose, {{"rows", 200}, {"cols", 200}}, [](const Trial& trial) {
    trial.expect("y", 0, [&](const Position& at) { return trial.given("x")(at[1], at[0]); });
  });
}

TEST_CASE("a 7-point stencil") {
  try_out(example::heat, {{"nz", 9}, {"ny", 20}, {"nx", 80}}, [](const Trial& trial) {
    const HostTensor& u = trial.given("u");
    trial.expect("next", 1e-14, [&](const Position& at) {
      const auto z = at[0], y = at[1], x = at[2];
      return u(z, y, x) / 4 + (u(z - 1, y, x) + u(z + 1, y, x) + u(z, y - 1, x) + u(z, y + 1, x) +
                               u(z, y, x - 1) + u(z, y, x + 1)) /
                                  8;
    });
  });
}

TEST_CASE("a blur whose edges repeat") {
  try_out(example::stencil, {{"height", 40}, {"width", 70}}, [](const Trial& trial) {
    const HostTensor& image = trial.given("image");
    trial.expect("blurred", 1e-5, [&](const Position& at) {
      return sum_of(25, [&](auto i) {
        constexpr std::array weights{1, 4, 6, 4, 1};
        const auto near = [&](int axis, std::int64_t step) {
          return std::clamp<std::int64_t>(at[axis] + step - 2, 0, image.shape[axis] - 1);
        };
        return weights.at(i / 5) * weights.at(i % 5) / 256.0 *
               image(near(0, i / 5), near(1, i % 5));
      });
    });
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
