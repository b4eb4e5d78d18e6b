// Shuffles, reductions, scans and last_block, on the device against the host.

#include <algorithm>
#include <numeric>

#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

template <class T>
std::vector<T> small_numbers(int count) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = T(random_bits(7, i) % 201) - 100;
  return values;
}

TEST_CASE_TEMPLATE("shuffles read the right lane of groups of any size", T, int, double) {
  constexpr int block = 64;
  const auto values = small_numbers<T>(block);
  for (const int lanes : {8, 64}) {
    Harness harness;
    const In<T> in = harness.input(values);
    const InOut<T> out = harness.output<T>(4 * block);
    if (!harness.run(Grid{1}, Block{block}, [&] {
          const Value<T> own = in[thread_id()];
          out[thread_id()] = shuffle(own, 5, lanes);
          out[block + thread_id()] = shuffle_xor(own, 6, lanes);
          out[2 * block + thread_id()] = shuffle_up(own, 3, lanes);
          out[3 * block + thread_id()] = shuffle_down(own, 3, lanes);
        })) {
      continue;
    }
    const auto results = harness.read(out);
    for (int t = 0; t < block; ++t) {
      const int lane = t % lanes;
      CHECK(results[t] == values[t - lane + 5]);
      CHECK(results[block + t] == values[t ^ 6]);
      CHECK(results[2 * block + t] == values[lane >= 3 ? t - 3 : t]);
      CHECK(results[3 * block + t] == values[lane + 3 < lanes ? t + 3 : t]);
    }
  }
}

TEST_CASE("reductions and scans are right for groups within, of and across sub-groups") {
  for (const auto& sizes :
       {std::array{64, 1}, {64, 4}, {64, 32}, {192, 96}, {256, 256}, {60, 12}}) {
    const int block = sizes[0], lanes = sizes[1], count = 2 * block;
    CAPTURE(lanes);
    const auto values = small_numbers<int>(count);
    Harness harness;
    const In<int> in = harness.input(values);
    const InOut<int> out = harness.output<int>(4 * count);
    if (!harness.run(Grid{2}, Block{block}, [&] {
          const Value<int> own = in[global_id()];
          const Values<int> sums = group_sum(Values<int>{own, own * own}, lanes);
          out[global_id()] = sums[0] + sums[1];
          out[count + global_id()] = group_max(own, lanes);
          out[2 * count + global_id()] =
              group_scan(own, lanes, [](auto a, auto b) { return a + b; });
          // Associative but not commutative, so that the order shows.
          out[3 * count + global_id()] = group_scan(own, lanes, [](auto a, auto) { return a; });
        })) {
      continue;
    }
    const auto results = harness.read(out);
    for (int t = 0; t < count; ++t) {
      const auto first = values.begin() + (t - t % lanes);
      CHECK(results[t] == std::accumulate(first, first + lanes, 0,
                                          [](int sum, int v) { return sum + v + v * v; }));
      CHECK(results[count + t] == *std::max_element(first, first + lanes));
      CHECK(results[2 * count + t] == std::accumulate(first, values.begin() + t + 1, 0));
      CHECK(results[3 * count + t] == *first);
    }
  }
}

TEST_CASE("a reduction inside a loop does not meet its own earlier round") {
  const auto values = small_numbers<float>(128 * 10);
  Harness harness;
  const In<float> in = harness.input(values);
  const InOut<float> out = harness.output<float>(128 * 10);
  if (!harness.run(Grid{1}, Block{128}, [&] {
        for (const Index row : range(10))
          out[row * 128 + thread_id()] = group_min(in[row * 128 + thread_id()], 128);
      })) {
    return;
  }
  const auto results = harness.read(out);
  for (int t = 0; t < 128 * 10; ++t) {
    CHECK(results[t] ==
          *std::min_element(values.begin() + (t - t % 128), values.begin() + (t - t % 128) + 128));
  }
}

TEST_CASE("one block is the last, sees what all wrote, and leaves the counter at zero") {
  constexpr int blocks = 500;
  Harness harness;
  const InOut<int> written = harness.output<int>(blocks), out = harness.output<int>(2);
  const InOut<std::uint32_t> counter = harness.output<std::uint32_t>(1);
  if (!harness.run(Grid{blocks}, Block{64}, [&] {
        when(thread_id() == 63, [&] { written[block_id()] = cast<int>(block_id()) + 1; });
        when(last_block(counter[0], blocks), [&] {
          for (const Index i : range(thread_id(), blocks, 64))
            atomic_add(out[0], written.load(i, 1, Cache::l2)[0]);
          atomic_add(out[1], 1);
        });
      })) {
    return;
  }
  CHECK(harness.read(out) == std::vector{blocks * (blocks + 1) / 2, 64});
  CHECK(harness.read(counter)[0] == 0);
}

}  // namespace
}  // namespace hone::test
