#include "hone/gemm.hpp"

#include <fmt/format.h>

#include "hone/sizes.hpp"
#include "workloads/built_in.hpp"
#include "workloads/families.hpp"
#include "workloads/gemm/reference.hpp"

namespace hone {
namespace {

template <class T>
void multiply(tiles::InputOutput<T> c, tiles::Input<T> a, tiles::Input<T> b, Scalar<float> alpha,
              Scalar<float> beta) {
  using namespace tiles;
  for_each_tile(c, {each, tuned("tile_m"), tuned("tile_n")}, [&](Span i, Span m, Span n) {
    TileVar<float> sum(0, m, n);
    for (const Span k : steps(a.axis("k"), tuned("tile_k"))) sum += dot(a(i, m, k), b(i, k, n), k);
    when(all(alpha == 1.F, beta == 0.F), [&] { c(i, m, n) = cast<T>(sum); }).otherwise([&] {
      const Tile<float> scaled = select(alpha == 0.F, 0.F, alpha * sum);
      when(beta == 0.F, [&] { c(i, m, n) = cast<T>(scaled); }).otherwise([&] {
        c(i, m, n) = cast<T>(scaled + beta * cast<float>(c(i, m, n)));
      });
    });
  });
}

/// Each layout, with rows that are aligned. A linear layer's, in bf16, is worth the most.
std::vector<SizeRange> gemm_ranges(Type type) {
  constexpr std::int64_t shortest = 256, longest = 16384, aligned = 8;
  // On tensor cores, which tile fills the last wave of blocks changes quickly with the sizes.
  const int configs = type == Type::f32 ? 16 : 48;
  std::vector<SizeRange> ranges;
  for (const bool transpose_a : {false, true}) {
    for (const bool transpose_b : {true, false}) {
      const double of_layout = transpose_a ? 1 : transpose_b ? 4 : 2;
      ranges.push_back({.sizes = {transpose_a ? SizeRange::Bounds{"m", aligned, longest, aligned}
                                              : SizeRange::Bounds{"m", 1, longest},
                                  {"n", shortest, longest, aligned},
                                  {"k", shortest, longest, aligned}},
                        .problem = {{"transpose_a", transpose_a}, {"transpose_b", transpose_b}},
                        .max_configs = configs,
                        .weight = of_layout * (type == Type::bf16 ? 2 : 0.5)});
    }
  }
  return ranges;
}

template <class T>
GemmKernel<T> make_gemm() {
  const auto work = [](const tiles::Sizes& sizes) {
    const auto m = double(sizes["m"]), n = double(sizes["n"]), k = double(sizes["k"]),
               batch = double(sizes["batch"]);
    return Work{batch * (m * n + m * k + k * n) * sizeof(T), 2 * batch * m * n * k};
  };
  constexpr std::int64_t usual_size = 1024;
  const auto kernel =
      tiles::kernel("gemm",
                    {{"c", "batch", "m", "n"},
                     {"a", "batch", "m", "k"},
                     {"b", "batch", "k", "n"},
                     {"alpha", 1},
                     {"beta", 0}},
                    multiply<T>)
          .summary("matrix times matrix, C = alpha A B + beta C, row-major")
          .tag("type", std::string(to_string(type_of<T>)))
          .transposable("a")
          .transposable("b")
          .default_problem(
              {{"batch", std::int64_t{1}}, {"m", usual_size}, {"n", usual_size}, {"k", usual_size}})
          .work(work);
  return detail::as_built_in(detail::with_reference_plan(kernel, detail::gemm_reference<T>),
                             gemm_ranges(type_of<T>));
}

/// Of a batch of matrices that are `rows` x `cols` once they are transposed as asked.
tiles::Shape strides_of(const char* name, std::int64_t rows, std::int64_t cols, bool is_transposed,
                        std::int64_t leading, std::optional<std::int64_t> batch_stride) {
  if (is_transposed) std::swap(rows, cols);
  if (leading == 0) leading = std::max<std::int64_t>(cols, 1);
  if (leading < cols)
    throw UsageError(
        fmt::format("gemm: {}={} is less than a stored row's length of {}", name, leading, cols));
  std::int64_t dense = 0;
  if (__builtin_mul_overflow(std::max<std::int64_t>(rows, 1), leading, &dense))
    throw UsageError(fmt::format("gemm: {} rows of {} are too many elements", rows, leading));
  return {batch_stride.value_or(dense), is_transposed ? 1 : leading, is_transposed ? leading : 1};
}

}  // namespace

template <detail::AnyOf<bf16, f16, float> T>
const GemmKernel<T>& gemm_kernel() {
  return detail::lasting<make_gemm<T>>();
}

template <class T>
void gemm(const Stream& stream, const GemmProblem& problem, DevicePointer<T> c,
          std::type_identity_t<DevicePointer<const T>> a,
          std::type_identity_t<DevicePointer<const T>> b, float alpha, float beta) {
  const GemmProblem& p = problem;
  gemm_kernel<T>()(
      stream, {c, {p.batch, p.m, p.n}, strides_of("ldc", p.m, p.n, false, p.ldc, p.batch_stride_c)},
      {a, {p.batch, p.m, p.k}, strides_of("lda", p.m, p.k, p.transpose_a, p.lda, p.batch_stride_a)},
      {b, {p.batch, p.k, p.n}, strides_of("ldb", p.k, p.n, p.transpose_b, p.ldb, p.batch_stride_b)},
      alpha, beta);
}

template const GemmKernel<bf16>& gemm_kernel();
template const GemmKernel<f16>& gemm_kernel();
template const GemmKernel<float>& gemm_kernel();
template void gemm(const Stream&, const GemmProblem&, DevicePointer<bf16>,
                   DevicePointer<const bf16>, DevicePointer<const bf16>, float, float);
template void gemm(const Stream&, const GemmProblem&, DevicePointer<f16>, DevicePointer<const f16>,
                   DevicePointer<const f16>, float, float);
template void gemm(const Stream&, const GemmProblem&, DevicePointer<float>,
                   DevicePointer<const float>, DevicePointer<const float>, float, float);

std::vector<Workload> detail::gemm_family() {
  return {gemm_kernel<bf16>(), gemm_kernel<f16>(), gemm_kernel<float>()};
}

}  // namespace hone
