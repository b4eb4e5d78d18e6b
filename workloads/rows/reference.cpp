#include "workloads/rows/reference.hpp"

#include <cmath>

#include "hone/dsl.hpp"

namespace hone::detail {
namespace {

template <class T, class Real>
void reference_of_a_row(const Plan& plan, RowOperation operation, const Index& row,
                        const Index& cols, int threads) {
  const In<T> x(plan.handle(1));
  const auto at = [&](const Index& j) { return cast<Real>(x[row * cols + j]); };
  const auto sum_of = [&](const auto& term) {
    Var<Real> sum("sum", Real(0));
    for (const Index j : range(thread_id(), cols, threads)) sum += term(j);
    return group_sum(Value<Real>(sum), threads);
  };
  const auto store = [&](const auto& element) {
    for (const Index j : range(thread_id(), cols, threads))
      Out<T>(plan.handle(0))[row * cols + j] = cast<T>(element(j));
  };
  if (operation == RowOperation::rms_norm) {
    const Value<Real> count = cast<Real>(cols),
                      mean = sum_of([&](const Index& j) { return at(j) * at(j); }) / count;
    const Value<Real> norm = sqrt(mean + cast<Real>(Scalar<float>(plan.handle(3))));
    return store([&](const Index& j) {
      const Value<Real> weight = cast<Real>(In<T>(plan.handle(2))[j]);
      return at(j) / norm * weight;
    });
  }
  Var<Real> highest("highest", Real(-INFINITY));
  for (const Index j : range(thread_id(), cols, threads)) highest = max(highest, at(j));
  const Value<Real> top = group_max(Value<Real>(highest), threads),
                    total = sum_of([&](const Index& j) { return exp(at(j) - top); });
  if (operation == RowOperation::softmax)
    return store([&](const Index& j) { return exp(at(j) - top) / total; });
  when(thread_id() == 0, [&] {
    const Out<float> loss(plan.handle(0));
    const Value<std::int64_t> target = In<std::int64_t>(plan.handle(2))[row];
    when(all(target >= 0, target < cast<std::int64_t>(cols)), [&] {
      loss[row] = cast<float>(top - at(cast<index_t>(target)) + log(total));
    }).otherwise([&] { loss[row] = select(target < 0, Value<float>(0.F), NAN); });
  });
}

}  // namespace

template <class T>
void row_reference(Plan& plan, const tiles::Sizes& sizes, RowOperation operation) {
  constexpr std::int64_t most_blocks = 1 << 20, long_row = 4096;
  const int threads = std::min(sizes["cols"] > long_row ? 1024 : 64, plan.device().max_block);
  plan.launch("row_reference", Grid{std::min(sizes["rows"], most_blocks)}, Block{threads}, [&] {
    const Index cols = argument("cols", sizes["cols"]);
    for (const Index row : range(block_id(), argument("rows", sizes["rows"]), block_count())) {
      plan.device().has_f64 ? reference_of_a_row<T, double>(plan, operation, row, cols, threads)
                            : reference_of_a_row<T, float>(plan, operation, row, cols, threads);
    }
  });
}

template void row_reference<bf16>(Plan&, const tiles::Sizes&, RowOperation);
template void row_reference<f16>(Plan&, const tiles::Sizes&, RowOperation);
template void row_reference<float>(Plan&, const tiles::Sizes&, RowOperation);

}  // namespace hone::detail
