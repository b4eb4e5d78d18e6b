// Returns from `main` while a launcher that outlives it is being tuned.

#include <cstdio>
#include <thread>

#include "examples/row_sums.hpp"
#include "hone/tuner/online.hpp"

int main() {
  static const auto& launcher =
      *new hone::Launcher<example::RowSums>({}, {.online = hone::online_tuner({.share = 1})});
  const hone::Stream stream;
  const hone::Buffer<float> a(stream, std::vector(30 * 50, 0.5F));
  hone::Buffer<float> sums(stream.device(), 30);
  for (int i = 0; i < 300; ++i) {
    launcher(stream, {.rows = 30, .cols = 50}, sums, a);
    if (sums.download(stream)[0] != 25) return 1;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  std::puts("it ends");
}
