#include "tests/dsl/hardware/products.hpp"

namespace hone::test {

template <class T>
void warp_product(const ProductJob<T>& job) {
  using namespace hardware;
  // Each of four warps has 16 rows of the tile.
  constexpr int side = 64, depth = 32, threads = 128, piece = 8;
  const int steps = int(ceil_div(job.k, depth));
  job.plan.launch(
      "warp_product", Grid{ceil_div(job.m, side), ceil_div(job.n, side)}, Block{threads}, [&] {
        const SharedTile<T> a("a_tile", side, depth, job.stages),
            b("b_tile", side, depth, job.stages);
        const Index top = block_id(0) * side, left = block_id(1) * side;
        const Index warp = thread_id() / 32, lane = thread_id() % 32;

        const auto fetch = [&](const SharedTile<T>& tile, const In<T>& from, Index first, int rows,
                               Index step) {
          for (int i = 0; i < side * depth / piece; i += threads) {
            const Index row = (thread_id() + i) / (depth / piece),
                        col = thread_id() % (depth / piece) * piece;
            const Index k = step * depth + col;
            const Index valid = select(first + row < rows, min(max(job.k - k, 0), piece), 0);
            const auto to = job.mark("copy", address(tile, tile.at(row, col, step % job.stages)));
            copy_async(to, address(from, (first + row) * job.k + k), piece, valid);
          }
        };
        const auto fetch_both = [&](Index step) {
          fetch(a, job.a, top, job.m, step);
          fetch(b, job.b, left, job.n, step);
          commit_copies();
        };

        const Array<float> sums("sums", side / 2);
        for (int i = 0; i < side / 2; ++i) sums[i] = 0.F;
        for (int step = 0; step < job.stages - 1; ++step) fetch_both(step);
        for (const Index step : range(steps)) {
          if (job.fault != Fault::no_wait_for_copies)
            wait_for_copies(job.stages - (job.fault == Fault::too_many_pending_copies ? 1 : 2));
          if (job.fault != Fault::no_barrier_after_copies) barrier();
          fetch_both(step + job.stages - 1);
          const Index stage = step % job.stages;
          for (int k = 0; k < depth; k += 16) {
            const Index in_a = a.at(warp * 16 + lane % 16, k + lane / 16 * piece, stage);
            const auto of_a = load_matrices(job.mark("load a", address(a, in_a)), 4);
            for (int j = 0; j < side / 8; ++j) {
              const Index in_b = b.at(j * 8 + lane % 8, k + lane / 8 % 2 * piece, stage);
              const auto of_b = load_matrices(job.mark("load b", address(b, in_b)), 2);
              multiply_16x8x16<T>(address(sums, 4 * j), of_a, of_b);
            }
          }
        }
        for (int i = 0; i < side / 2; ++i) {
          const Index row = top + warp * 16 + lane / 4 + (i & 2) * 4;
          const Index col = left + i / 4 * 8 + lane % 4 * 2 + (i & 1);
          when(all(row < job.m, col < job.n), [&] { job.c[row * job.n + col] = cast<T>(sums[i]); });
        }
      });
}

template void warp_product(const ProductJob<bf16>&);
template void warp_product(const ProductJob<f16>&);

}  // namespace hone::test
