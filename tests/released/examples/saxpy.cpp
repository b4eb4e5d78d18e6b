#include <cstdio>
#include <hone/tuner.hpp>

int main() {
  using namespace hone;
  const Launcher saxpy(
      map("saxpy", [](Scalar<float> a, Value<float> x, Value<float> y) { return a * x + y; }));

  const std::int64_t n = 1'000'000;
  const Stream stream;
  Buffer<float> x(stream, std::vector(n, 1.F)), y(stream, std::vector(n, 2.F));

  // Tunes at the first start on this device. Later starts find the saved config.
  tune(saxpy, stream, {n}, {.budget = 10, .skip_if_tuned = true}, y, 3.F, x, y);
  saxpy(stream, {n}, y, 3.F, x, y);
  std::printf("y[0] = %g\n", y.download(stream)[0]);
}
