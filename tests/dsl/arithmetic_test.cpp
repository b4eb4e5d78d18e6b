// Every operation on values, on the device against the host.

#include <bit>
#include <cmath>
#include <limits>

#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

template <class T>
struct Operation {
  std::string name;
  std::function<Value<T>(Value<T>, Value<T>)> on_device;
  std::function<T(T, T)> on_host;
};

template <class T>
bool close(T actual, T expected, double ulps) {
  if constexpr (std::is_integral_v<T>) {
    return actual == expected;
  } else {
    if (ulps == 0 && !std::isnan(expected))
      return detail::to_bits(actual) == detail::to_bits(expected);
    return actual == expected || (std::isnan(actual) && std::isnan(expected)) ||
           std::abs(actual - expected) <=
               ulps * std::numeric_limits<T>::epsilon() * std::abs(expected);
  }
}

/// Each operation on each pair, from memory. The first pair also goes in as constants, to be
/// folded.
template <class T>
void check_operations(const std::vector<Operation<T>>& operations, const std::vector<T>& lefts,
                      const std::vector<T>& rights, double ulps = 0) {
  const int pairs = static_cast<int>(lefts.size() * rights.size());
  const int count = static_cast<int>(operations.size());
  Harness harness;
  const In<T> a = harness.input(lefts), b = harness.input(rights);
  const InOut<T> out = harness.output<T>(pairs * count), folded = harness.output<T>(count);
  const bool ran =
      harness.run(Grid{std::ssize(lefts)}, Block{static_cast<int>(rights.size())}, [&] {
        for (int k = 0; k < count; ++k) {
          out[k * pairs + global_id()] = operations[k].on_device(a[block_id()], b[thread_id()]);
          when(global_id() == 0, [&] { folded[k] = operations[k].on_device(lefts[0], rights[0]); });
        }
      });
  if (!ran) return;
  const std::vector<T> results = harness.read(out), constants = harness.read(folded);
  for (int k = 0; k < count; ++k) {
    for (int i = 0; i < pairs; ++i) {
      const T left = lefts[i / rights.size()], right = rights[i % rights.size()];
      const T expected = operations[k].on_host(left, right);
      INFO(operations[k].name, " of ", +left, " and ", +right, " is ", +results[k * pairs + i],
           ", not ", +expected);
      CHECK(close(results[k * pairs + i], expected, ulps));
      if (i == 0) CHECK(close(constants[k], expected, ulps));
    }
  }
}

#define USING_STD_MATHS                                                                            \
  using std::min, std::max, std::abs, std::floor, std::ceil, std::trunc, std::rint, std::copysign, \
      std::fma, std::sqrt, std::cbrt, std::exp, std::exp2, std::log, std::log2, std::sin,          \
      std::cos, std::tan, std::asin, std::acos, std::atan, std::tanh, std::erf, std::pow,          \
      std::atan2

// One expression for both sides.
#define SAME(expression)                                                                      \
  Operation<T> {                                                                              \
    #expression, [](Value<T> a, [[maybe_unused]] Value<T> b) { return cast<T>(expression); }, \
        [](T a, [[maybe_unused]] T b) {                                                       \
          USING_STD_MATHS;                                                                    \
          return static_cast<T>(expression);                                                  \
        }                                                                                     \
  }

template <class T>
std::vector<Operation<T>> shared_operations() {
  return {SAME(a + b),
          SAME(a - b),
          SAME(a * b),
          SAME(-a),
          SAME(a < b),
          SAME(a <= b),
          SAME(a > b),
          SAME(a >= b),
          SAME(a == b),
          SAME(a != b),
          SAME(!(a < b)),
          SAME(min(a, b)),
          SAME(max(a, b)),
          {"select", [](auto a, auto b) { return select(a < 3, a, b); },
           [](T a, T b) { return a < 3 ? a : b; }},
          {"all", [](auto a, auto b) { return cast<T>(all(a < 9, b > 1, a != b)); },
           [](T a, T b) { return T(a < 9 && b > 1 && a != b); }},
          {"any", [](auto a, auto b) { return cast<T>(any(a > 9, b == 1)); },
           [](T a, T b) { return T(a > 9 || b == 1); }}};
}

