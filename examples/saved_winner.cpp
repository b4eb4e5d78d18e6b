// Launches the winner that python/tune_add.py has saved, in a program that links only the runtime.

#include <cstdio>
#include <hone/dynamic.hpp>

int main() {
  using namespace hone;
  const std::int64_t n = 1'000'000;
  const Device device;
  const Stream stream(device);
  Buffer<float> a(stream, std::vector(n, 1.F)), b(stream, std::vector(n, 2.F)), c(device, n);

  const dynamic::Launcher add = dynamic::saved("add", device.info());
  add(stream, {dynamic::array(device, c), dynamic::array(device, a), dynamic::array(device, b), n});
  std::printf("c[0] = %g\n", c.download(stream)[0]);
}
