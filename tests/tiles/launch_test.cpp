// Launches of tile kernels from a program.

#include <cmath>
#include <numeric>

#include "hone/gemm.hpp"
#include "hone/tuner.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

using namespace tiles;
using Floats = std::vector<float>;

TEST_SUITE_BEGIN("launches");

Floats counting(int count) {
  Floats values(count);
  std::iota(values.begin(), values.end(), 0.F);
  return values;
}

/// It counts its traces.
auto doubling(int& traces, float factor = 2) {
  return kernel("doubling", {{"y", "rows", "cols"}, {"x", "rows", "cols"}},
                [&traces, factor](Output<float> y, Input<float> x) {
                  ++traces;
                  for_each_tile(y, {tuned("tile_rows", {2, 4}), 8},
                                [&](Span i, Span j) { y(i, j) = x(i, j) * factor; });
                });
}

LaunchOptions quietly(const TempFolder& folder) {
  return {.configs = folder.path(), .warn = [](const std::string&) {}};
}

TEST_CASE(
    "gemm takes leading dimensions, transposes, a batch with a shared input, alpha and beta") {
  const TempFolder folder;
  gemm_kernel<float>().configure(quietly(folder));
  // A is [1 2 3; 4 5 6] stored as its transpose, and the two Bs are columns.
  const Buffer<float> a(stream(), Floats{1, 4, NAN, 2, 5, NAN, 3, 6}),
      b(stream(), Floats{1, 0, 2, 0, 1, 1});
  Buffer<float> c(stream(), Floats{10, -1, 20, -1, 30, -1, 40});
  gemm(stream(),
       {.m = 2,
        .n = 1,
        .k = 3,
        .transpose_a = true,
        .lda = 3,
        .ldc = 2,
        .batch = 2,
        .batch_stride_a = 0},
       c, a, b, 2, 0.5F);
  CHECK(c.download(stream()) == Floats{19, -1, 42, -1, 25, -1, 42});
  gemm(stream(), {.m = 1, .n = 2, .k = 0}, c, a, b, 2, 3);
  gemm(stream(), {.m = 0, .n = 2, .k = 3}, c, a, b);
  CHECK(c.download(stream()) == Floats{57, -3, 42, -1, 25, -1, 42});
  check_holds(
      message_of<UsageError>([&] { gemm(stream(), {.m = 2, .n = 1, .k = 3, .lda = 2}, c, a, b); }),
      "gemm: lda=2 is less than a stored row's length of 3");
  gemm_kernel<float>().configure({});
}

TEST_CASE("a config with a split gives the same bits in every run") {
  gemm_kernel<float>().configure(
      {.pinned =
           Settings{{"tile_m", 16}, {"tile_n", 16}, {"tile_k", 8}, {"threads", 32}, {"split", 8}}});
  Floats values = counting(16 * 900);
  for (float& value : values) value = std::sin(value);
  const Buffer<float> a(stream(), values);
  Buffer<float> c(stream().device(), 256);
  Floats first;
  for (int run = 0; run < 10; ++run) {
    gemm(stream(), {.m = 16, .n = 16, .k = 900, .transpose_b = true}, c, a, a);
    if (run == 0) first = c.download(stream());
    CHECK(c.download(stream()) == first);
  }
  CHECK(first[0] == doctest::Approx(450).epsilon(0.01));
  gemm_kernel<float>().configure({});
}

TEST_CASE("new sizes share a plan, and a size close to one that was seen costs no trace at all") {
  int traces = 0;
  const auto twice = doubling(traces);
  twice.configure({.pinned = Settings{{"tile_rows", 4}}});
  const Buffer<float> x(stream(), counting(800));
  Buffer<float> y(stream(), Floats(800));
  twice(stream(), {y, {9, 8}}, {x, {9, 8}});
  for (const int rows : {43, 67, 99}) {
    traces = 0;
    twice(stream(), {y, {rows - 1, 8}}, {x, {rows - 1, 8}});
    // These find the parameters, for the problem and for its rounded sizes.
    CHECK(traces <= 2);
    traces = 0;
    twice(stream(), {y, {rows, 8}}, {x, {rows, 8}});
    CHECK(traces == 0);
    CHECK(y.download(stream())[8 * rows - 1] == float(16 * rows - 2));
    CHECK(y.download(stream())[8 * rows] == 0);
  }
}

