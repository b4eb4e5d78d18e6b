// hone's tuned STREAM kernels against plain CUDA kernels and a device-to-device cudaMemcpy.

#include <fmt/format.h>

#include "bench/cuda_support.hpp"
#include "hone/stream.hpp"

namespace {

constexpr std::int64_t n = 300'000'000;

template <class T>
bool compare(cudaStream_t stream) {
  const auto x_array = bench::random_array<T>(n, 1), y_array = bench::random_array<T>(n, 2);
  const auto out_array = bench::random_array<T>(n, 3), expected = bench::random_array<T>(n, 4);
  const T *x = x_array.get(), *y = y_array.get();
  T* out = out_array.get();
  const T alpha = T(0.4);

  struct Row {
    const char* name;
    int arrays;
    bench::Plain plain;
    bench::Contestant tuned;
  };
  const std::vector<Row> rows{
      {"copy", 2, bench::Plain::copy, [&] { hone::stream_copy<T>(stream, n, out, x); }},
      {"scale", 2, bench::Plain::scale, [&] { hone::stream_scale<T>(stream, n, out, alpha, x); }},
      {"add", 3, bench::Plain::add, [&] { hone::stream_add<T>(stream, n, out, x, y); }},
      {"triad", 3, bench::Plain::triad,
       [&] { hone::stream_triad<T>(stream, n, out, x, alpha, y); }}};

  bool all_agree = true;
  for (const Row& row : rows) {
    // The last million elements, from different old contents. Then all write to the same memory.
    constexpr std::int64_t checked = 1'000'000;
    row.tuned();
    bench::launch_plain(row.plain, stream, n, expected.get(), x, alpha, y);
    const bool agrees =
        bench::relative_difference(out + n - checked, expected.get() + n - checked, checked) < 1e-6;
    all_agree &= agrees;

    std::vector<bench::Contestant> contestants{
        row.tuned, [&] { bench::launch_plain(row.plain, stream, n, out, x, alpha, y); }};
    if (row.plain == bench::Plain::copy) {
      contestants.emplace_back([&] {
        bench::check(cudaMemcpyAsync(out, x, n * sizeof(T), cudaMemcpyDeviceToDevice, stream),
                     "cudaMemcpyAsync");
      });
    }
    fmt::print("{} {:6}", to_string(hone::type_of<T>), row.name);
    for (const double time : bench::median_us(stream, contestants)) {
      fmt::print(" {:10.1f}", double(n) * row.arrays * sizeof(T) / time / 1e3);
    }
    fmt::print("{}\n", agrees ? "" : "  WRONG");
  }
  const double dot =
      bench::median_us(stream, {[&] { hone::stream_dot<T>(stream, n, out, x, y); }})[0];
  fmt::print("{} dot    {:10.1f}\n", to_string(hone::type_of<T>),
             double(n) * 2 * sizeof(T) / dot / 1e3);
  return all_agree;
}

}  // namespace

int main() {
  return bench::run([] {
    cudaStream_t stream = nullptr;
    bench::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
    fmt::print("{:10} {:>10} {:>10} {:>10}\n", "GB/s", "hone", "plain", "cudaMemcpy");
    const bool doubles_agree = compare<double>(stream);
    return compare<float>(stream) && doubles_agree;
  });
}
