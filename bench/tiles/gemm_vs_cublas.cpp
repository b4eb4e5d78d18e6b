// hone::gemm with its tuned configs against cuBLAS. With `--problems` it only prints the options of
// each case, for `hone tune gemm`. With `--config K=V,...` it takes 4096^3 in bf16 with that
// config. With `--random SEED [TYPE LAYOUT]` it takes 60 random shapes; a layout is NN, NT (the
// default), TN or TT, where T is a transposed input.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include "bench/gemv_cases.hpp"
#include "hone/gemm.hpp"

namespace {

using hone::GemmProblem;
using hone::Type;

struct Case {
  Type type;
  GemmProblem problem;
};

/// C = A B' in bf16, at sizes from language models and some that are hard to tile.
std::vector<Case> shapes() {
  std::vector<Case> cases;
  const auto add = [&](std::int64_t m, std::int64_t n, std::int64_t k) {
    cases.push_back({Type::bf16, {m, n, k, false, true}});
  };
  for (const int side : {512, 1024, 2048, 4096, 8192}) add(side, side, side);
  for (const auto& [n, k] : {std::pair(6144, 4096), {4096, 14336}, {28672, 4096}}) {
    for (const int m : {1, 16, 128, 1024}) add(m, n, k);
  }
  add(3000, 3000, 3000);
  add(1000, 50257, 768);
  add(4097, 4095, 4099);
  add(128, 128, 65536);
  add(65536, 128, 128);
  add(16384, 768, 3072);
  add(16384, 3072, 768);
  return cases;
}

/// Log-uniform: m up to 16384, and n and k from 256 to 16384. Rows are multiples of 8 long.
std::vector<Case> random_shapes(std::uint64_t seed, const std::string& type_name = "bf16",
                                const std::string& layout = "NT") {
  const std::map<std::string, Type> types = {
      {"bf16", Type::bf16}, {"f16", Type::f16}, {"f32", Type::f32}};
  if (!types.contains(type_name) || !std::set<std::string>{"NN", "NT", "TN", "TT"}.contains(layout))
    throw hone::UsageError("the type must be bf16, f16 or f32, and the layout NN, NT, TN or TT");
  const bool transpose_a = layout[0] == 'T', transpose_b = layout[1] == 'T';
  std::mt19937_64 random(seed);
  const auto size = [&](double least, std::int64_t step) {
    const double share = double(random() >> 11) * 0x1p-53;
    return step * std::llround(least * std::pow(16384 / least, share) / double(step));
  };
  std::vector<Case> cases(60);
  for (Case& own : cases)
    own = {types.at(type_name),
           {transpose_a ? size(8, 8) : size(1, 1), size(256, 8), size(256, 8), transpose_a,
            transpose_b}};
  return cases;
}

/// The other layouts and types.
std::vector<Case> forms() {
  std::vector<Case> cases;
  for (const Type type : {Type::bf16, Type::f16, Type::f32}) {
    for (const bool transpose_a : {false, true}) {
      for (const bool transpose_b : {false, true}) {
        if (type != Type::bf16 || transpose_a || !transpose_b)
          cases.push_back({type, {4096, 4096, 4096, transpose_a, transpose_b}});
      }
    }
  }
  return cases;
}

std::string options_of(const Case& own) {
  const GemmProblem& p = own.problem;
  return fmt::format("--type {} --m {} --n {} --k {}{}{}", to_string(own.type), p.m, p.n, p.k,
                     p.transpose_a ? " --transpose-a" : "", p.transpose_b ? " --transpose-b" : "");
}

class Contest {
 public:
  Contest() {
    // As much as NVIDIA recommends for Hopper, so that cuBLAS can split its sums.
    constexpr std::int64_t bytes = 32 << 20;
    workspace_ = bench::random_array<float>(bytes / 4, 0);
    bench::check(cublasSetWorkspace(queue_.cublas, workspace_.get(), bytes), "cublasSetWorkspace");
  }

  /// Prints a row, and returns cuBLAS's time over hone's.
  double run(const Case& own) {
    return own.type == Type::bf16  ? run_as<hone::bf16>(own, CUDA_R_16BF)
           : own.type == Type::f16 ? run_as<hone::f16>(own, CUDA_R_16F)
                                   : run_as<float>(own, CUDA_R_32F);
  }

  bool all_agree = true;

