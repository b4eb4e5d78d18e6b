// A program with the shipped configs and their kernels built in. It runs sizes that were never
// tuned and checks them against cuBLAS. To show that it needs no compiler and no cache:
//
//   HONE_NVRTC=none HONE_CACHE_DIR=/dev/null embedded_gemv

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "hone/gemv.hpp"

namespace {

/// Whole numbers, so that both sides are exact.
std::vector<float> small_numbers(std::int64_t count) {
  std::vector<float> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = float(hone::random_bits(1, i) % 3) - 1;
  return values;
}

}  // namespace

int main() try {
  constexpr int sizes = 1000;
  const hone::Stream stream{hone::Device("cuda:0")};
  hone::gemv_launcher<float>().configure({.configs = "/dev/null", .installed_configs = false});
  const hone::Buffer<float> a(stream, small_numbers(20'000'000));
  cublasHandle_t cublas = nullptr;
  cublasCreate(&cublas);
  cublasSetStream(cublas, static_cast<cudaStream_t>(stream.native()));

  std::map<std::string_view, int> matches;
  int wrong = 0;
  for (int i = 0; i < sizes; ++i) {
    const auto draw = [&](int which, double most) {
      return std::int64_t(std::pow(most, double(hone::random_bits(which, i)) * 0x1p-64));
    };
    const std::int64_t rows = draw(2, 1e6);
    const hone::GemvProblem p{rows, draw(3, 1e7 / double(rows)), 0, i % 2 == 1};
    hone::Buffer<float> y(stream.device(), p.transpose ? p.cols : p.rows),
        expected(stream.device(), y.size());
    hone::gemv(stream, p, y, a, a);
    const float one = 1, zero = 0;
    const auto* data = static_cast<const float*>(a.native());
    cublasSgemv(cublas, p.transpose ? CUBLAS_OP_N : CUBLAS_OP_T, int(p.cols), int(p.rows), &one,
                data, int(p.cols), data, 1, &zero, static_cast<float*>(expected.native()), 1);
    wrong += y.download(stream) != expected.download(stream) ? 1 : 0;
    ++matches[to_string(hone::gemv_launcher<float>().bind(stream.device(), p).choice().match)];
  }
  for (const auto& [match, count] : matches) fmt::print("{}: {}\n", match, count);
  fmt::print("{} of {} sizes are wrong\n", wrong, sizes);
  return wrong == 0 ? 0 : 1;
} catch (const hone::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
