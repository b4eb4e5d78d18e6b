// hone's TTM with its tuned configs against each of cuSPARSE's CSR SpMM algorithms, in f32. Both
// sides lay the tensor out before the timing.

#include <cusparse.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "bench/cuda_support.hpp"
#include "workloads/ttm/host/host.hpp"

namespace {

using bench::check;

struct Case {
  const char* name;
  hone::TtmProblem problem;
};

constexpr std::array<Case, 3> cases{{{"long fibres", {337'365, 337'365L * 228, 28'818, 16, 1.2}},
                                     {"short fibres", {16'000'000, 75'200'000, 12'092, 16, 1.0}},
                                     {"wide rank", {337'365, 337'365L * 228, 28'818, 64, 1.2}}}};

hone::Fibres<float> fibres_of(const hone::TtmProblem& p) {
  hone::Fibres<float> fibres{{std::int32_t(p.fibres), std::int32_t(p.mode_size)}, 1};
  fibres.starts.resize(p.fibres + 1);
  fibres.indices.resize(p.nonzeros);
  fibres.values.resize(p.nonzeros);
  hone::detail::synthesize_fibres(p, fibres.starts, fibres.indices);
  hone::detail::fill_uniform(std::span(fibres.values), 1);
  return fibres;
}

/// One algorithm, with the fibres as the rows of a CSR matrix.
class Spmm {
 public:
  Spmm(const hone::Stream& stream, const hone::Fibres<float>& fibres, int rank, float* u,
       cusparseSpMMAlg_t algorithm)
      : algorithm_(algorithm),
        starts_(stream, fibres.starts),
        indices_(stream, fibres.indices),
        values_(stream, fibres.values),
        y_(stream.device(), fibres.count() * rank) {
    const std::int64_t rows = fibres.count(), size = fibres.sizes[fibres.mode];
    check(cusparseCreate(&handle_), "cusparseCreate");
    check(cusparseSetStream(handle_, static_cast<cudaStream_t>(stream.native())),
          "cusparseSetStream");
    check(cusparseCreateCsr(&a_, rows, size, values_.size(), starts_.native(), indices_.native(),
                            values_.native(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F),
          "cusparseCreateCsr");
    check(cusparseCreateDnMat(&b_, size, rank, rank, u, CUDA_R_32F, CUSPARSE_ORDER_ROW),
          "cusparseCreateDnMat");
    check(cusparseCreateDnMat(&c_, rows, rank, rank, y_.native(), CUDA_R_32F, CUSPARSE_ORDER_ROW),
          "cusparseCreateDnMat");
    std::size_t bytes = 0;
    call(cusparseSpMM_bufferSize, &bytes);
    work_.emplace(stream.device(), bytes + 1);
    call(cusparseSpMM_preprocess, work_->native());
  }
  Spmm(const Spmm&) = delete;
  Spmm& operator=(const Spmm&) = delete;
  ~Spmm() {
    cusparseDestroyDnMat(c_);
    cusparseDestroyDnMat(b_);
    cusparseDestroySpMat(a_);
    cusparseDestroy(handle_);
  }

  void operator()() const { call(cusparseSpMM, work_->native()); }
  [[nodiscard]] const float* y() const { return static_cast<const float*>(y_.native()); }

 private:
  void call(const auto& function, auto* last) const {
    const float one = 1, zero = 0;
    check(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                   &one, a_, b_, &zero, c_, CUDA_R_32F, algorithm_, last),
          "cusparseSpMM");
  }

  cusparseSpMMAlg_t algorithm_;
  hone::Buffer<std::int32_t> starts_, indices_;
  hone::Buffer<float> values_, y_;
  std::optional<hone::Buffer<std::uint8_t>> work_;
  cusparseHandle_t handle_ = nullptr;
  cusparseSpMatDescr_t a_ = nullptr;
  cusparseDnMatDescr_t b_ = nullptr, c_ = nullptr;
};

/// Adds the best algorithm's time over hone's. Returns whether the results agree.
bool compare(const hone::Stream& stream, const Case& which, std::vector<double>& speedups) {
  const hone::TtmProblem p = hone::Ttm<float>::normalize(which.problem);
  const hone::Fibres<float> fibres = fibres_of(p);
  const auto u = bench::random_array<float>(p.mode_size * p.rank, 1);
  const auto y = bench::random_array<float>(p.fibres * p.rank, 2);
  const Spmm first(stream, fibres, p.rank, u.get(), CUSPARSE_SPMM_CSR_ALG1);
  const Spmm second(stream, fibres, p.rank, u.get(), CUSPARSE_SPMM_CSR_ALG2);
  const Spmm third(stream, fibres, p.rank, u.get(), CUSPARSE_SPMM_CSR_ALG3);
  const hone::TensorTimesMatrix<float> ttm(stream, fibres, p.rank);
  stream.synchronize();
  const auto start = std::chrono::steady_clock::now();
  ttm(y.get(), u.get());
  stream.synchronize();
  const std::chrono::duration<double, std::milli> first_call =
      std::chrono::steady_clock::now() - start;

  const auto times = bench::median_us(
      static_cast<cudaStream_t>(stream.native()),
      {std::cref(first), std::cref(second), std::cref(third), [&] { ttm(y.get(), u.get()); }}, 21);
  const double difference = bench::relative_difference(y.get(), second.y(), p.fibres * p.rank);
  const bool agrees = difference < 1e-3;
  speedups.push_back(std::min({times[0], times[1], times[2]}) / times[3]);
  fmt::print("{:13} {:8.0f} {:8.0f} {:8.0f} {:8.0f} {:9.2f} {:11.1f} {:11.1e}  {}{}\n  {}\n  {}\n",
             which.name, times[0], times[1], times[2], times[3], speedups.back(),
             first_call.count(), difference, to_string(ttm.choice().match), agrees ? "" : "  WRONG",
             to_string(hone::detail::to_settings(ttm.problem())), to_string(ttm.choice().config));
  return agrees;
}

}  // namespace

int main() {
  return bench::run([] {
    const hone::Stream stream{hone::Device("cuda:0")};
    fmt::print("{:13} {:>8} {:>8} {:>8} {:>8} {:>9} {:>11} {:>11}  match\n", "case", "ALG1 µs",
               "ALG2 µs", "ALG3 µs", "hone µs", "speed-up", "1st call ms", "difference");
    std::vector<double> speedups;
    bool all_agree = true;
    for (const Case& which : cases) all_agree &= compare(stream, which, speedups);
    fmt::print("geometric mean {:.3f}, least {:.3f}\n", bench::geometric_mean(speedups),
               std::ranges::min(speedups));
    return all_agree;
  });
}
