#include "hone/patterns.hpp"

#include <algorithm>
#include <numeric>

#include "hone/dsl/check.hpp"
#include "hone/primitives.hpp"
#include "hone/tuner/search_space.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

TEST_SUITE_BEGIN("patterns");

/// A random config, and a length that is empty, tiny, or at or just past a few of its tiles.
struct Draw {
  Draw(const Workload& workload, Settings problem, std::uint64_t seed) : random(seed) {
    problem.set("n", std::int64_t{1});
    const DynamicSpace space = workload.space(problem, device().info());
    const auto number = [&](const char* name) { return std::get<std::int64_t>(config.at(name)); };
    // A processor's compiler takes long over many elements a thread.
    do {
      config = space.config(SearchSpace(space).sample(random));
    } while (device().info().kind == DeviceKind::cpu && number("vector") * number("unroll") > 8);
    const std::int64_t tile = number("block") * number("vector") * number("unroll");
    n = std::array<std::int64_t, 6>{37 * tile + 1, 1, std::int64_t(random.below(300'000)),
                                    tile,          0, 2 * tile - 1}
            .at(seed % 6);
  }

  template <class T>
  std::vector<T> integers(std::int64_t least, std::uint64_t count) {
    std::vector<T> values(n);
    for (T& value : values) value = T(least + std::int64_t(random.below(count)));
    return values;
  }
  [[nodiscard]] std::string text() const {
    return "n=" + std::to_string(n) + " with " + to_string(config);
  }

  Random random;
  Settings config;
  std::int64_t n = 0;
};

std::uint64_t draws() { return device().info().kind == DeviceKind::gpu ? 18 : 6; }

/// A word holds the map x -> a x + b on 32 bits. Composing them is associative, but not
/// commutative.
template <class Word>
Word compose(Word first, Word second) {
  const Word a = first >> 32U, b = first & 0xFFFFFFFFU, c = second >> 32U, d = second & 0xFFFFFFFFU;
  return (a * c) << 32U | ((b * c + d) & 0xFFFFFFFFU);
}

TEST_CASE("a scan combines in order, with or without each element itself") {
  using Word = std::uint64_t;
  constexpr Word unchanged = Word{1} << 32U;
  const auto maps = patterns::scan(
      "maps", [](Value<Word> x) { return x | unchanged; }, unchanged,
      [](Value<Word> a, Value<Word> b) { return compose(a, b); });
  for (std::uint64_t seed = 0; seed < draws(); ++seed) {
    const bool is_exclusive = seed % 4 >= 2;
    Draw draw(maps, {}, seed);
    INFO(draw.text());
    const std::vector<Word> x = draw.integers<Word>(0, INT64_MAX);
    std::vector<Word> expected(x.size());
    const auto odd = [](Word own) { return own | unchanged; };
    is_exclusive
        ? std::transform_exclusive_scan(x.begin(), x.end(), expected.begin(), unchanged,
                                        compose<Word>, odd)
        : std::transform_inclusive_scan(x.begin(), x.end(), expected.begin(), compose<Word>, odd);
    const Launcher launch(is_exclusive ? maps.exclusive() : maps, {.pinned = draw.config});
    Buffer<Word> in(stream(), x), out(device(), draw.n);
    launch(stream(), {draw.n}, out, in);
    CHECK((out.download(stream()) == expected));
    launch(stream(), {draw.n}, in, in);
    CHECK((in.download(stream()) == expected));
  }
}

TEST_CASE("a select keeps its order, and leaves the rest of its output alone") {
  // It would divide by zero on an element that was made up.
  const auto divisors = patterns::select(
      "divisors", [](Value<std::int16_t> x, Scalar<int> of) { return of % cast<int>(x) == 0; });
  for (std::uint64_t seed = 0; seed < draws(); ++seed) {
    Draw draw(divisors, {}, seed);
    INFO(draw.text());
    const auto x = draw.integers<std::int16_t>(2, 9);
    const Launcher launch(divisors, {.pinned = draw.config});
    for (const int of : {12, 1, 0}) {
      std::vector<std::int16_t> expected(x.size(), -1);
      Buffer<std::int16_t> out(stream(), expected);
      Buffer<std::int64_t> count(device(), 1);
      launch(stream(), {draw.n}, out, count, Buffer<std::int16_t>(stream(), x), of);
      const auto end =
          std::ranges::copy_if(x, expected.begin(), [&](int own) { return of % own == 0; }).out;
      CHECK(count.download(stream())[0] == end - expected.begin());
      CHECK((out.download(stream()) == expected));
    }
  }
}

TEST_CASE("a histogram leaves out what has no bin, however many bins there are") {
  const auto halves = patterns::histogram("halves", [](Value<std::int64_t> x) { return x >> 1; });
  for (std::uint64_t seed = 0; seed < draws(); ++seed) {
    const std::int64_t bins = std::array{700'000, 1, 256, 5000, 3}.at(seed % 5);
    Draw draw(halves, {{"bins", bins}}, seed);
    INFO(draw.text(), " and ", bins, " bins");
    auto x = draw.integers<std::int64_t>(-3, 2 * bins + 6);
    if (!x.empty()) x.back() = std::int64_t{1} << 33U;
    std::vector<std::int64_t> expected(bins);
    for (const std::int64_t own : x) {
      if (own >= 0 && own / 2 < bins) ++expected[own / 2];
    }
    const Launcher launch(halves, {.pinned = draw.config});
    Buffer<std::int64_t> counts(device(), bins);
    for (int run = 0; run < 2; ++run) {
      launch(stream(), {draw.n, bins}, counts, Buffer<std::int64_t>(stream(), x));
      CHECK((counts.download(stream()) == expected));
    }
  }
}

TEST_CASE("the plain calls are right on pointers that are not aligned") {
  const Buffer<float> x(stream(), std::vector<float>{9, 1, 2, 3, 4, 5, 6});
  Buffer<float> out(device(), 6);
  Buffer<std::int64_t> counts(device(), 3);
  scan<float>(stream(), 6, out, {x, 1});
  CHECK(out.download(stream()) == std::vector<float>{1, 3, 6, 10, 15, 21});
  select_between<float>(stream(), 6, out, counts, {x, 1}, 3, 5);
  CHECK(out.download(stream()) == std::vector<float>{3, 4, 5, 10, 15, 21});
  CHECK(counts.download(stream())[0] == 3);
  transpose<float>(stream(), {out, {3, 2}}, {{x, 1}, {2, 3}});
  CHECK(out.download(stream()) == std::vector<float>{1, 4, 2, 5, 3, 6});
  const Buffer<std::uint8_t> bytes(stream(), std::vector<std::uint8_t>{0, 2, 2, 200, 1, 2});
  histogram<std::uint8_t>(stream(), 5, 3, counts, {bytes, 1});
  CHECK(counts.download(stream()) == std::vector<std::int64_t>{0, 1, 3});
}

TEST_CASE("a transpose applies its function") {
  const auto halve =
      patterns::transpose("halve", [](Value<int> x) { return cast<float>(x) / 2.F; });
  Buffer<float> y(device(), 6);
  halve(stream(), {y, {2, 3}}, {Buffer<int>(stream(), std::vector{1, 2, 3, 4, 5, 6}), {3, 2}});
  CHECK(y.download(stream()) == std::vector<float>{0.5, 1.5, 2.5, 1, 2, 3});
}

auto split_off() {
  return map("split", [](Value<int> x, Scalar<int> base) {
    return std::tuple(x / base, cast<float>(x % base));
  });
}

TEST_CASE("a map has several outputs, of which one may be its input") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Draw draw(split_off(), {}, seed);
    INFO(draw.text());
    const auto x = draw.integers<int>(0, 1000);
    Buffer<int> tens(stream(), x);
    Buffer<float> ones(device(), draw.n);
    Launcher(split_off(), {.pinned = draw.config})(stream(), {draw.n}, tens, ones, tens, 10);
    std::vector<int> joined(x.size());
    std::ranges::transform(tens.download(stream()), ones.download(stream()), joined.begin(),
                           [](int a, float b) { return 10 * a + int(b); });
    CHECK((joined == x));
  }
}

TEST_CASE("a map fuses into each pattern that can follow it") {
  const Buffer<int> x(stream(), std::vector{31, 47, 12, 25}),
      more(stream(), std::vector{1, 2, 3, 4});
  const auto digits = map("digits", [](Value<int> tens, Value<float> ones, Value<int> own) {
    return tens + cast<int>(ones) + own;
  });
  const auto same = [](Value<int> own) { return own; };
  Buffer<int> out(stream(), std::vector{0, 0, 0, 0});
  Buffer<std::int64_t> counts(device(), 8);

  const auto sums = patterns::fuse(split_off(), digits);
  Launcher{sums}(stream(), {4}, out, x, 10, more);
  CHECK(out.download(stream()) == std::vector{5, 13, 6, 11});

  const auto largest = patterns::fuse(
      split_off(), digits,
      reduce("largest", same, 0, [](Value<int> a, Value<int> b) { return max(a, b); }));
  CHECK(largest.name == "split_digits_largest");
  CHECK(largest.traced_once());
  Launcher{largest}(stream(), {4}, out, x, 10, more);
  CHECK(out.download(stream())[0] == 13);

  Launcher{patterns::fuse(sums, patterns::scan("before", same).exclusive())}(stream(), {4}, out, x,
                                                                             10, more);
  CHECK(out.download(stream()) == std::vector{0, 5, 18, 24});

  const auto above =
      patterns::select("above", [](Value<int> own, Scalar<int> least) { return own > least; });
  Launcher{patterns::fuse(sums, above)}(stream(), {4}, out, counts, x, 10, more, 6);
  CHECK(out.download(stream()) == std::vector{13, 11, 18, 24});

  Launcher{patterns::fuse(sums, patterns::histogram("count", same))}(stream(), {4, 8}, counts, x,
                                                                     10, more);
  CHECK(counts.download(stream()) == std::vector<std::int64_t>{0, 0, 0, 0, 0, 1, 1, 0});
}

/// out = (x + 1) * x through scratch memory, or with `in_out` through `out` itself.
template <bool in_out>
struct TwoMaps {
  using Problem = Length;
  using Config = MapConfig;
  static constexpr auto name = "two_maps";

