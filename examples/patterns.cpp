// The patterns of <hone/patterns.hpp>, by themselves and fused.

#include <cstdio>
#include <hone/patterns.hpp>
#include <hone/runtime.hpp>

int main() {
  using namespace hone;
  const Stream stream;
  const std::int64_t n = 4;
  const Buffer<float> x(stream, std::vector<float>{3, 0, -5, 1}),
      y(stream, std::vector<float>{4, 1, 12, 0});
  Buffer<float> out(stream.device(), n);
  Buffer<std::int64_t> count(stream.device(), 1);

  const auto highest = patterns::scan(
      "highest", [](Value<float> own) { return own; }, -1e30F,
      [](Value<float> a, Value<float> b) { return max(a, b); });
  Launcher{highest}(stream, {n}, out, y);
  std::printf("the highest y is %g\n", out.download(stream).back());

  const auto length =
      map("length", [](Value<float> a, Value<float> b) { return sqrt(a * a + b * b); });
  const auto above =
      patterns::select("above", [](Value<float> own, Scalar<float> least) { return own > least; });
  const Launcher long_ones(patterns::fuse(length, above));
  long_ones(stream, {n}, out, count, x, y, 2.F);
  std::printf("%d are longer than 2, and the first is %g long\n", int(count.download(stream)[0]),
              out.download(stream)[0]);
}
