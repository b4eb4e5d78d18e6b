#include "tests/workloads/gemv_fixtures.hpp"

namespace hone::test {
namespace {

using Doubles = std::vector<double>;

template <class T>
Doubles updated(const GemvProblem& p, const Doubles& y, const Doubles& a, const Doubles& x,
                typename ScaledGemv<T>::Factor alpha, typename ScaledGemv<T>::Factor beta) {
  Buffer<T> on_y(stream(), rounded_to<T>(y));
  gemv(stream(), p, on_y, Buffer<T>(stream(), rounded_to<T>(a)),
       Buffer<T>(stream(), rounded_to<T>(x)), alpha, beta);
  return as_doubles(on_y.download(stream()));
}

TEST_CASE_TEMPLATE("small scaled products have their known values", T, float, double, std::int32_t,
                   f16, bf16) {
  const Doubles a{1, 2, 3, 4, 5, 6};
  CHECK(updated<T>({3, 2}, {1, 2, 3}, a, {2, 3}, 2, -3) == Doubles{13, 30, 47});
  CHECK(updated<T>({3, 2, 0, true}, {10, 20}, a, {3, 5, 7}, -1, 1) == Doubles{-43, -48});
}

TEST_CASE_TEMPLATE("a factor of zero hides the NaNs of its term, as in BLAS", T, float, bf16) {
  CHECK(updated<T>({2, 2}, {NAN, INFINITY}, {1, 2, 3, 4}, {2, 3}, 0.5F, 0) == Doubles{4, 9});
  CHECK(updated<T>({2, 2}, {1, 2}, {NAN, 2, 3, 4}, {2, INFINITY}, 0, 3) == Doubles{3, 6});
  CHECK(updated<T>({2, 2}, {NAN, NAN}, {NAN, 2, 3, 4}, {2, 3}, 0, 0) == Doubles{0, 0});
  CHECK(std::isnan(updated<T>({2, 2}, {NAN, 1}, {1, 2, 3, 4}, {2, 3}, 1, 1)[0]));
}

TEST_CASE("an empty sum leaves beta y") {
  CHECK(updated<float>({2, 0}, {1, 2}, {}, {}, 5, 3) == Doubles{3, 6});
  CHECK(updated<float>({0, 2, 0, true}, {1, 2}, {}, {}, 5, 3) == Doubles{3, 6});
}

TEST_CASE("a sum that is too large for f16 is scaled before it is rounded") {
  CHECK(updated<f16>({1, 2}, {0}, {1024, 1024}, {512, 512}, 0x1p-10F, 0) == Doubles{1024});
}

TEST_CASE("random scaled products are exact") {
  const std::array types{check_random_case<ScaledGemv, float>,
                         check_random_case<ScaledGemv, double>,
                         check_random_case<ScaledGemv, std::int32_t>,
                         check_random_case<ScaledGemv, f16>, check_random_case<ScaledGemv, bf16>};
  for (int seed = 0; seed < gemv_cases(15); ++seed) {
    Random random(1000 + seed);
    types[seed % types.size()](random);
  }
}

TEST_CASE(
    "a store just ahead of a branch with a barrier is made once, which PoCL 7 gets wrong unaided") {
  const Launcher pinned(ScaledGemv<f16>{},
                        {.pinned = parse_settings("lanes=256,rows_per_block=1,vector=1,chunk=1,"
                                                  "unroll=16,split=8,loads=normal,baked=false")});
  const auto all = [](int count, float value) {
    return Buffer<f16>(stream(), std::vector(count, f16(value)));
  };
  Buffer<f16> y = all(9, 1);
  pinned(stream(), {.rows = 9, .cols = 30}, y, all(9 * 30, 1), all(30, 2), 1.F, -4.F);
  CHECK(as_doubles(y.download(stream())) == std::vector(9, 56.0));
}

}  // namespace
}  // namespace hone::test
