// Positions, views and register tiles, on the device against the host.

#include "tests/dsl/extras/data.hpp"

namespace hone::test {
namespace {

TEST_CASE("a view loads zeros past its edges, and stores nothing there") {
  constexpr int rows = 5, cols = 12, stride = 16, first = 4;
  const auto values = whole_numbers<int>(first + (rows - 1) * stride + cols, 99);
  Harness harness;
  const In<int> in = harness.input(values);
  const InOut<int> padded = harness.output<int>(6 * 16), clipped = harness.output<int>(6 * 16);
  if (!harness.run(Grid{2}, Block{2}, [&] {
        const Positions down(block_id(), 3, 2), across(thread_id() * 4, 2, 8, 4);
        const ValueTile<int> tile =
            MatrixView(in, stride, first).load(down.below(rows), across.below(cols));
        MatrixView(padded, 16).store(down, across, tile + 1000);
        MatrixView(clipped, 16).store(down.below(rows), across.below(cols), tile + 1000);
      })) {
    return;
  }
  const auto whole = harness.read(padded), part = harness.read(clipped);
  for (int i = 0; i < 6 * 16; ++i) {
    const bool inside = i / 16 < rows && i % 16 < cols;
    CHECK(whole[i] == (inside ? values[first + i / 16 * stride + i % 16] : 0) + 1000);
    CHECK(part[i] == (inside ? whole[i] : 0));
  }
}

TEST_CASE("positions can be clamped, moved, listed and switched off") {
  Harness harness;
  const In<int> in = harness.input(std::vector{10, 11, 12, 13, 14, 15});
  const InOut<int> out = harness.output<int>(20);
  if (!harness.run(Grid{1}, Block{1}, [&] {
        const Index zero = thread_id();
        const auto put = [&](int at, const ValueTile<int>& tile) {
          store(out, Positions(at, tile.size(), 1), tile);
        };
        put(0, load(in, Positions(zero + 2, 3, 2, 2).clamped(6).named("at")));
        put(6, load(in, 3 + Positions(zero, 4, 1).below(3)));
        put(10, load(in, Positions({zero + 4, zero}, 2)));
        put(14, load(in, Positions(zero + 100, 2, 1).only_if(zero > 0)) - 1);
        put(16, load(in, zero + 5));
        MatrixView(out, 8)(2, 3) = MatrixView(in, 2, 1)(1, 1);
      })) {
    return;
  }
  CHECK(harness.read(out) ==
        std::vector{12, 13, 14, 15, 14, 15, 13, 14, 15, 0, 14, 15, 10, 11, -1, -1, 15, 0, 0, 14});
}

TEST_CASE("tiles compute element by element, with each other and with one value") {
  Harness harness;
  const In<int> in = harness.input(std::vector{1, 2, 3, 4, 6, 12});
  const InOut<float> out = harness.output<float>(5 * 6);
  if (!harness.run(Grid{1}, Block{1}, [&] {
        const auto a = cast<float>(MatrixView(in, 3).load({0, 2, 1}, {0, 3, 1}));
        const auto put = [&](int row, const ValueTile<float>& tile) {
          store(out, {6 * row, 6, 1}, tile.values());
        };
        RegisterTile<float> kept("kept", a);
        put(0, a);
        put(1, transposed(kept));
        kept += a * a;
        kept(1, 0) = -1.F;
        kept[0] += 5.F;
        put(2, kept);
        kept = 2.F;
        put(3, (kept + a) / kept - a);
        put(4, 1.F + (8.F / kept - (3.F - a * 2.F)));
      })) {
    return;
  }
  CHECK(harness.read(out) == std::vector<float>{1,    2, 3,     4,  6,  12,   //
                                                1,    4, 2,     6,  3,  12,   //
                                                7,    6, 12,    -1, 42, 156,  //
                                                0.5F, 0, -0.5F, -1, -2, -5,   //
                                                4,    6, 8,     10, 14, 26});
}

TEST_CASE_TEMPLATE("products add to a tile, in a device loop too", T, int, double) {
  const auto values = whole_numbers<T>(3 * 4, 20);
  Harness harness;
  const In<T> in = harness.input(values);
  const InOut<T> out = harness.output<T>(8 + 4 + 3);
  if (!harness.run(Grid{1}, Block{1}, [&] {
        RegisterTile<T> products("product", 2, 4, 1), scaled("scaled", 4, 0);
        for (const Index row : range(3)) {
          products += outer(in.load(4 * row, 2), in.load(4 * row, 4));
          scaled += outer(in[row], load(in, {4 * row, 4, 1}));
        }
        MatrixView(out, 4).store({0, 2, 1}, {0, 4, 1}, products);
        store(out, {8, 4, 1}, scaled);
        const ValueTile<T> matrix = MatrixView(in, 4).load({0, 3, 1}, {0, 1, 4, 4});
        store(out, {12, 3, 1}, load(in, {0, 3, 1}) + dot(matrix, scaled));
      })) {
    return;
  }
  std::vector<T> expected(8, 1);
  expected.resize(12);
  for (int i = 0; i < 12; ++i) {
    for (int r = 0; r < 2; ++r) expected[4 * r + i % 4] += values[i / 4 * 4 + r] * values[i];
    expected[8 + i % 4] += values[i / 4] * values[i];
  }
  expected.insert(expected.end(), values.begin(), values.begin() + 3);
  for (int i = 0; i < 12; ++i) expected[12 + i / 4] += values[i] * expected[8 + i % 4];
  CHECK(harness.read(out) == expected);
}

TEST_CASE("a strided sum adds the lanes that lie a multiple apart") {
  constexpr int block = 128;
  const auto values = whole_numbers<int>(2 * block, 100);
  for (const auto& sizes : {std::array{16, 4}, {64, 2}, {8, 8}}) {
    const int lanes = sizes[0], apart = sizes[1];
    Harness harness;
    const In<int> in = harness.input(values);
    const InOut<int> out = harness.output<int>(2 * block);
    if (!harness.run(Grid{1}, Block{block}, [&] {
          const Index at = 2 * thread_id();
          out.store(at, strided_sum(in.load(at, 2), lanes, apart).values());
        })) {
      continue;
    }
    std::vector<int> expected(2 * block);
    for (int i = 0; i < 2 * block; ++i) {
      const int t = i / 2;
      for (int lane = t % apart; lane < lanes; lane += apart)
        expected[i] += values[2 * (t - t % lanes + lane) + i % 2];
    }
    CHECK(harness.read(out) == expected);
  }
}

}  // namespace
}  // namespace hone::test
