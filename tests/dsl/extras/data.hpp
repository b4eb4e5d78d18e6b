#pragma once

#include "hone/extras.hpp"
#include "tests/dsl/harness.hpp"

namespace hone::test {

using namespace extras;

/// Whole numbers from `-most` to `most`, whose sums are exact in any order.
template <class T>
std::vector<T> whole_numbers(int count, int most, std::uint64_t seed = 1) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = T(int(random_bits(seed, i) % (2 * most + 1)) - most);
  return values;
}

}  // namespace hone::test
