// The observer `error`, on a device.

#include <algorithm>

#include "tests/tuner/toys.hpp"

namespace hone::test {
namespace {

TEST_SUITE_BEGIN("device");

/// out = 2 in, but too large by a share of 2^-bits.
struct Rounded {
  static constexpr auto name = "rounded";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, bits));
  };

  static Arguments arguments(const Length& p) { return {{"out", p.n}, {"in", p.n}}; }
  static void space(Space<Config>& s, const Length&, const DeviceInfo&) {
    s.choose(&Config::bits, {12, 10, 8, 4}, Default{12});
  }
  static void inputs(const Length&, std::span<float>, std::span<float> in) {
    std::ranges::fill(in, 4.F);
  }
  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in) {
    plan.launch("rounded", Threads{p.n}, Block{32},
                [&] { out[global_id()] = in[global_id()] * (2 + std::ldexp(2.F, -c.bits)); });
  }
  static void reference(const Length&, std::span<float> out, std::span<const float> in) {
    std::ranges::transform(in, out.begin(), [](float value) { return 2 * value; });
  }
};

TEST_CASE("precision is traded on a front, within the tolerance") {
  Bench bench;
  bench.options.tolerance = Tolerance{0, 0.01};
  bench.options.metrics = {{"work", [](const TuneOptions::Trial& trial) {
                              return double(std::get<std::int64_t>(trial.config.at("bits")));
                            }}};
  bench.options.pareto = {{"work"}, {"relative_error"}};
  const TuneResult result = bench.tune(Rounded{});
  CHECK(result.failed.wrong == 1);
  REQUIRE(result.front.size() == 3);
  CHECK(result.front[0].metrics.at("relative_error") == Setting(0x1p-8));
  CHECK(result.front[2].metrics.at("max_abs_error") == Setting(8 * 0x1p-12));

  const Launcher<Rounded> launcher({},
                                   {.configs = bench.options.configs,
                                    .strict = true,
                                    .objective = "work",
                                    .limits = {{.metric = "relative_error", .at_most = 0.001}}});
  const Buffer<float> in(stream(), std::vector(256, 4.F));
  Buffer<float> out(device(), 256);
  launcher(stream(), {256}, out, in);
  CHECK(out.download(stream())[0] == 8 + 8 * 0x1p-10F);
}

TEST_CASE("without a reference there is no error to observe") {
  Bench bench;
  bench.options.verify = false;
  bench.options.observe = {"error"};
  CHECK(bench.tune(Rounded{}).best.metrics.size() == 1);
  check_holds(bench.warnings, "the observer error is left out: without verification");
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
