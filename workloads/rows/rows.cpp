#include "hone/rows.hpp"

#include "hone/sizes.hpp"
#include "workloads/built_in.hpp"
#include "workloads/families.hpp"
#include "workloads/rows/kernels.hpp"
#include "workloads/rows/reference.hpp"

namespace hone {
namespace {

using detail::RowOperation;

template <class T, class Kernel>
Kernel as_row_operation(const Kernel& kernel, RowOperation operation) {
  constexpr std::int64_t longest = 1 << 24;
  const SizeRange range{.sizes = {{"rows", 1, longest}, {"cols", 1, longest}},
                        .min_bytes = 1 << 14,
                        .max_configs = 24,
                        .weight = std::same_as<T, bf16> ? 1 : 0.5};
  return detail::as_built_in(
      detail::with_reference_plan(kernel.tag("type", std::string(to_string(type_of<T>)))
                                      .default_problem({{"rows", 1024}, {"cols", 4096}}),
                                  [=](Plan& plan, const tiles::Sizes& sizes) {
                                    detail::row_reference<T>(plan, sizes, operation);
                                  }),
      {range});
}

template <class T>
SoftmaxKernel<T> make_softmax() {
  return as_row_operation<T>(
      tiles::kernel("softmax", {{"y", "rows", "cols"}, {"x", "rows", "cols"}},
                    detail::softmax_of_rows<T>)
          .summary("the softmax of each row of a matrix")
          .allow_in_place("y", "x"),
      RowOperation::softmax);
}

template <class T>
RmsNormKernel<T> make_rms_norm() {
  return as_row_operation<T>(
      tiles::kernel(
          "rms_norm",
          {{"y", "rows", "cols"}, {"x", "rows", "cols"}, {"weight", "cols"}, {"eps", 1e-5}},
          detail::rms_norm_of_rows<T>)
          .summary("each row of a matrix over its root mean square, times weights")
          .allow_in_place("y", "x"),
      RowOperation::rms_norm);
}

template <class T>
CrossEntropyKernel<T> make_cross_entropy() {
  const auto any_targets = [](const tiles::Sizes& sizes, auto, auto,
                              std::span<std::int64_t> targets) {
    for (std::size_t row = 0; row < targets.size(); ++row)
      targets[row] = std::int64_t(random_bits(1, row) %
                                  std::uint64_t(std::max<std::int64_t>(sizes["cols"], 1)));
  };
  return as_row_operation<T>(
      tiles::kernel("cross_entropy", {{"loss", "rows"}, {"x", "rows", "cols"}, {"target", "rows"}},
                    detail::cross_entropy_of_rows<T>)
          .summary("the cross-entropy loss of each row of logits")
          .inputs(any_targets),
      RowOperation::cross_entropy);
}

}  // namespace

template <detail::AnyOf<bf16, f16, float> T>
const SoftmaxKernel<T>& softmax_kernel() {
  return detail::lasting<make_softmax<T>>();
}
template <detail::AnyOf<bf16, f16, float> T>
const RmsNormKernel<T>& rms_norm_kernel() {
  return detail::lasting<make_rms_norm<T>>();
}
template <detail::AnyOf<bf16, f16, float> T>
const CrossEntropyKernel<T>& cross_entropy_kernel() {
  return detail::lasting<make_cross_entropy<T>>();
}

template const SoftmaxKernel<bf16>& softmax_kernel();
template const SoftmaxKernel<f16>& softmax_kernel();
template const SoftmaxKernel<float>& softmax_kernel();
template const RmsNormKernel<bf16>& rms_norm_kernel();
template const RmsNormKernel<f16>& rms_norm_kernel();
template const RmsNormKernel<float>& rms_norm_kernel();
template const CrossEntropyKernel<bf16>& cross_entropy_kernel();
template const CrossEntropyKernel<f16>& cross_entropy_kernel();
template const CrossEntropyKernel<float>& cross_entropy_kernel();

std::vector<Workload> detail::rows_family() {
  return {softmax_kernel<bf16>(),       softmax_kernel<f16>(),       softmax_kernel<float>(),
          rms_norm_kernel<bf16>(),      rms_norm_kernel<f16>(),      rms_norm_kernel<float>(),
          cross_entropy_kernel<bf16>(), cross_entropy_kernel<f16>(), cross_entropy_kernel<float>()};
}

}  // namespace hone
