// Products that are right give the host's numbers.

#include "support/environment.hpp"
#include "tests/dsl/hardware/products.hpp"
#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

template <class T>
void expect_product(void (*kernel)(const ProductJob<T>&), const ProductShape& shape) {
  Harness harness;
  const auto features = harness.device().features();
  if (!(kernel == warp_product<T> ? features.warp_products : features.warpgroup_products)) return;
  const int m = shape.m, n = shape.n, k = shape.k;
  const auto a = small_numbers<T>(m * k, 1), b = small_numbers<T>(n * k, 2);
  const auto c = harness.output<T>(m * n);
  MarkedLines lines;
  kernel({shape, harness.plan(), c, harness.input(a), harness.input(b), lines});
  if (!harness.run()) return;

  const std::vector<T> actual = harness.read(c);
  int wrong = 0;
  for (int i = 0; i < m * n; ++i) {
    const int row = i / n, col = i % n;
    float sum = 0;
    for (int j = 0; j < k; ++j) {
      sum += float(a[shape.a_along_rows ? row * k + j : j * m + row]) *
             float(b[shape.b_along_rows ? col * k + j : j * n + col]);
    }
    wrong += float(actual[i]) != float(T(sum)) ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEST_SUITE_BEGIN("right");

TEST_CASE("warps multiply what several stages of asynchronous copies bring") {
  expect_product(warp_product<bf16>, {});
  expect_product(warp_product<f16>, {.m = 70, .n = 33, .k = 72, .stages = 2});
}

TEST_CASE("warpgroups multiply what a producer brings, and release each stage a step late") {
  expect_product(group_product<bf16>, {.stages = 4, .tile_n = 256});
  expect_product(group_product<f16>,
                 {.m = 130, .n = 50, .consumers = 1, .tile_n = 24, .tile_k = 128});
}

TEST_CASE("an operand's k may run either way, with each swizzle, and A may be in registers") {
  for (const int width : {16, 32, 64}) {
    for (int form = 0; form < 6; ++form) {
      INFO("width ", width, ", form ", form);
      expect_product(group_product<bf16>, {.m = 72,
                                           .n = 104,
                                           .k = 136,
                                           .a_along_rows = form % 2 == 0,
                                           .b_along_rows = form % 3 == 0,
                                           .tile_n = 3 * width,
                                           .tile_k = width,
                                           .holds_a = form >= 4});
    }
  }
}

TEST_CASE("the blocks of a cluster share their loads of B, and release each other's stages") {
  expect_product(group_product<bf16>, {.cluster = 2, .clusters = 1});
  expect_product(group_product<bf16>,
                 {.m = 264, .b_along_rows = false, .consumers = 1, .cluster = 4});
}

TEST_CASE("results leave through two buffers and a tensor map, which clips them") {
  expect_product(group_product<bf16>, {.stores_boxes = true});
  expect_product(group_product<f16>, {.tile_n = 256, .cluster = 2, .stores_boxes = true});
}

TEST_CASE("seeded mixes of size, layout, tile, stages and cluster are right") {
  const std::string asked = detail::environment("HONE_TEST_CHECK_CONFIGS");
  for (int seed = 0, count = asked.empty() ? 6 : std::stoi(asked); seed < count; ++seed) {
    INFO("seed ", seed);
    int draws = 0;
    const auto below = [&](int end) { return int(random_bits(seed, ++draws) % end); };
    expect_product(group_product<bf16>, {.m = 8 + 8 * below(30),
                                         .n = 8 + 8 * below(30),
                                         .k = 8 + 8 * below(30),
                                         .a_along_rows = below(2) == 0,
                                         .b_along_rows = below(2) == 0,
                                         .stages = 2 + below(3),
                                         .consumers = 1 + below(2),
                                         .tile_n = 64 + 64 * below(4),
                                         .tile_k = 16 << below(3),
                                         .cluster = 1 + below(2),
                                         .clusters = 1 + below(3),
                                         .holds_a = below(2) == 0,
                                         .stores_boxes = below(2) == 0});
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
