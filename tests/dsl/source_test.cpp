// What the generated source looks like.

#include <clocale>

#include "tests/dsl/harness.hpp"
#include "tests/support/skip.hpp"

namespace hone::test {
namespace {

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

void row_sum(Out<float> out, In<float> a) {
  const Index row = let("row", global_id());
  const Index cols = argument("cols", 4);
  Var<float> partial("partial", 0.F);
  for (const Index col : range(cols, Unroll{2}).named("col")) partial += a[row * cols + col] * 0.5F;
  out[row] = partial;
}

TEST_CASE("the source reads like hand-written code, with the user's names") {
  CHECK(source_of(row_sum) == R"(extern "C" __global__ void __launch_bounds__(64)
test_kernel(
    float* out,
    const float* __restrict__ a,
    int cols) {
  const int row = (int)blockIdx.x * 64 + (int)threadIdx.x;
  float partial = 0.0f;
  #pragma unroll 2
  for (int col = 0; col < cols; ++col) {
    partial += a[row * cols + col] * 0.5f;
  }
  out[row] = partial;
}
)");
}

TEST_CASE("constants fold, equal values are computed once, and dead code goes") {
  const std::string source = source_of([](Out<float> out, In<float> a) {
    const Index i = thread_id() * 1 + (Index(6) - 2 * Index(3));
    Var<float> unused("unused", exp(a[7]));
    for (const Index j : range(9)) unused += a[j];
    when(Index(1) > 2, [&] { out[0] = log(a[0]); });
    out[i] = sqrt(a[i]) * sqrt(a[i]);
  });
  CHECK(occurrences(source, "sqrtf(a[(int)threadIdx.x])") == 1);
  for (const char* gone : {"unused", "exp", "log", "for (", "if (", "+ 0", "* 1"})
    CHECK(occurrences(source, gone) == 0);
}

TEST_CASE("a load is not merged with one from before a write") {
  const std::string source = source_of([](Out<float> out, In<float>) {
    const Value<float> before = out[0];
    out[thread_id()] = 1.F;
    out[99] = before + out[0];
  });
  CHECK(occurrences(source, "out[0]") == 2);
}

TEST_CASE("the source of a 256-point butterfly grows with its operations, not its paths") {
  const std::string source = source_of([](Out<float> out, In<float> a) {
    Values<float> points;
    for (int i = 0; i < 256; ++i) points.push_back(a[i]);
    for (int half = 128; half > 0; half /= 2) {
      for (int i = 0; i < 256; ++i) {
        if ((i & half) != 0) continue;
        const Value<float> sum = points[i] + points[i + half];
        points[i + half] = points[i] - points[i + half];
        points[i] = sum;
      }
    }
    for (int i = 0; i < 256; ++i) out[i] = points[i];
  });
  CHECK(occurrences(source, " + ") == 8 * 128);
  CHECK(source.size() < 100'000);
}

TEST_CASE("a chain of 100,000 operations does not overflow the host's stack") {
  const std::string source = source_of([](Out<float> out, In<float> a) {
    Value<float> x = a[0];
    for (int i = 0; i < 100'000; ++i) x = x * 1.5F;
    out[0] = x;
  });
  CHECK(occurrences(source, "1.5f") == 100'000);
}

TEST_CASE("the order in which the host evaluates operands does not show") {
  const auto written = [](bool left_first) {
    return source_of([&](Out<float> out, In<float> a) {
      const auto left = [&] { return a[argument("m", 1)] * a[thread_id()]; };
      const auto right = [&] { return a[argument("n", 2)] + a[thread_id() + 1]; };
      const Value<float> first = left_first ? left() : right();
      const Value<float> second = left_first ? right() : left();
      const Value<float>&l = left_first ? first : second, &r = left_first ? second : first;
      out[0] = l * l + r * r;
    });
  };
  CHECK(written(true) == written(false));
}

TEST_CASE("indices are 32 bits wide only where that is proven to be enough") {
  const auto is_narrow = [](const std::function<void(Out<float>, In<float>)>& kernel,
                            std::int64_t count = 1024) {
    return source_of(kernel, "opencl-1.2", count).find("(long)get_") == std::string::npos;
  };
  const auto copy = [](Out<float> out, In<float> a) { out[global_id()] = a[global_id()]; };
  CHECK(is_narrow(copy, 2'000'000'000));
  CHECK_FALSE(is_narrow(copy, 2'200'000'000));
  const auto square = [](Out<float> out, In<float>) {
    out[global_id()] = cast<float>(global_id() * global_id());
  };
  CHECK(is_narrow(square, 40'000));
  CHECK_FALSE(is_narrow(square, 50'000));
  CHECK(is_narrow(
      [](Out<float> out, In<float> a) { out[global_id()] = a[Index(cast<int>(a[0])) * 16]; }));
  CHECK_FALSE(is_narrow(
      [](Out<float> out, In<float> a) { out[global_id()] = a[Index(cast<int>(a[0])) * 16 / 3]; }));
  CHECK_FALSE(is_narrow([](Out<float> out, In<float>) {
    Var<index_t> grows("grows", thread_id());
    for ([[maybe_unused]] const Index i : range(40)) grows *= 2;
    out[0] = cast<float>(grows);
  }));
}

TEST_CASE("an index from data is computed as unsigned unless an access proves that it fits") {
  const auto wraps = [](const std::function<void(Out<float>, In<float>, Index)>& kernel) {
    const std::string source = source_of(
        [&](Out<float> out, In<float> a) { kernel(out, a, Index(cast<int>(a[global_id()]))); });
    REQUIRE(source.find("long long") == std::string::npos);
    return source.find("(unsigned)") != std::string::npos;
  };
  CHECK_FALSE(wraps([](auto out, auto a, Index x) { out[0] = a[x * 16 + thread_id()]; }));
  CHECK_FALSE(wraps([](auto out, auto a, Index x) { out[0] = a[-(5 - x * 16)]; }));
  CHECK_FALSE(wraps([](auto out, auto a, Index x) { out[0] = a.load_if(x < 9, x * 16 + 1); }));
  CHECK_FALSE(wraps([](auto out, auto a, Index x) { out[x * 16] = a[x * 16 + 1]; }));

  // The access says nothing of a large term that a mask, a factor of zero or another term hides.
  CHECK(wraps([](auto out, auto a, Index x) { out[0] = a[(x * 16) & 255]; }));
  CHECK(wraps([](auto out, auto a, Index x) { out[0] = a[x * 16 * thread_id()]; }));
  CHECK(wraps([](auto out, auto a, Index x) { out[0] = a[x * 16 - x * 15]; }));

  // Nor of a term that is computed where the access is left out.
  CHECK(wraps([](auto out, auto a, Index x) { out[0] = a.load_if(x < 9, let("at", x * 16)); }));
  CHECK(wraps([](auto out, auto, Index x) {
    const Index at = x * 16;
    when(x < 9, [&] { out[at] = 1; });
  }));
  CHECK(wraps([](auto out, auto, Index x) {
    const Index at = x * 16;
    when(x >= 9, [&] { exit_thread(); });
    out[at] = 1;
  }));
}

TEST_CASE(
    "a plan records its alignment and baking, and its fingerprint leaves out the user's lines") {
  const auto vectors = [](Out<float> out, In<float> a) { out[0] = a.load(0, 4)[1]; };
  const auto same_elsewhere = [](Out<float> out, In<float> a) { out[0] = a.load(0, 4)[1]; };
  CHECK(trace(vectors).slots[1].alignment == 16);
  CHECK_FALSE(trace(vectors).general());
  CHECK(trace(row_sum).general());
  CHECK_FALSE(
      trace([](Out<float> out, In<float>) { out[argument("n", 3, Bake{true})] = 0.F; }).general());
  CHECK(trace(vectors).fingerprint() == trace(same_elsewhere).fingerprint());
  CHECK(trace(vectors).fingerprint() != trace(vectors, "h100", 2048).fingerprint());
}

TEST_CASE("a plan above a device's limit names the limit and both numbers") {
  const auto plan = trace(
      [](Out<float> out, In<float>) { out[0] = Shared<float>("tile", 10'000)[0]; }, "opencl-1.2");
  check_holds(message_of<DeviceError>([&] { plan.check_limits(device_profile("opencl-1.2")); }),
              "shared bytes=40000 is above the limit of 32768 on plain OpenCL 1.2");
}

TEST_CASE("source and settings are the same under a decimal comma" *
          doctest::test_suite("locale")) {
  const std::string plain = source_of(row_sum);
  if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr)
    skip("the locale de_DE.UTF-8 is not installed");
  std::locale::global(std::locale("de_DE.UTF-8"));
  CHECK(source_of(row_sum) == plain);
  CHECK(to_string(Settings{{"x", 1234.5}}) == "x=1234.5");
  CHECK(parse_setting("x", "0.25", 0.0) == Setting(0.25));
  std::locale::global(std::locale::classic());
}

}  // namespace
}  // namespace hone::test
