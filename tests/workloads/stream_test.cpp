#include "hone/stream.hpp"

#include "hone/tuner/search_space.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

template <class T>
std::vector<T> pattern(std::int64_t n, const std::function<int(int, int)>& of_x_and_y) {
  std::vector<T> values(n);
  for (int i = 0; i < n; ++i) values[i] = T(of_x_and_y(i % 7 - 3, i % 5));
  return values;
}

int dot_of(std::int64_t n) {
  int sum = 0;
  for (const int term : pattern<int>(n, std::multiplies{})) sum += term;
  return sum;
}

TEST_CASE_TEMPLATE("the five kernels are right at lengths around a tile", T, float, double) {
  for (const std::int64_t n : {0, 1, 1023, 1024, 100'003}) {
    CAPTURE(n);
    const Buffer<T> x(stream(), pattern<T>(n, [](int a, int) { return a; }));
    const Buffer<T> y(stream(), pattern<T>(n, [](int, int b) { return b; }));
    Buffer<T> out(device(), n), sum(device(), 1);
    stream_copy<T>(stream(), n, out, x);
    CHECK(out.download(stream()) == x.download(stream()));
    stream_scale<T>(stream(), n, out, 3, out);
    CHECK(out.download(stream()) == pattern<T>(n, [](int a, int) { return 3 * a; }));
    stream_add<T>(stream(), n, out, x, y);
    CHECK(out.download(stream()) == pattern<T>(n, std::plus{}));
    stream_triad<T>(stream(), n, out, x, 2, y);
    CHECK(out.download(stream()) == pattern<T>(n, [](int a, int b) { return a + 2 * b; }));
    stream_dot<T>(stream(), n, sum, x, y);
    CHECK(sum.download(stream())[0] == T(dot_of(n)));
  }
}

TEST_CASE("map and reduce are right for random configs") {
  constexpr std::int64_t n = 300'007;
  const Buffer<float> x(stream(), pattern<float>(n, [](int a, int) { return a; }));
  const Buffer<float> y(stream(), pattern<float>(n, [](int, int b) { return b; }));
  const auto any_config = [&](const Workload& workload, Random& random) {
    const DynamicSpace space = workload.space({{"n", n}}, device().info());
    return LaunchOptions{.pinned = space.config(SearchSpace(space).sample(random))};
  };
  const auto largest = reduce(
      "largest", [](Value<float> a, Value<float> b) { return cast<int>(a * b); },
      std::numeric_limits<int>::min(), [](Value<int> a, Value<int> b) { return max(a, b); });
  Random random(1);
  for (int i = 0; i < 3; ++i) {
    Buffer<float> out(device(), n), sum(device(), 1);
    Buffer<int> most(device(), 1);
    Launcher(StreamAdd<float>{}, any_config(StreamAdd<float>{}, random))(stream(), {n}, out, x, y);
    CHECK(out.download(stream()) == pattern<float>(n, std::plus{}));
    Launcher(StreamDot<float>{}, any_config(StreamDot<float>{}, random))(stream(), {n}, sum, x, y);
    CHECK(sum.download(stream())[0] == float(dot_of(n)));
    Launcher(largest, any_config(largest, random))(stream(), {n}, most, x, y);
    CHECK(most.download(stream())[0] == 12);
  }
}

TEST_CASE("the default length is 3e8 on a GPU, and less where memory is short") {
  DeviceInfo gpu = device_profile("h100");
  CHECK(StreamTriad<double>::default_problem(gpu).n == 300'000'000);
  gpu.memory_bytes = std::int64_t{4} << 30;
  CHECK(StreamTriad<double>::default_problem(gpu).n * 3 * 8 < gpu.memory_bytes / 2);
  check_holds(Workload(StreamCopy<float>{}).source({{"n", std::int64_t{5'000'000'000}}}, {}, gpu),
              "long long n");
}

}  // namespace
}  // namespace hone::test