TEST_CASE_TEMPLATE("integer operations agree with the host", T, std::int8_t, std::uint8_t,
                   std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                   std::uint64_t) {
  using Unsigned = std::make_unsigned_t<T>;
  auto operations = shared_operations<T>();
  operations.insert(operations.end(),
                    {SAME(a / b),
                     SAME(a % b),
                     SAME(a & b),
                     SAME(a | b),
                     SAME(a ^ b),
                     SAME(~a),
                     SAME(a >> b),
                     SAME((a & 63) << b),
                     SAME(a - (b - a)),
                     {"abs", [](auto a, auto) { return abs(a); },
                      [](T a, T) { return a > 0 || std::is_unsigned_v<T> ? a : T(-a); }},
                     {"fma", [](auto a, auto b) { return fma(a, b, 3); },
                      [](T a, T b) { return T(a * b + 3); }}});
  if constexpr (sizeof(T) >= 4) {
    using Product = std::conditional_t<std::is_signed_v<T>, Wide, UnsignedWide>;
    operations.insert(operations.end(),
                      {{"mul_hi", [](auto a, auto) { return mul_hi(a, a); },
                        [](T a, T) { return T(Product(a) * a >> 8 * sizeof(T)); }},
                       {"popcount", [](auto a, auto) { return popcount(a); },
                        [](T a, T) { return T(std::popcount(Unsigned(a))); }},
                       {"leading_zeros", [](auto a, auto) { return leading_zeros(a); },
                        [](T a, T) { return T(std::countl_zero(Unsigned(a))); }}});
  }
  // Signed 32- and 64-bit results must not overflow; all others wrap.
  const T large = std::numeric_limits<T>::max() / (std::is_signed_v<T> && sizeof(T) >= 4 ? 8 : 1);
  check_operations<T>(operations, {T(-77), 0, 1, 5, 100, T(-1), large, T(-large)}, {3, 1, 2, 5, 7});
}

TEST_CASE_TEMPLATE("exact real operations agree with the host to the bit", T, float, double) {
  auto operations = shared_operations<T>();
  operations.insert(operations.end(),
                    {SAME(abs(a)), SAME(floor(a)), SAME(ceil(a)), SAME(trunc(a)), SAME(rint(a)),
                     SAME(copysign(a, b)), SAME(fma(a, b, a)), SAME(a - (b - a)), SAME(-(-a))});
  check_operations<T>(operations, {T(0.1), T(-2.5), T(3.5), T(1e20), T(-0.0)},
                      {T(0.3), T(1), T(-7.25), T(3.5)});
}

TEST_CASE_TEMPLATE("maths functions agree with the host to a few units in the last place", T, float,
                   double) {
  check_operations<T>(
      {SAME(a / b),
       SAME(sqrt(a)),
       SAME(cbrt(a)),
       SAME(exp(a)),
       SAME(exp2(a)),
       SAME(log(a)),
       SAME(log2(a)),
       SAME(sin(a)),
       SAME(cos(a)),
       SAME(tan(a)),
       SAME(asin(a)),
       SAME(acos(a)),
       SAME(atan(a)),
       SAME(tanh(a)),
       SAME(erf(a)),
       SAME(pow(a, b)),
       SAME(atan2(a, b)),
       {"rsqrt", [](auto a, auto) { return rsqrt(a); }, [](T a, T) { return 1 / std::sqrt(a); }}},
      {T(0.3), T(0.01), T(0.75)}, {T(1.5), T(-2)}, 16);
}

TEST_CASE_TEMPLATE("every real literal arrives with its bits", T, float, double) {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> values{T(0.1),
                              T(-0.0),
                              T(1) / 3,
                              T(1e30),
                              T(16777216),
                              Limits::max(),
                              Limits::min(),
                              Limits::denorm_min(),
                              Limits::infinity(),
                              -Limits::infinity(),
                              Limits::quiet_NaN()};
  Harness harness;
  const InOut<T> direct = harness.output<T>(std::ssize(values)),
                 tabled = harness.output<T>(std::ssize(values));
  if (!harness.run(Grid{1}, Block{static_cast<int>(values.size())}, [&] {
        when(thread_id() == 0, [&] {
          for (std::size_t i = 0; i < values.size(); ++i) direct[i] = values[i];
        });
        tabled[thread_id()] = Table<T>("values", values)[thread_id()];
      })) {
    return;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    CHECK(detail::to_bits(harness.read(direct)[i]) == detail::to_bits(values[i]));
    CHECK(close(harness.read(tabled)[i], values[i], 0));
  }
}

