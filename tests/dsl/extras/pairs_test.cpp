// Pairs of f16 and bf16, against exact results that the host rounds once.

#include <cmath>

#include "runtime/compile/nvrtc.hpp"
#include "tests/dsl/extras/data.hpp"

namespace hone::test {
namespace {

/// The bits of T's significand, and the exponent of its least number.
template <class T>
constexpr int precision = std::is_same_v<T, f16> ? 11 : 8;
template <class T>
constexpr int least_exponent = std::is_same_v<T, f16> ? -24 : -133;

template <class T>
float rounded_once(long double exact) {
  if (exact == 0 || !std::isfinite(exact)) return float(exact);
  const int last_place = std::max(std::ilogb(exact) + 1 - precision<T>, least_exponent<T>);
  // The conversions are exact, or overflow.
  return float(T(float(std::ldexp(std::rint(std::ldexp(exact, -last_place)), last_place))));
}

/// Numbers near enough to each other that a long double holds `a * b + c` exactly.
template <class T>
std::vector<T> short_reals(int count, std::uint64_t seed) {
  std::vector<T> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i) {
    const std::uint64_t bits = random_bits(seed, i);
    values.emplace_back(std::ldexp(float(int(bits % 4095) - 2047), int(bits / 4095 % 20) - 22));
  }
  return values;
}

static_assert(!std::constructible_from<Pair<f16>, int>);

template <class T>
void all_operations(const In<T>& a, const In<T>& b, const In<T>& c, const Memory<T>& out) {
  const Index t = thread_id();
  const Pair<T> x = load_pairs(a, 2 * t)[0], y = load_pairs(b, 2 * t)[0];
  const Pair<T> z = load_pairs(c, 2 * t)[0];
  store_pairs<T>(out, 16 * t,
                 {x + y, x - y, x * y, fma(x, y, z), min(x, y), max(x, y),
                  Pair<T>(x.high(), x.low()), Pair<T>(x.low() * y.low(), x.high() * y.high())});
}

TEST_CASE_TEMPLATE("arithmetic on pairs rounds each number once", T, f16, bf16) {
  constexpr int count = 512;
  auto a = short_reals<T>(count, 1), b = short_reals<T>(count, 2), c = short_reals<T>(count, 3);
  // Products that lie on a tie, which an addend below a float's last place decides.
  for (int i = 0; i < 4; ++i) {
    a[i] = T(1024 + std::ldexp(1024.F, 1 - precision<T>) * (i < 2 ? 1 : 3));
    b[i] = T(1.5F);
    c[i] = T(i % 2 == 0 ? 0x1p-20F : -0x1p-20F);
  }
  a[4] = b[5] = T(NAN);
  a[6] = T(INFINITY);
  a[7] = b[7] = T(1000.F);
  Harness harness;
  const In<T> on_a = harness.input(a), on_b = harness.input(b), on_c = harness.input(c);
  const InOut<T> out = harness.output<T>(8 * count);
  if (!harness.run(Grid{1}, Block{count / 2}, [&] { all_operations(on_a, on_b, on_c, out); }))
    return;
  const auto results = harness.read(out);
  for (int i = 0; i < count; ++i) {
    const long double x = float(a[i]), y = float(b[i]), z = float(c[i]), other = float(a[i ^ 1]);
    const std::array exact{x + y,           x - y,           x * y, x * y + z,
                           std::fmin(x, y), std::fmax(x, y), other, x * y};
    for (int op = 0; op < 8; ++op) {
      const auto actual = float(results[i / 2 * 16 + 2 * op + i % 2]);
      INFO("operation ", op, " of element ", i, " gave ", actual);
      CHECK((std::isnan(exact[op]) ? std::isnan(actual) : actual == rounded_once<T>(exact[op])));
    }
  }
}

TEST_CASE("pairs pass through shared memory and a loop, and a guarded load gives zeros") {
  std::vector<f16> values;
  for (const float value : whole_numbers<float>(24, 50)) values.emplace_back(value);
  Harness harness;
  const In<f16> in = harness.input(values);
  const InOut<float> out = harness.output<float>(8);
  if (!harness.run(Grid{1}, Block{4}, [&] {
        const Index t = thread_id();
        const Shared<f16> staged("staged", 32);
        store_pairs(staged, 8 * t, load_pairs_if(t < 3, in, 8 * t, 4));
        barrier();
        Var<std::uint32_t> sum("sum", Pair<f16>(0.F, 0.F).bits());
        for (const Index row : range(4))
          sum = (Pair<f16>(sum) + load_pairs(staged, 8 * row + 2 * t)[0]).bits();
        out.store(2 * t, {Pair<f16>(sum).low(), Pair<f16>(sum).high()});
      })) {
    return;
  }
  std::vector<float> expected(8);
  for (int i = 0; i < 24; ++i) expected[i % 8] += float(values[i]);
  CHECK(harness.read(out) == expected);
}

template <class T>
void check_pair_instructions(const std::string& type, int first_with_sum) {
  for (const int architecture : {75, 80, 90}) {
    DeviceInfo described = device_profile("h100");
    described.architecture = architecture;
    Plan plan(described, {});
    const In<T> in = plan.table("in", std::vector<T>(64));
    const InOut<T> out = plan.counters<T>("out", 512);
    plan.launch("pairs", Grid{1}, Block{32}, [&] { all_operations(in, in, in, out); });
    const auto source = std::move(plan).data().kernels.at(0).source;
    INFO(source.text);
    const auto has = [&](const char* text) {
      return source.text.find(text + type) != std::string::npos;
    };
    CHECK(has("add.rn.") == (architecture >= first_with_sum));
    CHECK(has("fma.rn.") == (architecture >= std::min(first_with_sum, 80)));
    CHECK(has("max.") == (architecture >= 80));
    CHECK(detail::compile_cuda(source, architecture).starts_with("\177ELF"));
  }
}

TEST_CASE("pairs use the instructions that an architecture has" * doctest::test_suite("nvrtc")) {
  require_nvrtc();
  check_pair_instructions<f16>("f16x2", 53);
  check_pair_instructions<bf16>("bf16x2", 90);
}

}  // namespace
}  // namespace hone::test
