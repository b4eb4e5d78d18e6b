#pragma once

#include "tests/tiles/trial.hpp"

namespace hone::test {

/// An axis, and the most that its size may be.
using Limit = std::pair<const char*, int>;

/// Runs the kernel at random sizes from 1 on, first in the plainest lowering and then with random
/// configs. `prepare` may change the data.
inline void try_out(const tiles::AnyKernel& kernel, const std::vector<Limit>& limits,
                    const std::function<void(const Trial&)>& judge,
                    const std::function<void(Trial&)>& prepare = {}) {
  for (const std::uint64_t seed : seeds(8, 12, 2)) {
    Random random(77 + seed);
    Settings sizes;
    const bool is_even = random.below(2) == 0;
    for (const auto& [axis, most] : limits) {
      const int step = is_even && most >= 32 ? 16 : 1;
      sizes.set(axis, std::int64_t(1 + random.below(most / step)) * step);
    }
    Trial trial(kernel, sizes, seed);
    trial.is_plainest = seed % 8 == 0;
    if (prepare) prepare(trial);
    if (trial.run()) judge(trial);
  }
}

inline double sum_of(std::int64_t count, const std::function<double(std::int64_t)>& term) {
  double sum = 0;
  for (std::int64_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

}  // namespace hone::test
