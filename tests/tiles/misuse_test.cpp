// Each misuse of the tile layer, with its message and the user's line.

#include "hone/tiles.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

using namespace tiles;

TEST_SUITE_BEGIN("host");

std::string refusal_of(const AnyKernel& misused, const Settings& config = {}) {
  return message_of<Error>([&] {
    const DeviceInfo h100 = device_profile("h100");
    const Workload workload = misused;
    Settings sizes;
    for (const auto& field : workload.model().fields) sizes.set(field.name, std::int64_t{64});
    static_cast<void>(workload.source(workload.problem(sizes, h100), config, h100));
  });
}

struct Tensors {
  InputOutput<float> y;
  Output<float> sums;
  Input<float> x, w;
};

/// The message names a line within the call that passes the body.
void refused(const std::string& message, const std::function<void(Tensors)>& body,
             const Settings& config = {}, Location where = Location::current()) {
  const auto misused = kernel(
      "misused",
      {{"y", "rows", "cols"}, {"sums", "rows"}, {"x", "rows", "cols"}, {"w", "cols", "more"}},
      [&](InputOutput<float> y, Output<float> sums, Input<float> x, Input<float> w) {
        body({y, sums, x, w});
      });
  const std::string text = refusal_of(misused, config), file = "misuse_test.cpp:";
  check_holds(text, message, where);
  REQUIRE(text.find(file) != std::string::npos);
  CHECK(std::abs(std::stoi(text.substr(text.find(file) + file.size())) - where.line) < 12);
}

void refused_in_tile(const std::string& message,
                     const std::function<void(Tensors, Span, Span)>& body,
                     Location where = Location::current()) {
  refused(
      message,
      [&](Tensors t) { for_each_tile(t.y, {8, 8}, [&](Span i, Span j) { body(t, i, j); }); }, {},
      where);
}

TEST_CASE("subscripts that do not fit their tensor are refused") {
  refused_in_tile("'x' has the axes (rows, cols), but 1 subscripts are given",
                  [](Tensors t, Span i, Span j) { t.y(i, j) = t.x(i); });
  refused_in_tile(
      "'x' has the axes (rows, cols), but its subscript 1 is a span of 'cols'; if that is meant, "
      "write index(span)",
      [](Tensors t, Span i, Span j) { t.y(i, j) = t.x(j, i); });
  refused_in_tile("'x' has no axis 'depth'; valid axes: rows, cols",
                  [](Tensors t, Span, Span) { static_cast<void>(t.x.axis("depth")); });
  refused_in_tile("'sums' is an Output; take it as InputOutput to read it",
                  [](Tensors t, Span i, Span j) { t.y(i, j) = t.sums(i); });
}

TEST_CASE("tiles whose axes do not match are refused") {
  refused_in_tile(
      "what is stored varies along 'more', which the subscripts of 'y' do not; reduce it first",
      [](Tensors t, Span i, Span j) { t.y(i, j) = t.w(j, whole(t.w.axis("more"))); });
  refused_in_tile(
      "this reduction runs along 'more', but its operand has 'rows' x 'cols'",
      [](Tensors t, Span i, Span j) { t.y(i, j) = sum_over(t.x(i, j), whole(t.w.axis("more"))); });
  refused_in_tile("this dot runs along 'more', but its operand has 'rows' x 'cols'",
                  [](Tensors t, Span i, Span j) {
                    const Span k = whole(t.w.axis("more"));
                    t.y(i, j) = dot(t.x(i, j), t.w(j, k), k);
                  });
  refused_in_tile("each may have one span of its own; give a batch the extent `each`",
                  [](Tensors t, Span i, Span j) {
                    const Span k = whole(t.w.axis("more"));
                    t.y(i, j) = dot(t.x(i, j) * cast<float>(k), t.w(j, k), k);
                  });
  refused_in_tile("this variable has 'rows', but what it is given varies along 'cols' too",
                  [](Tensors t, Span i, Span j) {
                    TileVar<float> row(0, i);
                    row += t.x(i, j);
                    t.y(i, j) = row;
                  });
}

