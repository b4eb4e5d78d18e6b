// The kernels that docs/extras.md quotes.

#include <algorithm>

#include "tests/dsl/extras/data.hpp"

namespace hone::test {
namespace {

/// c = ab, for m x k and k x n matrices. A thread computes 2 x 4 elements, and n is a multiple
/// of 4.
void multiply(Memory<float> c, In<float> a, In<float> b, Index m, Index n, Index k) {
  const Positions rows = Positions(global_id(1) * 2, 2, 1).below(m);
  const Positions cols = Positions(global_id(0) * 4, 1, 4, 4).below(n);
  RegisterTile<float> sums("sum", 2, 4, 0.F);
  for (const Index i : range(k)) {
    sums += outer(MatrixView(a, k).load(rows, i), MatrixView(b, n).load(i, cols));
  }
  MatrixView(c, n).store(rows, cols, sums);
}

TEST_CASE("the manual's product is right at ragged edges") {
  constexpr int m = 7, n = 20, k = 5;
  const auto a = whole_numbers<float>(m * k, 9, 1), b = whole_numbers<float>(k * n, 9, 2);
  Harness harness;
  const In<float> on_a = harness.input(a), on_b = harness.input(b);
  const InOut<float> c = harness.output<float>(m * n);
  if (!harness.run(Grid{2, 2}, Block{4, 4}, [&] { multiply(c, on_a, on_b, m, n, k); })) return;
  std::vector<float> expected(m * n);
  for (int i = 0; i < m * n; ++i) {
    for (int j = 0; j < k; ++j) expected[i] += a[i / n * k + j] * b[j * n + i % n];
  }
  CHECK(harness.read(c) == expected);
}

TEST_CASE("the manual's argmax finds each block's best score") {
  const auto values = whole_numbers<float>(3 * 64, 20);
  Harness harness;
  const In<float> scores = harness.input(values);
  const InOut<int> winners = harness.output<int>(3);
  if (!harness.run(Grid{3}, Block{64}, [&] {
        const auto best = group_argmax(scores[global_id()], thread_id(), 64);
        when(thread_id() == 0, [&] { winners[block_id()] = cast<int>(std::get<1>(best)); });
      })) {
    return;
  }
  for (int block = 0; block < 3; ++block) {
    const auto first = values.begin() + 64 * block;
    CHECK(harness.read(winners)[block] == std::max_element(first, first + 64) - first);
  }
}

}  // namespace
}  // namespace hone::test