  static Arguments arguments(const Length& p) { return {{"out", p.n}, {"x", p.n}}; }
  static void space(Space<Config>& space, const Length& p, const DeviceInfo& device) {
    Map<float, Value<float>>::space(space, p, device);
  }
  static void plan(Plan& plan, const Length& p, const Config& c, InOut<float> out, In<float> x) {
    const InOut<float> between = in_out ? out : plan.scratch<float>("between", p.n);
    map("next", [](Value<float> own) noexcept { return own + 1.F; }).plan(plan, p, c, between, x);
    map("times", [](Value<float> a, Value<float> b) {
      return a * b;
    }).plan(plan, p, c, out, between, x);
  }
};

TEST_CASE_TEMPLATE("two maps follow each other in one plan, which then is not in place", W,
                   TwoMaps<false>, TwoMaps<true>) {
  Buffer<float> x(stream(), std::vector<float>{1, 2, 3}), out(device(), 3);
  const Launcher<W> launch;
  launch(stream(), {3}, out, x);
  CHECK(out.download(stream()) == std::vector<float>{2, 6, 12});
  check_holds(message_of<UsageError>([&] { launch(stream(), {3}, x, x); }), "overlap");
  CHECK(check(W{}, {{"n", 3000}}, {.sample = 2}).ok());
}

struct RepeatedMap : TwoMaps<false> {
  static void plan(Plan& plan, const Length& p, const Config& c, InOut<float> out, In<float> x) {
    plan.stage("once", [&] {
      map("next", [](Value<float> own) { return own + 1.F; }).plan(plan, p, c, out, x);
    });
    plan.include("once", 2);
  }
};

TEST_CASE("a map that runs twice is not in place") {
  Buffer<float> x(stream(), std::vector<float>{1, 2, 3});
  check_holds(message_of<UsageError>([&] { Launcher<RepeatedMap>{}(stream(), {3}, x, x); }),
              "overlap");
}

TEST_CASE("a device on which blocks may not wait gets a scan in two launches") {
  const Workload scan = PrefixSums<float>{};
  const auto launches = [&](const char* profile) {
    const std::string source =
        scan.source(scan.problem({}, device_profile(profile)), {}, device_profile(profile));
    return source.find("scan_totals") != std::string::npos ? 2 : 1;
  };
  CHECK(launches("h100") == 1);
  CHECK(launches("opencl-1.2") == 2);
  CHECK(launches("opencl-3.0") == 2);
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