TEST_CASE("what would depend on the tiling is refused") {
  refused_in_tile("for_each_tile deals 'cols' out to blocks, so no block can sum along it",
                  [](Tensors t, Span i, Span j) { t.y(i, j) = sum_over(t.x(i, j), j); });
  refused_in_tile(
      "the subscripts of 'sums' leave out 'cols', so several blocks would write each element",
      [](Tensors t, Span i, Span) { t.sums(i) = 1.F; });
  refused_in_tile("the subscripts of 'y' leave out 'more', so each step would overwrite the last",
                  [](Tensors t, Span i, Span j) {
                    for (const Span k : steps(t.w.axis("more"), 8))
                      t.y(i, j) = sum_over(t.w(j, k), k);
                  });
  refused_in_tile("each step overwrites this variable, so only the last would count",
                  [](Tensors t, Span i, Span j) {
                    TileVar<float> sum(0, j);
                    for (const Span k : steps(t.w.axis("more"), 8)) sum = sum_over(t.w(j, k), k);
                    t.y(i, j) = sum;
                  });
  refused_in_tile("a mean over part of an axis would depend on the config",
                  [](Tensors t, Span, Span j) {
                    for (const Span k : steps(t.w.axis("more"), 8))
                      static_cast<void>(mean_over(t.w(j, k), k));
                  });
  refused_in_tile("'y' is read here at other subscripts than it is written at",
                  [](Tensors t, Span i, Span j) { t.y(i, j) = t.y(i, j + 1); });
  refused_in_tile("'y' is read here after line", [](Tensors t, Span i, Span j) {
    t.y(i, j) = t.x(i, j);
    t.y(i, j) += 1.F;
  });
  refused_in_tile("the bounds of this range() vary along 'rows'; walk an axis with steps()",
                  [](Tensors t, Span i, Span j) {
                    Var<float> sum("sum", 0.F);
                    for (const Index k : range(i)) sum += t.x(k, j);
                    t.y(i, j) = sum;
                  });
}

TEST_CASE("a store may leave a batch out only where a condition picks one of its positions") {
  using Pick = std::function<Tile<bool>(Span, Span)>;
  const auto refusal = [](const Pick& pick, bool holds = true) {
    return refusal_of(kernel("first", {{"y", "cols"}, {"x", "rows", "heads", "cols"}},
                             [=](Output<float> y, Input<float> x) {
                               for_each_tile(x, {each, each, 8}, [&](Span b, Span h, Span j) {
                                 const auto store = [&] { y(j) = x(b, h, j); };
                                 if (holds) when(pick(b, h), store);
                                 if (!holds) when(pick(b, h), store).otherwise(store);
                               });
                             }));
  };
  const Pick one = [](Span b, Span h) { return all(b == 0, h == 3); };
  CHECK(refusal(one) == "nothing was thrown");
  check_holds(refusal(one, false), "leave out 'rows' x 'heads', so several blocks");
  check_holds(refusal([](Span b, Span h) { return all(b > 0, h == 3); }), "leave out 'rows', so");
  check_holds(refusal([](Span b, Span h) { return b == h; }), "leave out 'rows' x 'heads'");
}

TEST_CASE("an input that a launch may have overwritten in place cannot be read by the next") {
  const auto twice = kernel("twice", {{"y", "n"}, {"z", "n"}, {"x", "n"}},
                            [](Output<float> y, Output<float> z, Input<float> x) {
                              for_each_tile(y, {8}, [&](Span i) { y(i) = x(i) + 1.F; });
                              for_each_tile("again", z, {8}, [&](Span i) { z(i) = x(i) + 2.F; });
                            });
  CHECK(refusal_of(twice.allow_in_place("z", "x")) == "nothing was thrown");
  check_holds(refusal_of(twice.allow_in_place("y", "x")), "has overwritten it through 'y'");
}

// A number beside a buffer is an offset for a launcher, so it must not pass for a size here.
static_assert(!std::constructible_from<Tensor<float>, Buffer<float>&, int>);
static_assert(std::constructible_from<Tensor<float>, Buffer<float>&, Shape>);
static_assert(!std::constructible_from<Tuned, int>);

