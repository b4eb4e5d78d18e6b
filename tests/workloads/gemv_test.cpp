#include "hone/gemv.hpp"

#include <cmath>

#include "dsl/describe/workload.hpp"
#include "hone/tuner/search_space.hpp"
#include "runtime/compile/nvrtc.hpp"
#include "support/environment.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/skip.hpp"

namespace hone::test {
namespace {

template <class T>
std::vector<T> product(const GemvProblem& p, const std::vector<T>& a, const std::vector<T>& x) {
  Buffer<T> y(stream(), std::vector<T>(p.transpose ? p.cols : p.rows, 99));
  gemv(stream(), p, y, Buffer<T>(stream(), a), Buffer<T>(stream(), x));
  return y.download(stream());
}

TEST_CASE_TEMPLATE("small products have their known values", T, float, double, std::int32_t) {
  using V = std::vector<T>;
  const V a{1, 2, 3, 4, 5, 6};
  CHECK(product<T>({3, 2}, a, {2, 3}) == V{8, 18, 28});
  CHECK(product<T>({3, 2, 0, true}, a, {3, 5, 7}) == V{53, 68});

  const T pad = std::is_integral_v<T> ? T(1'000'000) : std::numeric_limits<T>::quiet_NaN();
  const V b{-1, 2, 1, 5, pad, pad, 3, -4, 2, 3, pad, pad, 5, -6, 1, 2, pad, pad};
  CHECK(product<T>({3, 4, 6}, b, {3, 5, 2, 1}) == V{14, -4, -11});
  CHECK(product<T>({3, 4, 6, true}, b, {3, 5, 7}) == V{47, -56, 20, 44});
}

TEST_CASE("an empty sum is zero, and an empty result is nothing") {
  CHECK(product<float>({3, 0}, {}, {}) == std::vector<float>(3));
  CHECK(product<float>({0, 3, 0, true}, {}, {}) == std::vector<float>(3));
  CHECK(product<float>({0, 3}, {}, {1, 2, 3}).empty());
}

GemvProblem random_problem(Random& random) {
  const auto side = [&](double most) {
    return static_cast<std::int64_t>(std::pow(most, random.uniform())) - 1;
  };
  GemvProblem p;
  p.rows = side(20'000);
  p.cols = side(400'000.0 / double(p.rows + 10));
  // Half of the problems can take vectors.
  const bool aligned = random.below(2) == 0;
  if (aligned) p.cols = ceil_div(p.cols, 4) * 4;
  p.stride = p.cols + std::int64_t(random.below(3)) * (aligned ? 4 : 1);
  p.transpose = random.below(2) == 0;
  return p;
}

/// Any config that is correct, whether or not a search would try it.
Settings random_config(const Workload& workload, const Settings& problem, const DeviceInfo& device,
                       Random& random) {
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

/// Small whole numbers make every type exact, in any order of addition.
template <class T>
void check_random_case(Random& random) {
  const GemvProblem p = random_problem(random);
  const Workload workload = Gemv<T>{};
  const Settings problem = workload.problem(detail::to_settings(p), device().info());
  const Settings config = random_config(workload, problem, device().info(), random);
  INFO(to_string(problem), " with ", to_string(config));

  const std::int64_t offset = config.at("vector") == Setting(std::int64_t{1}) ? 1 : 4;
  const std::int64_t outputs = p.transpose ? p.cols : p.rows;
  const T pad = std::is_integral_v<T> ? T(1'000'000) : std::numeric_limits<T>::quiet_NaN();
  std::vector<T> a(offset + p.rows * p.stride, pad),
      x(offset + (p.transpose ? p.rows : p.cols) + 1, pad);
  std::vector<T> expected(outputs + 2, 0);
  expected.front() = expected.back() = 77;
  for (std::int64_t i = offset; i + 1 < std::ssize(x); ++i) x[i] = T(random.below(9)) - 4;
  for (std::int64_t row = 0; row < p.rows; ++row) {
    for (std::int64_t col = 0; col < p.cols; ++col) {
      const T value = a[offset + row * p.stride + col] = T(random.below(9)) - 4;
      expected[1 + (p.transpose ? col : row)] += value * x[offset + (p.transpose ? row : col)];
    }
  }

  const Buffer<T> on_a(stream(), a), on_x(stream(), x);
  const Launcher<Gemv<T>> launcher({}, {.pinned = config});
  // Twice, since a split sum must leave its counters ready.
  for (int run = 0; run < 2; ++run) {
    Buffer<T> y(stream(), std::vector<T>(outputs + 2, 77));
    launcher(stream(), p, {y, 1}, {on_a, offset}, {on_x, offset});
    CHECK(y.download(stream()) == expected);
  }
}

TEST_CASE("random shapes, strides, types, directions and configs are exact") {
  // PoCL takes over a second to compile each.
  const std::string asked = detail::environment("HONE_TEST_GEMV_CASES");
  const int cases = !asked.empty()                            ? std::stoi(asked)
                    : device().info().kind == DeviceKind::gpu ? 200
                                                              : 36;
  for (int seed = 0; seed < cases; ++seed) {
    Random random(seed);
    (seed % 3 == 0   ? check_random_case<float>
     : seed % 3 == 1 ? check_random_case<double>
                     : check_random_case<std::int32_t>)(random);
  }
}

const GemvProblem huge_matrix{.rows = 3, .cols = 5, .stride = 1'100'000'000};

TEST_CASE("a matrix of more than 2^31 elements has a stride of 64 bits") {
  const Workload workload = Gemv<float>{};
  const Settings problem = workload.problem(detail::to_settings(huge_matrix), device().info());
  check_holds(workload.source(problem, {}, device().info()), "long stride");
}

TEST_CASE("a matrix of more than 2^31 elements is right" * doctest::test_suite("huge_matrix")) {
  if (device().info().max_allocation_bytes < 9'000'000'000)
    skip_unless_gpu_is_required(device().info().name + " cannot allocate 9 GB at once");
  const GemvProblem& p = huge_matrix;
  Buffer<float> a(device(), 2 * p.stride + p.cols);
  const Launcher fill(map("fill", [](Scalar<float> value) { return Value<float>(value); }),
                      {.pinned = Settings{}});
  for (int row = 0; row < 3; ++row) fill(stream(), {p.cols}, {a, row * p.stride}, float(row + 1));
  Buffer<float> y(device(), 3);
  gemv(stream(), p, y, a, Buffer<float>(stream(), std::vector<float>{1, 2, 3, 4, 5}));
  CHECK(y.download(stream()) == std::vector<float>{15, 30, 45});
}

TEST_CASE("the CUDA form of random configs compiles" * doctest::test_suite("nvrtc")) {
  require_nvrtc();
  const DeviceInfo h100 = device_profile("h100");
  const std::vector<Workload> types{Gemv<float>{}, Gemv<double>{}, Gemv<std::int32_t>{}};
  for (int seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const Workload& workload = types[seed % 3];
    const Settings problem = workload.problem(detail::to_settings(random_problem(random)), h100);
    const auto plan =
        detail::make_plan(workload, problem, random_config(workload, problem, h100, random), h100);
    CHECK(detail::compile_cuda(plan.kernels.at(0).source, 90).starts_with("\177ELF"));
  }
}

TEST_CASE("every shape has configs to search, and a default") {
  const Workload workload = Gemv<double>{};
  for (const char* profile : {"h100", "opencl-1.2"}) {
    const DeviceInfo info = device_profile(profile);
    for (const std::int64_t rows : {0, 1, 2, 7, 129, 20'000, 3'000'000}) {
      for (const std::int64_t cols : {0, 1, 3, 130, 17'000, 5'000'000}) {
        for (const bool transpose : {false, true}) {
          const Settings problem =
              workload.problem({{"rows", rows}, {"cols", cols}, {"transpose", transpose}}, info);
          INFO(to_string(problem));
          CHECK_NOTHROW(SearchSpace(workload.space(problem, info)));
        }
      }
    }
  }
}

}  // namespace
}  // namespace hone::test
