// What must throw while tracing, and with which line.

#include "tests/dsl/extras/data.hpp"

namespace hone::test {
namespace {

/// The message must name the line of this call, so the mistake is written on the same line.
void refuses(const std::function<void(In<float>)>& kernel, const std::string& reason,
             Location where = Location::current()) {
  const std::string message =
      message_of<TraceError>([&] { trace([&](Out<float>, In<float> a) { kernel(a); }); });
  check_holds(message, reason, where);
  check_holds(message, std::string(where.file) + ":" + std::to_string(where.line) + ": ", where);
}

ValueTile<float> ones(int rows, int cols) {
  return {rows, cols, [](int) { return 1.F; }};
}

RegisterTile<float> zeros(int rows, int cols) { return {"zero", rows, cols, 0.F}; }

// clang-format off
TEST_CASE("tiles that do not fit are refused" * doctest::test_suite("host")) {
  refuses([](auto) { zeros(2, 3) + zeros(3, 2); }, "a tile of 3 x 2 does not fit one of 2 x 3");
  refuses([](auto) { zeros(1, 4) += zeros(2, 2); }, "2 x 2 does not fit");
  refuses([](auto) { zeros(2, 3) += outer(ones(1, 3), ones(1, 2)); }, "3 x 2 does not fit");
  refuses([](auto) { (void)dot(ones(2, 3), ones(1, 2)); }, "rows of 3 and of 2 elements");
  refuses([](auto) { ones(2, 3)[6]; }, "a tile of 2 x 3 has no element 6");
  refuses([](auto) { zeros(2, 3)(0, 3); }, "has no element (0, 3)");
  refuses([](auto) { RegisterTile<float>("sum", 0, 0.F); }, "at least one element, not 1 x 0");
  refuses([](auto) { auto a = ones(1, 2); when(thread_id() > 0, [&] { a = a * 2.F; }); }, "a Var");
}

TEST_CASE("positions and views that make no sense are refused" * doctest::test_suite("host")) {
  refuses([](auto) { Positions(0, 0, 1); }, "a count and a width of at least 1, not 0 and 1");
  refuses([](auto) { Positions(0, 2, 1)[2]; }, "no position 2 among 2");
  refuses([](auto a) { (void)MatrixView(a, 8).load({0, 1, 2, 2}, 0); }, "a width of 1, not 2");
  refuses([](auto a) { (void)load(a, {0, 1, 3, 3}); }, "a power of two");
  refuses([](auto) { store(Shared<float>("s", 8), {0, 4, 1}, ones(1, 3)); }, "1 x 3 does not fit");
}

TEST_CASE("groups and pairs that make no sense are refused" * doctest::test_suite("host")) {
  refuses([](auto a) { ballot(a[0] > 0, 64); }, "at most 32 lanes, not 64");
  refuses([](auto a) { ballot(a[0] > 0, 24); }, "does not divide the block of 64");
  refuses([](auto a) { group_argmax(a[0], thread_id(), 0); }, "a group of 0 lanes");
  refuses([](auto) { strided_sum(ones(1, 2), 8, 16); }, "not lanes=8 and apart=16");
  refuses([](auto) { load_pairs(Array<f16>("own", 2), 0); }, "not an Array or a Table");
  refuses([](auto) { load_pairs(Shared<f16>("s", 8), 0, 3); }, "a power of two");
}
// clang-format on

}  // namespace
}  // namespace hone::test
