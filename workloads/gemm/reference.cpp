#include "workloads/gemm/reference.hpp"

namespace hone::detail {
namespace {

/// A block has `side` x `side` threads, and each has `own` x `own` elements of C.
constexpr int side = 8, own = 8, edge = side * own, depth = 16;

template <class T, class Sum>
void reference_in(Plan& plan, const tiles::Sizes& sizes) {
  const InOut<T> c(plan.handle(0));
  const In<T> a(plan.handle(1)), b(plan.handle(2));
  const Scalar<float> alpha(plan.handle(3)), beta(plan.handle(4));
  const std::int64_t down = ceil_div(sizes["m"], edge), across = ceil_div(sizes["n"], edge);

  plan.launch("gemm_reference", Grid{sizes["batch"] * down * across}, Block{side * side}, [&] {
    const Index m = argument("m", sizes["m"]), n = argument("n", sizes["n"]),
                k = argument("k", sizes["k"]);
    const Index blocks_across = argument("across", std::max<std::int64_t>(across, 1));
    const Index blocks_down = argument("down", std::max<std::int64_t>(down, 1));
    const Index matrix = block_id() / blocks_across / blocks_down;
    const Index top = block_id() / blocks_across % blocks_down * edge,
                left = block_id() % blocks_across * edge;
    const Index row = thread_id() / side, col = thread_id() % side;
    const Shared<Sum> a_part("a_part", depth * edge), b_part("b_part", depth * edge);
    auto sums = variables<Sum>("sum", own * own, Sum(0));

    for (const Index start : range(0, k, depth)) {
      const Index i = top + thread_id(), j = left + thread_id();
      for (const Index step : range(depth)) {
        const Index l = start + step;
        const Index in_a = sizes.is_transposed("a") ? l * m + i : i * k + l,
                    in_b = sizes.is_transposed("b") ? j * k + l : l * n + j;
        a_part[step * edge + thread_id()] =
            cast<Sum>(a.load_if(all(i < m, l < k), matrix * m * k + in_a));
        b_part[step * edge + thread_id()] =
            cast<Sum>(b.load_if(all(j < n, l < k), matrix * k * n + in_b));
      }
      barrier();
      for (const Index step : range(depth, Unroll{1})) {
        Values<Sum> from_a, from_b;
        for (int x = 0; x < own; ++x) {
          from_a.emplace_back(a_part[step * edge + row + x * side]);
          from_b.emplace_back(b_part[step * edge + col + x * side]);
        }
        for (int x = 0; x < own * own; ++x) sums[x] += from_a[x / own] * from_b[x % own];
      }
      barrier();
    }

    const Array<Sum> results("results", own * own);
    for (int x = 0; x < own * own; ++x) results[x] = sums[x];
    for (const Index x : range(own * own, Unroll{1})) {
      const Index i = top + row + x / own * side, j = left + col + x % own * side,
                  at = (matrix * m + i) * n + j;
      when(all(i < m, j < n), [&] {
        const Value<Sum> old = cast<Sum>(c.load_if(beta != 0.F, at));
        c[at] = cast<T>(cast<Sum>(alpha) * results[x] + cast<Sum>(beta) * old);
      });
    }
  });
}

}  // namespace

template <class T>
void gemm_reference(Plan& plan, const tiles::Sizes& sizes) {
  plan.device().has_f64 ? reference_in<T, double>(plan, sizes)
                        : reference_in<T, float>(plan, sizes);
}

template void gemm_reference<bf16>(Plan&, const tiles::Sizes&);
template void gemm_reference<f16>(Plan&, const tiles::Sizes&);
template void gemm_reference<float>(Plan&, const tiles::Sizes&);

}  // namespace hone::detail
