// The passes that cut rows which are too long for a block. Each is one stage, in registers.

#include "workloads/prp/rows.hpp"

namespace hone::mersenne {

Index Rows::frequency(const Index& pair, const Index& part, int stage) const {
  Index result = pair;
  for (int earlier = 0; earlier < stage; ++earlier) {
    const Index digit =
        part / (middle_.before(stage) / middle_.before(earlier + 1)) % middle_.radix(earlier);
    result = result + digit * (config_.height * middle_.before(earlier));
  }
  return result;
}

void Rows::middle_pass(int stage, bool forward, const InOut<double>& to,
                       const InOut<double>& from) const {
  const int threads = std::min(128, plan_.device().max_block);
  const int radix = middle_.radix(stage);
  const int parts = middle_.before(stage);
  const int step = middle_.after(stage) * geometry_.width;
  const auto blocks_per_part = ceil_div(2 * step, threads);
  const auto kernel = [&] {
    const Index number = block_id() / blocks_per_part;
    const Index pair = let("pair", number / parts);
    const Index part = let("part", number % parts);
    const Index place = block_id() % blocks_per_part * threads + thread_id();
    const Index half = let("half", place % 2);
    const Index column = let("column", part * (radix * step) + min(place / 2, step - 1));
    const auto at = [&](int j) { return geometry_.at(pair, half, column, j * step); };
    // The loads are under way while the block works out its twiddles.
    const Complexes x = complexes(radix, [&](int j) -> Complex {
      if (2 * step % threads == 0) return load_complex(from, at(j), config_.row_loads);
      const Values<double> z = from.load_if(place < 2 * step, 2 * at(j), 2, config_.row_loads);
      return {z[0], z[1]};
    });
    const Shared<double> held("twiddles", 2 * radix);
    when(thread_id() < radix, [&] {
      store_complex(held, thread_id(),
                    roots_(frequency(pair, part, stage) * min(thread_id(), radix - 1) * step));
    });
    barrier();
    when(place < 2 * step, [&] {
      const Complexes theta =
          complexes(radix - 1, [&](int i) { return load_complex(held, i + 1); });
      const Complexes y = forward ? forward_butterfly(x, theta) : inverse_butterfly(x, theta);
      for (int j = 0; j < radix; ++j) store_complex(to, at(j), y[j], config_.stores);
    });
  };
  plan_.launch(forward ? "forward_middle" : "inverse_middle",
               Grid{geometry_.pairs * parts * blocks_per_part}, Block{threads}, kernel);
}

void Rows::forward_middle(const InOut<double>& to, const InOut<double>& from) const {
  for (int stage = 0; stage <= middle_.last(); ++stage)
    middle_pass(stage, true, to, stage == 0 ? from : to);
}

void Rows::inverse_middle(const InOut<double>& data) const {
  for (int stage = middle_.last(); stage >= 0; --stage) middle_pass(stage, false, data, data);
}

}  // namespace hone::mersenne
