#pragma once

// Random products, for GEMV and its scaled form.

#include <cmath>

#include "dsl/describe/workload.hpp"
#include "hone/scaled_gemv.hpp"
#include "hone/tuner/search_space.hpp"
#include "support/environment.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {

inline GemvProblem random_problem(Random& random, int vector = 4) {
  const auto side = [&](double most) {
    return static_cast<std::int64_t>(std::pow(most, random.uniform())) - 1;
  };
  GemvProblem p;
  p.rows = side(20'000);
  p.cols = side(400'000.0 / double(p.rows + 10));
  // Half of the problems can take vectors.
  const bool aligned = random.below(2) == 0;
  if (aligned) p.cols = ceil_div(p.cols, vector) * vector;
  p.stride = p.cols + std::int64_t(random.below(3)) * (aligned ? vector : 1);
  p.transpose = random.below(2) == 0;
  return p;
}

/// Any config that is correct, whether or not a search would try it.
inline Settings random_config(const Workload& workload, const Settings& problem,
                              const DeviceInfo& device, Random& random) {
  DynamicSpace space = workload.space(problem, device);
  std::erase_if(space.constraints,
                [](const Constraint& constraint) { return !constraint.required; });
  // A compiler takes long over the largest, which a search never meets.
  while (true) {
    Settings config = space.config(SearchSpace(space).sample(random));
    if (std::get<std::int64_t>(config.at("chunk")) * std::get<std::int64_t>(config.at("unroll")) <=
        16)
      return config;
  }
}

/// PoCL takes over a second to compile each.
inline int gemv_cases(int on_a_cpu) {
  const std::string asked = detail::environment("HONE_TEST_GEMV_CASES");
  if (!asked.empty()) return std::stoi(asked);
  return device().info().kind == DeviceKind::gpu ? 200 : on_a_cpu;
}

template <class T>
std::vector<T> rounded_to(const std::vector<double>& values) {
  std::vector<T> result;
  result.reserve(values.size());
  for (const double value : values) result.push_back(T(typename ScaledGemv<T>::Factor(value)));
  return result;
}

template <class T>
std::vector<double> as_doubles(const std::vector<T>& values) {
  std::vector<double> result;
  result.reserve(values.size());
  for (const T value : values) result.push_back(typename ScaledGemv<T>::Factor(value));
  return result;
}

/// Small whole numbers make every sum exact, in any order of addition. What must not be read, or
/// must not count, holds a NaN or a large integer.
template <template <class> class Form, class T>
void check_random_case(Random& random) {
  constexpr bool scaled = std::is_same_v<Form<T>, ScaledGemv<T>>;
  constexpr int vector = sizeof(T) == 2 ? 8 : 4;
  const GemvProblem p = random_problem(random, vector);
  const Workload workload = Form<T>{};
  const Settings problem = workload.problem(detail::to_settings(p), device().info());
  const Settings config = random_config(workload, problem, device().info(), random);
  const auto small = [&] { return double(random.below(9)) - 4; };
  const double alpha = scaled ? small() : 1, beta = scaled && random.below(3) > 0 ? small() : 0;
  INFO(to_string(problem), " with ", to_string(config), ", alpha=", alpha, ", beta=", beta);

  const std::int64_t offset = config.at("vector") == Setting(std::int64_t{1}) ? 1 : vector;
  const std::int64_t outputs = p.transpose ? p.cols : p.rows;
  const double pad = std::is_integral_v<T> ? 1'000'000 : NAN;
  std::vector<double> a(offset + p.rows * p.stride, pad),
      x(offset + (p.transpose ? p.rows : p.cols) + 1, pad);
  std::vector<double> y(outputs + 2, 77), expected = y;
  for (std::int64_t i = 1; i <= outputs; ++i) {
    y[i] = beta == 0 ? pad : small();
    expected[i] = beta == 0 ? 0 : beta * y[i];
  }
  for (std::int64_t i = offset; i + 1 < std::ssize(x); ++i) x[i] = small();
  for (std::int64_t row = 0; row < p.rows; ++row) {
    for (std::int64_t col = 0; col < p.cols; ++col) {
      const double value = a[offset + row * p.stride + col] = small();
      expected[1 + (p.transpose ? col : row)] +=
          alpha * value * x[offset + (p.transpose ? row : col)];
    }
  }

  const Buffer<T> on_a(stream(), rounded_to<T>(a)), on_x(stream(), rounded_to<T>(x));
  const Launcher<Form<T>> launcher({}, {.pinned = config});
  // Twice, since a split sum must leave its counters ready.
  for (int run = 0; run < 2; ++run) {
    Buffer<T> on_y(stream(), rounded_to<T>(y));
    if constexpr (scaled) {
      using Factor = typename Form<T>::Factor;
      launcher(stream(), p, {on_y, 1}, {on_a, offset}, {on_x, offset}, Factor(alpha), Factor(beta));
    } else {
      launcher(stream(), p, {on_y, 1}, {on_a, offset}, {on_x, offset});
    }
    CHECK(as_doubles(on_y.download(stream())) == as_doubles(rounded_to<T>(expected)));
  }
}

}  // namespace hone::test
