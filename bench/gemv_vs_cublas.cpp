// hone::gemv with its tuned configs against cuBLAS: 10 shapes, 2 types and 2 directions.

#include <fmt/format.h>

#include <algorithm>

#include "bench/gemv_cases.hpp"

namespace {

/// Adds cuBLAS's time over hone's for each shape. Returns whether the results agree.
template <class T>
bool compare(const bench::Queue& queue, bool transpose, std::vector<double>& speedups) {
  bool all_agree = true;
  for (const auto& [rows, cols] : bench::gemv_shapes) {
    const bench::Product<T> product{{.rows = rows, .cols = cols, .transpose = transpose}};
    const auto times =
        bench::median_us(queue.stream, {[&] { product.run_cublas(queue); },
                                        [&] {
                                          hone::gemv(queue.stream, product.p, product.y.get(),
                                                     product.a.get(), product.x.get());
                                        }});
    const bool agrees = product.agrees();
    all_agree &= agrees;
    speedups.push_back(times[0] / times[1]);
    fmt::print("{} {:4} {:>8} x {:<8} {:9.2f} {:9.2f} {:8.3f}  {}{}\n", to_string(hone::type_of<T>),
               transpose ? "A'x" : "Ax", rows, cols, times[0], times[1], speedups.back(),
               to_string(hone::gemv_launcher<T>().look_up(hone::Device("cuda:0"), product.p).match),
               agrees ? "" : "  WRONG");
  }
  return all_agree;
}

}  // namespace

int main() {
  return bench::run([] {
    const bench::Queue queue;
    fmt::print("{:28} {:>9} {:>9} {:>8}  match\n", "case", "cuBLAS µs", "hone µs", "speed-up");
    std::vector<double> speedups;
    bool all_agree = true;
    for (const bool transpose : {false, true})
      all_agree &= compare<float>(queue, transpose, speedups);
    for (const bool transpose : {false, true})
      all_agree &= compare<double>(queue, transpose, speedups);
    fmt::print("geometric mean {:.3f}, least {:.3f}\n", bench::geometric_mean(speedups),
               std::ranges::min(speedups));
    return all_agree;
  });
}
