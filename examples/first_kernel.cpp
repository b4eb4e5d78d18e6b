#include <cstdio>
#include <hone/tiles.hpp>
#include <hone/tuner.hpp>

using namespace hone::tiles;

void multiply(Output<float> c, Input<bf16> a, Input<bf16> b) {
  for_each_tile(c, {tuned("tile_m"), tuned("tile_n")}, [&](Span m, Span n) {
    TileVar<float> sum(0, m, n);
    for (const Span k : steps(a.axis("k"), tuned("tile_k"))) sum += dot(a(m, k), b(k, n), k);
    c(m, n) = sum;
  });
}

int main() {
  const auto matmul =
      kernel("matmul", {{"c", "m", "n"}, {"a", "m", "k"}, {"b", "k", "n"}}, multiply);
  const int n = 200;
  const hone::Device device;

  // Tunes at the first start on this device. Later starts find the saved config.
  hone::tune(matmul, device, {{"m", n}, {"n", n}, {"k", n}}, {.budget = 4, .skip_if_tuned = true});

  const hone::Stream stream(device);
  hone::Buffer<bf16> ones(stream, std::vector(n * n, bf16(1)));
  hone::Buffer<float> c(device, n * n);
  matmul(stream, {c, {n, n}}, {ones, {n, n}}, {ones, {n, n}});
  std::printf("c[0] = %g\n", c.download(stream)[0]);
}
