// How well the tuned ranges serve shapes that were never tuned: the lookup against tuning each
// shape for 200 trials, and against cuBLAS.
//
//   gemv_unseen [SEED [FOLDER]]
//   gemv_unseen --problems SEED
//
// A folder keeps the shapes' own configs, so that a later run only times them again. The second
// form prints the shapes for `hone tune --problems`, which can fill that folder too.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "bench/gemv_cases.hpp"
#include "hone/tuner.hpp"

namespace {

constexpr int shape_count = 60;

/// Sides are log-uniform from 2 to 10^7, and a matrix has 10^5 to 10^8 elements.
std::vector<hone::GemvProblem> random_shapes(std::uint64_t seed) {
  hone::Random random(seed);
  const auto side = [&] { return std::llround(2 * std::pow(5e6, random.uniform())); };
  std::vector<hone::GemvProblem> shapes;
  while (shapes.size() < shape_count) {
    const std::int64_t rows = side();
    const std::int64_t cols = side();
    if (rows * cols < 100'000 || rows * cols > 100'000'000) continue;
    shapes.push_back({.rows = rows, .cols = cols, .transpose = shapes.size() % 2 == 1});
  }
  return shapes;
}

void print_problems(std::uint64_t seed) {
  std::vector<std::string> lines;
  for (const hone::GemvProblem& p : random_shapes(seed)) {
    lines.push_back(fmt::format(
        R"({{"workload": "gemv", "problem": {{"type": "f32", "rows": {}, "cols": {}, "transpose": {}}}}})",
        p.rows, p.cols, p.transpose));
  }
  fmt::print("{{\"format\": \"hone-problems\", \"version\": 1, \"problems\": [\n{}]}}\n",
             fmt::join(lines, ",\n"));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == "--problems") {
    print_problems(std::stoull(argv[2]));
    return 0;
  }
  return bench::run([&] {
    const bench::Queue queue;
    const hone::Device device("cuda:0");
    // Saved apart from the configs that the lookup reads. The tuner starts from the shipped ones,
    // as it would for any user, so it is a strong opponent.
    const auto scratch =
        std::filesystem::temp_directory_path() / fmt::format("hone-unseen-{}", getpid());
    const std::string configs = argc > 2 ? argv[2] : scratch / "configs";
    const hone::Launcher<hone::Gemv<float>> shipped({}, {.warn = [](const std::string&) {}});
    hone::Tuner tuner(device);

    fmt::print("{:24} {:>9} {:>9} {:>9} {:>8} {:>8}  match\n", "case", "lookup µs", "tuned µs",
               "cuBLAS µs", "of tuned", "cuBLAS");
    std::vector<double> of_tuned, of_cublas;
    bool all_agree = true;
    for (const hone::GemvProblem& p : random_shapes(argc > 1 ? std::stoull(argv[1]) : 2026)) {
      const auto found = shipped.bind(device, p);
      if (found.choice().match == hone::Match::exact)
        throw std::runtime_error("a shape of this benchmark has been tuned");
      const hone::TuneResult result = tuner.tune(
          hone::Gemv<float>{}, {{"rows", p.rows}, {"cols", p.cols}, {"transpose", p.transpose}},
          {.budget = 200,
           .skip_if_tuned = true,
           .configs = configs,
           .journal = scratch / "journal.jsonl"});
      const auto tuned =
          hone::Launcher<hone::Gemv<float>>({}, {.pinned = result.best.config}).bind(device, p);

      const bench::Product<float> product{p};
      const auto run = [&](const auto& bound) {
        bound(queue.stream, product.y.get(), product.a.get(), product.x.get());
      };
      const auto times = bench::median_us(queue.stream, {[&] { run(tuned); }, [&] { run(found); },
                                                         [&] { product.run_cublas(queue); }});
      bench::check(
          cudaMemsetAsync(product.y.get(), 0xFF, product.outputs * sizeof(float), queue.stream),
          "cudaMemsetAsync");
      run(found);
      const bool agrees = product.agrees();
      all_agree &= agrees;
      of_tuned.push_back(times[0] / times[1]);
      of_cublas.push_back(times[2] / times[1]);
      fmt::print("{:4} {:>8} x {:<8} {:9.2f} {:9.2f} {:9.2f} {:8.3f} {:8.3f}  {}{}\n",
                 p.transpose ? "A'x" : "Ax", p.rows, p.cols, times[1], times[0], times[2],
                 of_tuned.back(), of_cublas.back(), to_string(found.choice().match),
                 agrees ? "" : "  WRONG");
      std::fflush(stdout);
    }
    std::filesystem::remove_all(scratch);
    fmt::print(
        "geometric means: {:.3f} of the tuned speed, {:.3f} of cuBLAS's; least: {:.3f}, {:.3f}\n",
        bench::geometric_mean(of_tuned), bench::geometric_mean(of_cublas),
        std::ranges::min(of_tuned), std::ranges::min(of_cublas));
    return all_agree;
  });
}
