// The patterns against CUB and cuBLAS, and a fused map and reduce against the reduce alone. The sum
// is a `reduce` that is tuned here. The select of odd values has the config of the workload
// `select`.

#include <fmt/format.h>

#include <algorithm>

#include "bench/gemv_cases.hpp"
#include "bench/patterns/cub_calls.hpp"
#include "hone/primitives.hpp"
#include "hone/tuner.hpp"

namespace {

using hone::Value;
using Word = std::uint32_t;

constexpr std::int64_t most_elements = 1 << 28;

class Contest {
 public:
  Contest() {
    const hone::Launcher scramble(
        hone::map("scramble",
                  [](Value<double> noise) {
                    return hone::cast<Word>(hone::cast<std::uint64_t>((noise + 1.0) * 0x1p40));
                  }),
        {.pinned = hone::Settings{}});
    const auto noise = bench::random_array<double>(most_elements, 1);
    scramble(queue_.stream, {most_elements}, words(x_), noise.get());
    bench::check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  }

  void sum(int n) {
    hone::tune(sum_, queue_.stream, {n}, {.budget = 60, .skip_if_tuned = true}, words(y_),
               words(x_));
    run(
        "sum", n, [&] { return cub_.sum(words(expected_), words(x_), n); },
        [&] { sum_(queue_.stream, {n}, words(y_), words(x_)); }, [&] { return are_equal(1); });
  }

  void scan(int n) {
    run(
        "scan", n, [&] { return cub_.scan(words(expected_), words(x_), n); },
        [&] { hone::scan<Word>(queue_.stream, n, words(y_), words(x_)); },
        [&] { return are_equal(n); });
  }

  void select(int n) {
    const hone::Launcher odd(
        hone::patterns::select("odd", [](Value<Word> x) { return x % 2U != 0U; }),
        {.pinned =
             hone::primitive_launcher<hone::SelectBetween<Word>>().look_up(device_, {n}).config});
    run(
        "select", n, [&] { return cub_.select_odd(words(expected_), counts() + 1, words(x_), n); },
        [&] { odd(queue_.stream, {n}, words(y_), counts(), words(x_)); },
        [&] {
          const auto both = on_host(counts(), 2);
          return both[0] == both[1] && are_equal(both[0]);
        });
  }

  void histogram(int n) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(x_.get());
    run(
        "histogram", n, [&] { return cub_.histogram(words(expected_), bytes, n); },
        [&] { hone::histogram<std::uint8_t>(queue_.stream, n, 256, counts(), bytes); },
        [&] { return std::ranges::equal(on_host(counts(), 256), on_host(words(expected_), 256)); });
  }

  void transpose(int rows, int cols) {
    const auto x = bench::random_array<float>(std::int64_t{rows} * cols, 2);
    const float one = 1, zero = 0;
    run(
        "transpose", rows,
        [&] {
          return int(cublasSgeam(queue_.cublas, CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &one, x.get(),
                                 cols, &zero, expected_.get(), rows, expected_.get(), rows));
        },
        [&] {
          hone::transpose<float>(queue_.stream, {y_.get(), {cols, rows}}, {x.get(), {rows, cols}});
        },
        [&] {
          return bench::relative_difference(y_.get(), expected_.get(), std::int64_t{rows} * cols) ==
                 0;
        });
  }

  /// Both have the config of the sum of words.
  void fusion(int n) {
    const auto x = bench::random_array<float>(n, 3);
    const auto total = hone::reduce("total", [](Value<float> own) { return own; });
    const auto penalty = hone::map("penalty", [](Value<float> own, hone::Scalar<float> goal) {
      const Value<float> error = abs(own - goal);
      return hone::select(error < 0.5F, error * error, error - 0.25F);
    });
    const hone::LaunchOptions options{.pinned = sum_.look_up(device_, {n}).config};
    const hone::Launcher alone(total, options);
    const hone::Launcher fused(hone::patterns::fuse(penalty, total), options);
    const auto times = bench::median_us(
        queue_.stream, {[&] { alone(queue_.stream, {n}, y_.get(), x.get()); },
                        [&] { fused(queue_.stream, {n}, y_.get(), x.get(), 0.F); }});
    // That is its mean over [-1, 1).
    all_agree &= std::abs(double(on_host(y_.get(), 1)[0]) / n - 7. / 24) < 1e-3;
    fmt::print(
        "a reduce of {} floats takes {:.1f} µs, and {:.1f} with a Huber loss fused into it: {:.3f} "
        "times as long\n",
        n, times[0], times[1], times[1] / times[0]);
  }

  std::vector<double> speedups;
  bool all_agree = true;

 private:
  using Memory = std::shared_ptr<float>;
  static Word* words(const Memory& memory) { return reinterpret_cast<Word*>(memory.get()); }
  [[nodiscard]] std::int64_t* counts() const {
    return reinterpret_cast<std::int64_t*>(counts_.get());
  }

  template <class T>
  static std::vector<T> on_host(const T* data, std::int64_t count) {
    std::vector<T> values(count);
    bench::check(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost),
                 "cudaMemcpy");
    return values;
  }
  [[nodiscard]] bool are_equal(std::int64_t count) const {
    return on_host(words(y_), count) == on_host(words(expected_), count);
  }

  void run(const char* name, int size, const std::function<int()>& peer,
           const bench::Contestant& own, const std::function<bool()>& agrees) {
    const auto times = bench::median_us(queue_.stream, {[&] { bench::check(peer(), name); }, own});
    const bool is_right = agrees();
    all_agree &= is_right;
    speedups.push_back(times[0] / times[1]);
    fmt::print("{:10} {:>10} {:9.2f} {:9.2f} {:8.3f}{}\n", name, size, times[0], times[1],
               speedups.back(), is_right ? "" : "  WRONG");
  }

  bench::Queue queue_;
  hone::Device device_{"cuda:0"};
  Memory x_ = bench::random_array<float>(most_elements, 0),
         y_ = bench::random_array<float>(most_elements, 0),
         expected_ = bench::random_array<float>(most_elements, 0),
         counts_ = bench::random_array<float>(512, 0),
         scratch_ = bench::random_array<float>(1 << 24, 0);
  bench::Cub cub_{scratch_.get(), sizeof(float) << 24U, queue_.stream};
  hone::Launcher<hone::Reduce<Word, Value<Word>>> sum_{
      hone::reduce("sum", [](Value<Word> x) { return x; })};
};

}  // namespace

int main() {
  return bench::run([] {
    Contest contest;
    fmt::print("{:21} {:>9} {:>9} {:>8}\n", "case", "peer µs", "hone µs", "speed-up");
    for (const int n : {100'000, 4'000'000, 250'000'000}) {
      contest.sum(n);
      contest.scan(n);
      contest.select(n);
      contest.histogram(n);
    }
    contest.transpose(16384, 16384);
    contest.transpose(8191, 8193);
    contest.transpose(4'000'000, 12);
    fmt::print("{} cases: geometric mean {:.3f}, least {:.3f}\n", contest.speedups.size(),
               bench::geometric_mean(contest.speedups), std::ranges::min(contest.speedups));
    contest.fusion(250'000'000);
    return contest.all_agree;
  });
}
