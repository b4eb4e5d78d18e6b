// Times configs of f32 y = Ax in turns, to compare the winners of several tunings.
//
//   gemv_retime ROWS COLS CONFIG...

#include <fmt/format.h>

#include "bench/gemv_cases.hpp"

int main(int argc, char** argv) {
  if (argc < 4) {
    fmt::print(stderr, "usage: gemv_retime ROWS COLS CONFIG...\n");
    return 2;
  }
  const std::vector<std::string> configs(argv + 3, argv + argc);
  return bench::run([&] {
    const bench::Queue queue;
    const bench::Product<float> product{{.rows = std::stoll(argv[1]), .cols = std::stoll(argv[2])}};
    std::vector<bench::Contestant> contestants;
    for (const std::string& config : configs) {
      const hone::Launcher launcher(hone::Gemv<float>{}, {.pinned = hone::parse_settings(config)});
      contestants.emplace_back([&, launcher] {
        launcher(queue.stream, product.p, product.y.get(), product.a.get(), product.x.get());
      });
    }
    constexpr int repeats = 1001;
    const std::vector<double> times = bench::median_us(queue.stream, contestants, repeats);
    for (std::size_t i = 0; i < times.size(); ++i)
      fmt::print("{:.3f} µs  {}\n", times[i], configs[i]);
    product.run_cublas(queue);
    return product.agrees();
  });
}