 private:
  template <class To, class From>
  std::shared_ptr<To> converted(const From* values, std::int64_t count) const {
    static const hone::Launcher convert(
        hone::map("convert", [](hone::Value<From> value) { return hone::cast<To>(value); }),
        {.pinned = hone::Settings{}});
    const auto memory = bench::random_array<float>(count, 0);
    convert(queue_.stream, {count}, reinterpret_cast<To*>(memory.get()), values);
    bench::check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    return {memory, reinterpret_cast<To*>(memory.get())};
  }

  template <class T>
  double run_as(const Case& own, cudaDataType type) {
    const GemmProblem& p = own.problem;
    const auto random = [&](std::int64_t count, int seed) {
      return converted<T>(bench::random_array<float>(count, seed).get(), count);
    };
    const auto a = random(p.m * p.k, 1), b = random(p.k * p.n, 2), c = random(p.m * p.n, 3),
               expected = random(p.m * p.n, 4);
    const int m = int(p.m), n = int(p.n), k = int(p.k);
    const float one = 1, zero = 0;
    // To cuBLAS, which is column-major, the product is C' = B' A'. This compute type leaves TF32
    // off.
    const auto run_cublas = [&] {
      bench::check(
          cublasGemmEx(queue_.cublas, p.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                       p.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, n, m, k, &one, b.get(), type,
                       p.transpose_b ? k : n, a.get(), type, p.transpose_a ? m : k, &zero,
                       expected.get(), type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
          "cublasGemmEx");
    };
    const auto times = bench::median_us(
        queue_.stream,
        {run_cublas, [&] { hone::gemm(queue_.stream, p, c.get(), a.get(), b.get()); }});

    // The largest elements are five times the typical one, and each side has rounded them.
    const double allowed = own.type == Type::bf16 ? 0.06 : own.type == Type::f16 ? 0.008 : 1e-4;
    const std::int64_t count = p.m * p.n;
    const bool agrees =
        bench::relative_difference(converted<float>(c.get(), count).get(),
                                   converted<float>(expected.get(), count).get(), count) < allowed;
    all_agree &= agrees;
    const hone::Choice choice = hone::gemm_kernel<T>().binder().look_up(
        hone::Device("cuda:0"), {{"type", std::string(to_string(own.type))},
                                 {"batch", 1},
                                 {"m", p.m},
                                 {"n", p.n},
                                 {"k", p.k},
                                 {"transpose_a", p.transpose_a},
                                 {"transpose_b", p.transpose_b}});
    fmt::print("{:4} {:2} {:2} {:>5} x {:>5} x {:>5} {:9.2f} {:9.2f} {:8.3f}  {}{}\n",
               to_string(own.type), p.transpose_a ? "A'" : "A", p.transpose_b ? "B'" : "B", m, n, k,
               times[0], times[1], times[0] / times[1], to_string(choice.match),
               agrees ? "" : "  WRONG");
    return times[0] / times[1];
  }

  bench::Queue queue_;
  std::shared_ptr<float> workspace_;
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments == std::vector<std::string>{"--problems"}) {
    for (const auto& cases : {shapes(), forms()}) {
      for (const Case& own : cases) fmt::print("{}\n", options_of(own));
    }
    return 0;
  }
  return bench::run([&] {
    Contest contest;
    fmt::print("{:32} {:>9} {:>9} {:>8}  match\n", "case", "cuBLAS µs", "hone µs", "speed-up");
    if (arguments.size() == 2 && arguments[0] == "--config") {
      hone::gemm_kernel<hone::bf16>().configure({.pinned = hone::parse_settings(arguments[1])});
      contest.run({Type::bf16, {4096, 4096, 4096, false, true}});
      return contest.all_agree;
    }
    std::vector<double> aligned;
    const bool is_random = arguments.size() >= 2 && arguments[0] == "--random";
    const std::vector<Case> cases =
        !is_random ? shapes()
        : arguments.size() == 4
            ? random_shapes(std::stoull(arguments[1]), arguments[2], arguments[3])
            : random_shapes(std::stoull(arguments[1]));
    for (const Case& own : cases) {
      const double speedup = contest.run(own);
      if (own.problem.n % 8 == 0 && own.problem.k % 8 == 0) aligned.push_back(speedup);
    }
    fmt::print("{} aligned cases: geometric mean {:.3f}, least {:.3f}\n", aligned.size(),
               bench::geometric_mean(aligned), std::ranges::min(aligned));
    for (const Case& own : is_random ? std::vector<Case>{} : forms()) contest.run(own);
    return contest.all_agree;
  });
}
