// Each check runs on a few elements everywhere, and on more than 2^31 where a GPU has the room. The
// inputs follow from their positions, and the outputs are compared at their far ends.

#include <cmath>

#include "hone/attention.hpp"
#include "hone/primitives.hpp"
#include "hone/rows.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/skip.hpp"

namespace hone::test {
namespace {

/// No power of two is a multiple of it, so an index that wraps finds another value.
constexpr int period = 7;

template <class T>
Buffer<T> cycling(std::int64_t count) {
  static const auto fill = tiles::kernel("cycle", {{"x", "n"}}, [](tiles::Output<T> x) {
    tiles::for_each_tile(x, {1024}, [&](tiles::Span i) { x(i) = cast<T>(cast<int>(i % period)); });
  });
  Buffer<T> buffer(device(), count);
  fill(stream(), {buffer, {count}});
  return buffer;
}

template <class T>
std::vector<double> part_of(const Buffer<T>& buffer, std::int64_t first, std::int64_t count) {
  static const Launcher widen(map("widen", [](Value<T> x) { return cast<double>(x); }));
  Buffer<double> part(device(), count);
  widen(stream(), {count}, part, {buffer, first});
  return part.download(stream());
}

/// How many of the first n positions hold that value.
std::int64_t occurrences(std::int64_t n, int value) { return (n + period - 1 - value) / period; }

void check_patterns(std::int64_t n) {
  const Buffer<std::uint8_t> x = cycling<std::uint8_t>(n);
  Buffer<std::int64_t> counts(device(), period);
  histogram<std::uint8_t>(stream(), n, period, counts, x);
  std::int64_t sum = 0;
  for (int value = 0; value < period; ++value) {
    CHECK(counts.download(stream())[value] == occurrences(n, value));
    sum += value * occurrences(n, value);
  }
  Launcher{patterns::histogram("all", [](Value<std::uint8_t> own) {
    return cast<int>(own) / period;
  })}(stream(), {n, 1}, counts, x);
  CHECK(counts.download(stream())[0] == n);
  {
    Buffer<std::uint32_t> sums(device(), n);
    Launcher{patterns::scan("sums", [](Value<std::uint8_t> own) {
      return cast<std::uint32_t>(own);
    })}(stream(), {n}, sums, x);
    CHECK(part_of(sums, n - 1, 1)[0] == double(std::uint32_t(sum)));
  }
  Buffer<std::uint8_t> out(device(), n);
  Launcher{patterns::select("positive", [](Value<std::uint8_t> own) {
    return cast<int>(own) > 0;
  })}(stream(), {n}, out, counts, x);
  const std::int64_t kept = n - occurrences(n, 0), last_round = (kept / 6 - 1) * 6;
  CHECK(counts.download(stream())[0] == kept);
  CHECK(part_of(out, last_round, 6) == std::vector<double>{1, 2, 3, 4, 5, 6});

  constexpr std::int64_t cols = 1001;
  const std::int64_t rows = n / cols;
  patterns::transpose("flip", [](Value<std::uint8_t> own) { return own; })(
      stream(), {out, {cols - 1, rows}}, {x, {rows, cols - 1}});
  const std::vector<double> last = part_of(out, rows * (cols - 1) - 3, 3);
  for (int i = 0; i < 3; ++i) CHECK(last[i] == double(((rows - 2 + i) * (cols - 1) - 1) % period));
}

void check_rows(std::int64_t rows, std::int64_t cols) {
  const Buffer<bf16> x = cycling<bf16>(rows * cols), weight = cycling<bf16>(cols);
  const std::int64_t first = (rows - 1) * cols, end = rows * cols;
  double total = 0, squares = 0;
  for (int value = 0; value < period; ++value) {
    const auto count = double(occurrences(end, value) - occurrences(first, value));
    total += count * std::exp(value), squares += count * value * value;
  }
  Buffer<bf16> y(device(), end);
  const auto check_last = [&](const std::function<double(double, std::int64_t)>& expected) {
    const std::vector<double> last = part_of(y, end - period, period);
    for (int i = 0; i < period; ++i) {
      const double wanted = expected(double((end - period + i) % period), cols - period + i);
      CHECK(std::abs(last[i] - wanted) <= 0.01 * wanted);
    }
  };
  softmax<bf16>(stream(), {y, {rows, cols}}, {x, {rows, cols}});
  check_last([&](double own, std::int64_t) { return std::exp(own) / total; });
  rms_norm<bf16>(stream(), {y, {rows, cols}}, {x, {rows, cols}}, {weight, {cols}});
  check_last([&](double own, std::int64_t j) {
    return own / std::sqrt(squares / double(cols)) * double(j % period);
  });
  Buffer<float> loss(device(), rows);
  cross_entropy<bf16>(stream(), {loss, {rows}}, {x, {rows, cols}},
                      {Buffer<std::int64_t>(stream(), std::vector(rows, cols - 1)), {rows}});
  CHECK(part_of(loss, rows - 1, 1)[0] ==
        doctest::Approx(std::log(total) - double((end - 1) % period)).epsilon(1e-4));
}

/// One buffer serves as the queries, the keys and the values.
void check_attention(std::int64_t batch) {
  constexpr std::int64_t tokens = 128, dim = 64;
  constexpr float scale = 0.004F;
  const std::int64_t first = (batch - 1) * tokens * dim;
  const Buffer<f16> x = cycling<f16>(batch * tokens * dim);
  Buffer<f16> out(device(), batch * tokens * dim);
  const tiles::Tensor<const f16> all{x, {batch, 1, tokens, dim}};
  attention(stream(), {out, all.shape}, all, all, all, {.scale = scale});
  const auto at = [&](std::int64_t token, std::int64_t d) {
    return double((first + token * dim + d) % period);
  };
  std::vector<double> sums(dim);
  double total = 0;
  for (std::int64_t j = 0; j < tokens; ++j) {
    double score = 0;
    for (std::int64_t d = 0; d < dim; ++d) score += scale * at(tokens - 1, d) * at(j, d);
    total += std::exp(score);
    for (std::int64_t d = 0; d < dim; ++d) sums[d] += std::exp(score) * at(j, d);
  }
  const std::vector<double> last = part_of(out, first + (tokens - 1) * dim, dim);
  for (std::int64_t d = 0; d < dim; ++d)
    CHECK(last[d] == doctest::Approx(sums[d] / total).epsilon(2e-3));
}

TEST_CASE("the plain calls are right at the far ends of small tensors" *
          doctest::test_suite("patterns")) {
  check_patterns(50'003);
  check_rows(5, 1000);
  check_attention(2);
}

TEST_CASE("the plain calls are right at the far ends of more than 2^31 elements" *
          doctest::test_suite("huge_tensors")) {
  const DeviceInfo& info = device().info();
  if (info.kind != DeviceKind::gpu || info.max_allocation_bytes < 18'000'000'000)
    skip_unless_gpu_is_required(info.name + " is no GPU that can allocate 18 GB at once");
  constexpr std::int64_t many = (std::int64_t{1} << 31U) + 100'003;
  check_patterns(2 * many);
  check_rows(many / 1000, 1000);
  check_rows(1, many);
  check_attention(many / 8192);
}

}  // namespace
}  // namespace hone::test