TEST_CASE("casts and the ends of the integer ranges agree with the host") {
  using T = std::int64_t;
  const auto through = []<class Via>(Via) {
    return Operation<T>{std::string(to_string(type_of<Via>)),
                        [](auto a, auto) { return cast<T>(cast<Via>(a)); },
                        [](T a, T) { return static_cast<T>(static_cast<Via>(a)); }};
  };
  check_operations<T>(
      {through(bool{}),
       through(std::int8_t{}),
       through(std::uint8_t{}),
       through(std::int16_t{}),
       through(std::uint16_t{}),
       through(std::int32_t{}),
       through(std::uint32_t{}),
       through(std::uint64_t{}),
       through(index_t{}),
       through(float{}),
       through(double{}),
       {"truncation", [](auto a, auto) { return cast<T>(cast<double>(a) / 7.5); },
        [](T a, T) { return T(double(a) / 7.5); }},
       {"bits of a double", [](auto a, auto) { return bit_cast<T>(cast<double>(a)); },
        [](T a, T) { return std::bit_cast<T>(double(a)); }},
       {"bits of a float", [](auto a, auto) { return cast<T>(bit_cast<int>(cast<float>(a))); },
        [](T a, T) { return T(std::bit_cast<int>(float(a))); }},
       {"least i64", [](auto a, auto) { return a & std::numeric_limits<T>::min(); },
        [](T a, T) { return a & std::numeric_limits<T>::min(); }},
       {"least i32",
        [](auto a, auto) { return cast<T>(cast<int>(a) ^ std::numeric_limits<int>::min()); },
        [](T a, T) { return T(int(a) ^ std::numeric_limits<int>::min()); }}},
      {-300, 0, 256, 70'000, -5'000'000'001, (T{1} << 53) + 1}, {0});
}

TEST_CASE("halves have their published bits on the host") {
  CHECK(f16(1.F).bits == 0x3C00);
  CHECK(f16(-2.F).bits == 0xC000);
  CHECK(f16(65504.F).bits == 0x7BFF);
  CHECK(f16(65520.F).bits == 0x7C00);
  CHECK(f16(0x1p-24F).bits == 1);
  CHECK(f16(1.F + 0x1p-11F).bits == 0x3C00);
  CHECK(bf16(3.140625F).bits == 0x4049);
  CHECK(float(f16(1.F / 3)) == 0.333251953125F);
}

TEST_CASE_TEMPLATE("storage types round on the device as on the host", Half, f16, bf16) {
  std::vector<float> values{0.F,       1e-7F, 65519.F,        1e9F,
                            -INFINITY, NAN,   1.F + 0x1p-11F, 1.F + 0x3p-8F};
  for (int i = 0; values.size() < 256; ++i)
    values.push_back(std::ldexp(float(std::int32_t(random_bits(1, i))), i % 40 - 55));
  Harness harness;
  const In<float> in = harness.input(values);
  const InOut<Half> stored = harness.output<Half>(256);
  const InOut<float> back = harness.output<float>(256);
  if (!harness.run(Grid{1}, Block{256}, [&] {
        const Value<Half> half = cast<Half>(in[thread_id()]);
        stored[thread_id()] = half;
        back[thread_id()] = cast<float>(half);
      })) {
    return;
  }
  const auto halves = harness.read(stored);
  const auto floats = harness.read(back);
  for (std::size_t i = 0; i < values.size(); ++i) {
    CHECK(close(float(halves[i]), float(Half(values[i])), 0));
    CHECK(close(floats[i], float(Half(values[i])), 0));
  }
}

TEST_CASE("an intrinsic gives the same through each spelling and its portable body") {
  using U = std::uint32_t;
  const Spelling spelling{
      .name = "wide multiply",
      .cuda =
          R"(asm("mul.lo.u32 %0, %2, %3; mul.hi.u32 %1, %2, %3;" : "=&r"(out0), "=r"(out1) : "r"(in0), "r"(in1));)",
      .opencl = "out0 = in0 * in1;\nout1 = mul_hi(in0, in1);"};
  const auto portable = [](Value<U> a, Value<U> b) { return std::tuple{a * b, mul_hi(a, b)}; };
  const Spelling future{
      .name = "future", .cuda = "not yet;", .opencl = "not yet;", .least_architecture = 9000};
  check_operations<U>(
      {{"low", [&](auto a, auto b) { return std::get<0>(intrinsic(spelling, portable, a, b)); },
        [](U a, U b) { return a * b; }},
       {"high", [&](auto a, auto b) { return std::get<1>(intrinsic(spelling, portable, a, b)); },
        [](U a, U b) { return U(std::uint64_t(a) * b >> 32); }},
       {"too new",
        [&](auto a, auto) { return intrinsic(future, [](Value<U> v) { return v + 1; }, a); },
        [](U a, U) { return a + 1; }}},
      {0xDEADBEEF, 3}, {0x12345678, 0xFFFFFFFF});
}

}  // namespace
}  // namespace hone::test
