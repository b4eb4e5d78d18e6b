// log1p, expm1, assume, and atomics on real numbers.

#include <cmath>

#include "tests/dsl/extras/data.hpp"

namespace hone::test {
namespace {

TEST_CASE_TEMPLATE("log1p and expm1 are accurate near zero too", T, float, double) {
  const std::vector<T> values{0, T(1e-30), T(-1e-20), T(3e-9), T(-2e-5), T(0.25), T(-0.75), 20};
  Harness harness;
  const In<T> in = harness.input(values);
  const InOut<T> out = harness.output<T>(16);
  if (!harness.run(Grid{1}, Block{8}, [&] {
        out.store(2 * thread_id(), {log1p(in[thread_id()]), expm1(in[thread_id()])});
      })) {
    return;
  }
  const auto results = harness.read(out);
  for (int i = 0; i < 16; ++i) {
    const long double x = values[i / 2], exact = i % 2 == 0 ? std::log1p(x) : std::expm1(x);
    CHECK(std::abs(results[i] - exact) <= 4 * std::numeric_limits<T>::epsilon() * std::abs(exact));
  }
}

TEST_CASE("an assumed index keeps its value, at both bounds too") {
  Harness harness;
  const In<int> in = harness.input(std::vector{-2, 0, 5, 9});
  const InOut<int> out = harness.output<int>(4);
  if (!harness.run(Grid{1}, Block{4},
                   [&] { out[thread_id()] = cast<int>(assume(in[thread_id()], -2, 9) * 3 / 2); })) {
    return;
  }
  CHECK(harness.read(out) == std::vector{-3, 0, 7, 13});
}

TEST_CASE("an assumption makes indices 32 bits wide, and is not in the source" *
          doctest::test_suite("host")) {
  const auto source = [](bool assumed) {
    return source_of([&](Out<float> out, In<float> a) {
      const Index end = bit_cast<std::uint32_t>(a[0]);
      for (const Index i : range(assumed ? assume(end, 0, 777) : end)) out[i] = 1.F;
    });
  };
  check_holds(source(false), "long long");
  CHECK(source(true).find("long long") == std::string::npos);
  CHECK(source(true).find("777") == std::string::npos);
}

TEST_CASE_TEMPLATE("atomics find the extremes of reals, and pass over NaNs", T, float, double) {
  constexpr int blocks = 6, block = 64;
  auto values = whole_numbers<T>(blocks * block, 1000);
  for (int i = 0; i < blocks * block; ++i) {
    // The first block has no positive number, and the second no negative one.
    if (i < 2 * block) values[i] = (std::abs(values[i]) + 1) * (i < block ? -1 : 1);
    values[i] = i % 5 == 0 ? T(NAN) : values[i] / 8;
  }
  // A kernel with a fence has other atomics on some devices.
  for (const bool fenced : {false, true}) {
    Harness harness;
    const In<T> in = harness.input(values);
    const InOut<T> out = harness.output<T>(2 * blocks + 2);
    if (!harness.run(Grid{blocks}, Block{block}, [&] {
          const Shared<T> own("own", 2);
          when(thread_id() < 2, [&] { own[thread_id()] = T(NAN); });
          barrier();
          atomic_min(own[0], in[global_id()]);
          atomic_max(own[1], in[global_id()]);
          atomic_min(out[2 * blocks], in[global_id()]);
          atomic_max(out[2 * blocks + 1], in[global_id()]);
          if (fenced) fence();
          barrier();
          when(thread_id() < 2, [&] { out[2 * block_id() + thread_id()] = own[thread_id()]; });
        })) {
      continue;
    }
    std::vector<T> expected(2 * blocks + 2, T(NAN));
    for (int i = 0; i < blocks * block; ++i) {
      for (const int at : {i / block * 2, 2 * blocks}) {
        expected[at] = std::fmin(expected[at], values[i]);
        expected[at + 1] = std::fmax(expected[at + 1], values[i]);
      }
    }
    CHECK(harness.read(out) == expected);
  }
}

TEST_CASE("an atomic on a real returns the old value, changed or not") {
  Harness harness;
  const InOut<float> cell = harness.output<float>(1), out = harness.output<float>(4);
  if (!harness.run(Grid{1}, Block{1}, [&] {
        out[0] = atomic_max(cell[0], 2.5F);
        out[1] = atomic_max(cell[0], 1.F);
        out[2] = atomic_min(cell[0], -3.F);
        out[3] = atomic_min(cell[0], -2.F);
      })) {
    return;
  }
  CHECK(harness.read(out) == std::vector{0.F, 2.5F, 2.5F, -3.F});
}

}  // namespace
}  // namespace hone::test