TEST_CASE("the thread level is refused in a tile kernel") {
  refused_in_tile("a tile kernel has no threads, arrays or jumps, so it cannot use thread_id",
                  [](Tensors t, Span i, Span j) { t.y(i, j) = cast<float>(thread_id()); });
  refused("this belongs inside a for_each_tile", [](Tensors t) { t.sums(0) = 1.F; });
  check_holds(message_of<TraceError>([] { static_cast<void>(tuned("tile")); }),
              "tiles exist only inside the body of tiles::kernel()");
}

TEST_CASE("launches that are badly formed are refused") {
  refused("this for_each_tile covers 2 axes, but it has 1 extents and its body takes 2 spans",
          [](Tensors t) { for_each_tile(t.y, {8}, [](Span, Span) {}); });
  refused("this for_each_tile stores nothing",
          [](Tensors t) { for_each_tile(t.sums, {8}, [](Span) {}); });
  refused("an extent is from 1 to 65536, not 0",
          [](Tensors t) { for_each_tile(t.sums, {0}, [](Span) {}); });
  refused("a further for_each_tile needs a name of its own", [](Tensors t) {
    for (int i = 0; i < 2; ++i) for_each_tile(t.sums, {8}, [&](Span row) { t.sums(row) = 1.F; });
  });
  refused_in_tile("a for_each_tile is a launch, so it cannot be inside another",
                  [](Tensors t, Span, Span) { for_each_tile("inner", t.sums, {8}, [](Span) {}); });
}

TEST_CASE("parameters that cannot make one space are refused") {
  const auto fill = [](Tensors t, Extent extent) {
    for_each_tile(t.sums, {extent}, [&](Span i) { t.sums(i) = 1.F; });
  };
  refused("the name 'stages' is reserved for a parameter that the layer adds",
          [&](Tensors t) { fill(t, tuned("stages")); });
  refused("'rows' is a field of the problem, so it cannot name a parameter",
          [&](Tensors t) { fill(t, tuned("rows")); });
  refused("the default of 'tile' is not among its values",
          [&](Tensors t) { fill(t, tuned("tile", {1, 2}, Default{3})); });
  refused("with other values", [&](Tensors t) {
    static_cast<void>(tuned("tile", {1, 2}));
    fill(t, tuned("tile", {1, 4}));
  });
  refused(
      "'wide' is not declared with the default config. Which parameters exist may not depend on "
      "another's value",
      [&](Tensors t) { fill(t, tuned("form", {0, 1}).value() == 0 ? Extent(8) : tuned("wide")); },
      {{"form", 1}});
}

TEST_CASE("declarations that do not fit the body are refused") {
  const auto scale = [](Output<float> y, Input<float> x, Scalar<float> a) {
    for_each_tile(y, {8}, [&](Span i) { y(i) = a * x(i); });
  };
  check_holds(refusal_of(kernel("scale", {{"y", "n"}, {"x", "n"}}, scale)),
              "scale: 2 arguments are declared, but the body takes 3");
  check_holds(refusal_of(kernel("scale", {{"y", "n"}, {"x", "n"}, {"a"}}, scale)),
              "the scalar 'a' needs an example value");
  check_holds(refusal_of(kernel("scale", {{"y", "n"}, {"x", 1}, {"a", 1}}, scale)),
              "'x' is a tensor, so it is declared with its axes");
  check_holds(refusal_of(kernel("scale", {{"y", "n"}, {"y", "n"}, {"a", 1}}, scale)),
              "two arguments are named 'y'");
  check_holds(refusal_of(kernel("scale", {{"y", "n*/"}, {"x", "n"}, {"a", 1}}, scale)),
              "letters, digits and underscores, not 'n*/'");
  const auto sound = kernel("scale", {{"y", "n"}, {"x", "n"}, {"a", 1}}, scale);
  CHECK(refusal_of(sound) == "nothing was thrown");
  check_holds(refusal_of(sound.transposable("x")), "'x' has fewer than two axes");
  check_holds(refusal_of(sound.allow_in_place("y", "z")),
              "there is no tensor 'z'; valid tensors: y, x");
  check_holds(
      refusal_of(sound.require("n is odd", [](const Sizes& sizes) { return sizes["n"] % 2 == 1; })),
      "the problem n=64 breaks the requirement \"n is odd\"");
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