TEST_CASE("tensors that do not fit a kernel are refused, and blocks of one matrix are not") {
  int traces = 0;
  const TempFolder folder;
  const auto twice = doubling(traces);
  twice.configure(quietly(folder));
  Buffer<float> x(stream(), counting(12)), y(stream(), Floats(12));
  const auto refusal = [&](const Tensor<float>& out, const Tensor<const float>& in) {
    return message_of<UsageError>([&] { twice(stream(), out, in); });
  };
  CHECK(refusal({y, {3, 4}}, {x, {4, 4}}) == "doubling: 'x' has 4 along 'rows', but 'y' has 3");
  CHECK(refusal({y, {12}}, {x, {3, 4}}) ==
        "doubling: 'y' has the axes (rows, cols), but 1 sizes are given");
  CHECK(refusal({y, {3, 4}}, {x, {3, 4}, {5, 1}}) ==
        "doubling: 'x' has 12 elements, but the problem needs 14");
  CHECK(refusal({y, {3, 4}}, {x, {3, 4}, {-4, 1}}) ==
        "doubling: 'x' has the size 3 and the stride -4, and neither may be negative");
  CHECK(refusal({y, {3, 4}, {3, 1}}, {x, {3, 4}}) ==
        "doubling: 'y' is written, but with its stride of 3 it overlaps itself");
  CHECK(refusal({x, {3, 4}}, {x, {3, 4}}) == "doubling: 'y' and 'x' overlap");
  CHECK(refusal({{x, 1}, {3, 2}, {4, 1}}, {x, {3, 2}, {4, 1}}) == "doubling: 'y' and 'x' overlap");
  CHECK(y.download(stream()) == Floats(12));

  twice(stream(), {{x, 2}, {3, 2}, {4, 1}}, {x, {3, 2}, {4, 1}});
  CHECK(x.download(stream()) == Floats{0, 1, 0, 2, 4, 5, 8, 10, 8, 9, 16, 18});
  const auto in_place = twice.allow_in_place("y", "x");
  in_place.configure(quietly(folder));
  in_place(stream(), {x, {2, 2}}, {x, {2, 2}});
  CHECK(x.download(stream())[3] == 4);
  check_holds(message_of<UsageError>([&] { in_place(stream(), {x, {2, 2}, {1, 2}}, {x, {2, 2}}); }),
              "overlap");
}

TEST_CASE("a tuned kernel has an exact match at any strides, and a near one at other sizes") {
  int traces = 0;
  const TempFolder folder;
  const auto twice = doubling(traces);
  twice.configure(quietly(folder));
  Buffer<float> x(stream(), counting(400)), y(stream(), Floats(400));
  CHECK(twice.choice(device(), {y, {10, 16}}, {x, {10, 16}}).match == Match::default_config);
  const TuneResult result = tune(twice, device(), {{"rows", 10}, {"cols", 16}}, {.budget = 2});
  const Choice choice = twice.choice(device(), {y, {10, 16}}, {x, {10, 16}, {17, 1}});
  CHECK(choice.match == Match::exact);
  CHECK(choice.config == result.best.config);
  CHECK(twice.choice(device(), {y, {20, 16}}, {x, {20, 16}}).match == Match::nearest);
  CHECK(twice.time(stream(), {.repeats = 3}, {y, {10, 16}}, {x, {10, 16}}).repeats == 3);
}

TEST_CASE("a kernel with no tile that fits says so, and is tuned with one config") {
  const auto gram = kernel("gram", {{"y", "m", "n"}, {"a", "m", "k"}, {"b", "n", "k"}},
                           [](Output<float> y, Input<float> a, Input<float> b) {
                             for_each_tile(y, {tuned("tile"), 8}, [&](Span i, Span j) {
                               const Span k = whole(a.axis("k"));
                               y(i, j) = dot(a(i, k), b(j, k), k);
                             });
                           });
  const TempFolder folder;
  std::string warnings;
  gram.configure(
      {.configs = folder.path(), .warn = [&](const std::string& text) { warnings += text; }});
  constexpr int length = 40'009;
  const Buffer<float> ones(stream(), Floats(length, 1));
  Buffer<float> y(stream().device(), 1);
  gram(stream(), {y, {1, 1}}, {ones, {1, length}}, {ones, {1, length}});
  CHECK(y.download(stream()) == Floats{length});
  check_holds(std::exchange(warnings, ""), "gram m=1,n=1,k=40009: no tile fits the device");
  const TuneOptions options{.budget = 5, .journal = folder / "journal.jsonl"};
  CHECK(tune(gram, device(), {{"m", 1}, {"n", 1}, {"k", length}}, options).evaluated == 1);
  check_holds(warnings, "no tile fits the device");
}

TEST_CASE("a launch that is verified is held to the user's reference") {
  int traces = 0;
  const TempFolder folder;
  LaunchOptions options = quietly(folder);
  options.verify = true;
  Buffer<float> x(stream(), counting(40)), y(stream(), Floats(40));
  const auto launch = [&](float factor, Shape strides) {
    const auto checked =
        doubling(traces, factor)
            .reference([](const Sizes&, std::span<float> out, std::span<const float> in) {
              for (std::size_t i = 0; i < in.size(); ++i) out[i] = 2 * in[i];
            });
    checked.configure(options);
    return message_of<WrongResult>([&] { checked(stream(), {y, {4, 8}, strides}, {x, {4, 8}}); });
  };
  CHECK(launch(2, {}) == "nothing was thrown");
  CHECK(launch(2, {9, 1}) == "nothing was thrown");
  check_holds(launch(3, {}), "y[1] is 3, expected 2");
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
