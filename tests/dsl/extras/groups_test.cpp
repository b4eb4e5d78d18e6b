// Ballots, reductions of tuples and scans with a total, on the device against the host.

#include <cmath>
#include <numeric>

#include "tests/dsl/extras/data.hpp"

namespace hone::test {
namespace {

/// Blocks and their groups: within, of and across sub-groups, and of odd sizes.
constexpr std::array<std::array<int, 2>, 6> group_shapes{
    {{64, 1}, {64, 4}, {64, 32}, {192, 96}, {512, 512}, {60, 12}}};

TEST_CASE("a ballot has the vote of each lane of its own group") {
  constexpr int block = 96;
  const std::vector sizes{1, 3, 8, 24, 32};
  const auto values = whole_numbers<int>(block, 9);
  Harness harness;
  const In<int> in = harness.input(values);
  const auto out = harness.output<std::uint32_t>(block * std::ssize(sizes));
  if (!harness.run(Grid{1}, Block{block}, [&] {
        for (int i = 0; i < std::ssize(sizes); ++i)
          out[i * block + thread_id()] = ballot(in[thread_id()] > 0, sizes[i]);
      })) {
    return;
  }
  std::vector<std::uint32_t> expected;
  for (const int lanes : sizes) {
    for (int t = 0; t < block; ++t) {
      std::uint32_t& votes = expected.emplace_back();
      for (int i = 0; i < lanes; ++i) votes |= std::uint32_t{values[t - t % lanes + i] > 0} << i;
    }
  }
  CHECK(harness.read(out) == expected);
}

TEST_CASE("argmax and argmin give the first of equal values, and pass over NaNs") {
  for (const auto& shape : group_shapes) {
    const int block = shape[0], lanes = shape[1];
    CAPTURE(lanes);
    auto values = whole_numbers<float>(block, 5);
    for (int t = 0; t < block; ++t) {
      if (t < 4 || t % 7 == 0) values[t] = NAN;
    }
    Harness harness;
    const In<float> in = harness.input(values);
    const InOut<float> extremes = harness.output<float>(2 * block);
    const InOut<int> places = harness.output<int>(2 * block);
    if (!harness.run(Grid{1}, Block{block}, [&] {
          const Index t = thread_id();
          const auto [most, most_at] = group_argmax(in[t], t, lanes);
          const auto [least, least_at] = group_argmin(in[t], cast<int>(t), lanes);
          extremes.store(2 * t, {most, least});
          places.store(2 * t, {cast<int>(most_at), least_at});
        })) {
      continue;
    }
    const auto found = harness.read(extremes);
    const auto found_at = harness.read(places);
    for (int i = 0; i < 2 * block; ++i) {
      const int first = i / 2 / lanes * lanes;
      const float sign = i % 2 == 0 ? 1 : -1;
      int best = first;
      for (int t = first; t < first + lanes; ++t) {
        if (!std::isnan(values[t]) && !(sign * values[t] <= sign * values[best])) best = t;
      }
      CHECK(found_at[i] == best);
      CHECK((std::isnan(values[best]) ? std::isnan(found[i]) : found[i] == values[best]));
    }
  }
}

TEST_CASE("a tuple of three types is reduced in each round of a loop") {
  constexpr int block = 128, rounds = 3;
  const auto values = whole_numbers<int>(block * rounds, 100);
  Harness harness;
  const In<int> in = harness.input(values);
  const InOut<double> out = harness.output<double>(block * rounds);
  if (!harness.run(Grid{1}, Block{block}, [&] {
        const auto combine = [](const auto& a, const auto& b) {
          return std::tuple(get<0>(a) + get<0>(b), max(get<1>(a), get<1>(b)),
                            get<2>(a) + get<2>(b));
        };
        for (const Index at : range(thread_id(), block * rounds, block)) {
          const Value<int> own = in[at];
          const auto [sum, most, squares] = group_reduce(
              std::tuple(own, cast<float>(own), cast<double>(own * own)), block, combine);
          out[at] = cast<double>(sum) + cast<double>(most) / 128 + squares * 65536;
        }
      })) {
    return;
  }
  const auto results = harness.read(out);
  for (int i = 0; i < block * rounds; ++i) {
    const auto first = values.begin() + (i - i % block), last = first + block;
    CHECK(results[i] == std::accumulate(first, last, 0) + *std::max_element(first, last) / 128.0 +
                            std::inner_product(first, last, first, 0.0) * 65536);
  }
}

TEST_CASE("a scan gives every lane its group's total") {
  for (const auto& shape : group_shapes) {
    const int block = shape[0], lanes = shape[1];
    CAPTURE(lanes);
    const auto values = whole_numbers<int>(block, 100);
    Harness harness;
    const In<int> in = harness.input(values);
    const InOut<int> out = harness.output<int>(2 * block);
    if (!harness.run(Grid{1}, Block{block}, [&] {
          const auto scan = group_scan_with_total(in[thread_id()], lanes, std::plus<>{});
          out.store(2 * thread_id(), {scan.inclusive, scan.total});
        })) {
      continue;
    }
    const auto results = harness.read(out);
    for (int t = 0; t < block; ++t) {
      const auto first = values.begin() + (t - t % lanes);
      CHECK(results[2 * t] == std::accumulate(first, values.begin() + t + 1, 0));
      CHECK(results[2 * t + 1] == std::accumulate(first, first + lanes, 0));
    }
  }
}

}  // namespace
}  // namespace hone::test
