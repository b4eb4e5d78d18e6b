#include "hone/gemv.hpp"

#include "runtime/compile/nvrtc.hpp"
#include "tests/support/skip.hpp"
#include "tests/workloads/gemv_fixtures.hpp"

namespace hone::test {
namespace {

template <class T>
std::vector<T> product(const GemvProblem& p, const std::vector<T>& a, const std::vector<T>& x) {
  Buffer<T> y(stream(), std::vector<T>(p.transpose ? p.cols : p.rows, T(99.F)));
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

TEST_CASE("random shapes, strides, types, directions and configs are exact") {
  const std::array types{check_random_case<Gemv, float>, check_random_case<Gemv, double>,
                         check_random_case<Gemv, std::int32_t>, check_random_case<Gemv, f16>,
                         check_random_case<Gemv, bf16>};
  for (int seed = 0; seed < gemv_cases(40); ++seed) {
    Random random(seed);
    types[seed % types.size()](random);
  }
}

TEST_CASE_TEMPLATE("short reals are summed in float, and rounded once", T, f16, bf16) {
  // A sum of ones in the short type would stop growing at 2048, or at 256.
  const std::vector<T> ones(5120, T(1.F));
  CHECK(as_doubles(product<T>({1, 5120}, ones, ones)) == std::vector{5120.0});
  CHECK(as_doubles(product<T>({5120, 1, 0, true}, ones, ones)) == std::vector{5120.0});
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

TEST_CASE(
    "sums that wait behind a barrier stay each thread's own, which PoCL 7 gets wrong unaided") {
  const GemvProblem p{.rows = 333, .cols = 1027};
  std::vector<float> a(p.rows * p.cols), expected(p.rows);
  for (std::size_t i = 0; i < a.size(); ++i) {
    const std::size_t row = i / p.cols;
    expected[row] += a[i] = float(i % 7 + row);
  }
  const Launcher pinned(
      Gemv<float>{},
      {.pinned = parse_settings(
           "lanes=2,rows_per_block=64,vector=1,chunk=4,unroll=8,split=8,loads=normal,baked=true")});
  Buffer<float> y(device(), p.rows);
  pinned(stream(), p, y, Buffer<float>(stream(), a),
         Buffer<float>(stream(), std::vector(p.cols, 1.F)));
  CHECK(y.download(stream()) == expected);
}

TEST_CASE("the CUDA form of random configs compiles" * doctest::test_suite("nvrtc")) {
  require_nvrtc();
  const DeviceInfo h100 = device_profile("h100");
  const std::vector<Workload> types{
      Gemv<float>{},     Gemv<double>{},      Gemv<std::int32_t>{}, Gemv<f16>{},
      Gemv<bf16>{},      ScaledGemv<float>{}, ScaledGemv<double>{}, ScaledGemv<std::int32_t>{},
      ScaledGemv<f16>{}, ScaledGemv<bf16>{}};
  for (int seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const Workload& workload = types[seed % types.size()];
    const Settings problem = workload.problem(detail::to_settings(random_problem(random, 8)), h100);
    const auto plan =
        detail::make_plan(workload, problem, random_config(workload, problem, h100, random), h100);
    CHECK(detail::compile_cuda(plan.kernels.at(0).source, 90).starts_with("\177ELF"));
  }
}

TEST_CASE_TEMPLATE("every shape has configs to search, and a default", T, double, f16) {
  const Workload workload = Gemv<T>{};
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
