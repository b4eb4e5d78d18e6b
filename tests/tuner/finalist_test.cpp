// What a finalist faces that a trial does not.

#include <unistd.h>

#include <cstdlib>

#include "tests/tuner/scripted_tuning.hpp"

namespace hone::test {
namespace {

/// Makes a right config the slower one.
void waste_time(const Out<float>& out, const In<float>& in, const Index& i) {
  Var<float> sum("sum", 0.F);
  for (const Index k : range(argument("waste", std::int64_t{3000})))
    sum = sum * 0.5F + in[i] * cast<float>(k);
  when(sum == 1e30F, [&] { out[i] = sum; });
}

enum class Way { careful, hasty };

struct TwoWays {
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (Way, way));
  };

  Way fallback = Way::careful;

  static Arguments arguments(const Length& p) { return {{"out", p.n}, {"in", p.n}}; }
  void space(Space<Config>& s, const Length&, const DeviceInfo&) const {
    s.choose(&Config::way, {Way::careful, Way::hasty}, Default{fallback});
  }
};

std::string winner(const TuneResult& result) { return to_string(result.best.config.at("way")); }

/// The first of a softmax of (x, 0). The hasty way does not subtract the maximum.
struct Softmax : TwoWays {
  static constexpr auto name = "pair_softmax";

  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in) {
    plan.launch("softmax", Threads{p.n}, Block{32}, [&] {
      const Index i = global_id();
      if (c.way == Way::careful) waste_time(out, in, i);
      const Value<float> most = c.way == Way::careful ? max(in[i], 0.F) : Value<float>(0.F);
      out[i] = exp(in[i] - most) / (exp(in[i] - most) + exp(-most));
    });
  }
};

enum class HostCode { sound, overflows, throws, aborts, waits };

struct CheckedSoftmax : Softmax {
  HostCode host = HostCode::sound;
  int reference_version = 1;

  Tolerance reference(const Length&, std::span<float> out, std::span<const float> in) const {
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (in[i] > 1 && host == HostCode::throws) throw std::out_of_range("no such bin");
      if (in[i] > 1 && host == HostCode::aborts) std::abort();
      if (in[i] > 1 && host == HostCode::waits) pause();
      out[i] = host == HostCode::overflows ? std::exp(in[i]) / (std::exp(in[i]) + 1)
                                           : float(1 / (1 + std::exp(-double(in[i]))));
    }
    return {1e-5, 0};
  }
};

struct SoftmaxOfOwnInputs : Softmax {
  static void inputs(const Length&, std::span<float>, std::span<float> in) {
    for (float& x : in) x /= 2;
  }
};

TEST_CASE("a softmax that does not subtract its maximum loses on inputs with a wide range") {
  Bench bench;
  TuneResult result;
  SUBCASE("against the default") { result = bench.tune(Softmax{}); }
  SUBCASE("against a host reference") { result = bench.tune(CheckedSoftmax{}); }
  CHECK(winner(result) == "careful");
  CHECK(result.failed.wrong == 1);
  CHECK(result.verified_on == std::vector<std::string>{"generated", "wide"});
  check_holds(bench.warnings, "way=hasty failed in the final (wrong): on inputs with a wide range");
}

TEST_CASE("wide inputs that prove nothing keep no workload from being tuned") {
  Bench bench;
  const auto with = [](HostCode host, Way fallback = Way::careful) {
    return CheckedSoftmax{{{fallback}}, host};
  };
  TuneResult result;
  std::string warning;
  SUBCASE("the workload makes its own inputs") { result = bench.tune(SoftmaxOfOwnInputs{}); }
  SUBCASE("the host reference overflows") { result = bench.tune(with(HostCode::overflows)); }
  SUBCASE("the default overflows, and is the reference") {
    result = bench.tune(Softmax{{Way::hasty}});
    warning = "the reference gives NaNs or infinities there";
  }
  SUBCASE("the default fails too") {
    result = bench.tune(with(HostCode::sound, Way::hasty));
    warning = "the default config way=hasty fails there (wrong)";
  }
  SUBCASE("the host reference throws") {
    result = bench.tune(with(HostCode::throws));
    warning = "host code fails there: it threw: no such bin";
  }
  SUBCASE("the host reference crashes") {
    result = bench.tune(with(HostCode::aborts));
    warning = "host code fails there: it crashed";
  }
  SUBCASE("the host reference waits for a thread that is not there") {
    result = bench.tune(with(HostCode::waits));
    warning = "host code fails there: it waits for something";
  }
  CHECK(winner(result) == "hasty");
  CHECK(result.failed.total() == 0);
  CHECK(result.verified_on == std::vector<std::string>{"generated"});
  CHECK(bench.warnings.empty() == warning.empty());
  check_holds(bench.warnings, warning);
}

/// The sine of a sum of squares, which the hasty way adds backwards.
struct SineOfSum : TwoWays {
  static constexpr auto name = "sine_of_sum";
  bool clamps = false;

  void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in) const {
    plan.launch("sum", Threads{p.n}, Block{32}, [&] {
      const Index i = global_id(), n = argument("n", p.n);
      const bool is_hasty = c.way == Way::hasty;
      if (!is_hasty) waste_time(out, in, i);
      if (clamps) return void(out[i] = is_hasty ? min(in[i], 1.F) : Value<float>(in[i]));
      Var<float> sum("sum", 0.F);
      for (const Index k : range(n)) {
        const Value<float> x = in[(i + (is_hasty ? n - 1 - k : k)) % n];
        sum += x * x;
      }
      out[i] = sin(sum) + 2.F;
    });
  }
};

TEST_CASE("a finite difference on wide inputs counts unless rounding can explain it") {
  Bench bench;
  SUBCASE("it can") {
    CHECK(bench.tune(SineOfSum{}).failed.total() == 0);
    CHECK(bench.warnings == "");
  }
  SUBCASE("it cannot") { CHECK(winner(bench.tune(SineOfSum{{}, true})) == "careful"); }
}

TEST_CASE("a new version of a host reference makes an entry stale") {
  Bench bench;
  bench.tune(CheckedSoftmax{});
  bench.options.skip_if_tuned = true;
  CHECK(bench.tune(CheckedSoftmax{}).skipped);
  CHECK_FALSE(bench.tune(CheckedSoftmax{{}, HostCode::sound, 2}).skipped);
  CHECK_FALSE(bench.tune(Softmax{}).skipped);
}

/// out = 2 in. The hasty way reads its input again after it has written the output.
struct InPlace : TwoWays {
  static constexpr auto name = "in_place";

  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in) {
    plan.allow_in_place(out, in);
    plan.launch("first", Threads{p.n}, Block{32}, [&] {
      if (c.way == Way::careful) waste_time(out, in, global_id());
      out[global_id()] = in[global_id()] * (c.way == Way::careful ? 2.F : 3.F);
    });
    if (c.way == Way::careful) return;
    plan.launch("second", Threads{p.n}, Block{32},
                [&] { out[global_id()] = in[global_id()] * 2.F; });
  }
};

TEST_CASE("a finalist that allows a launch in place must be right in place") {
  Bench bench;
  CHECK(winner(bench.tune(InPlace{})) == "careful");
  check_holds(bench.warnings,
              "way=hasty failed in the final (wrong): with 'out' and 'in' as one buffer");
}

/// The hasty way copies only where its scratch does not say that it has.
struct Remembering : TwoWays {
  static constexpr auto name = "remembering";

  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in) {
    const auto done = plan.scratch<std::int32_t>("done", p.n);
    plan.launch("copy", Threads{p.n}, Block{32}, [&] {
      const Index i = global_id();
      if (c.way == Way::careful) done[i] = 0;
      if (c.way == Way::careful) waste_time(out, in, i);
      when(done[i] != 1, [&] { out[i] = in[i]; });
      done[i] = 1;
    });
  }
};

TEST_CASE("a finalist must be right with the scratch memory that its last run has left") {
  Bench bench;
  CHECK(winner(bench.tune(Remembering{})) == "careful");
  check_holds(bench.warnings, "with the scratch memory as the last one left it");
}

/// total += step, for totals of any sign. The hasty way takes them to be below 1.
struct Stepping {
  static constexpr auto name = "stepping";
  using Problem = Length;
  using Config = TwoWays::Config;

  static Arguments arguments(const Length& p) { return {{"total", p.n}, {"step"}, {"eps"}}; }
  static void space(Space<Config>& s, const Length&, const DeviceInfo&) {
    s.choose(&Config::way, {Way::careful, Way::hasty}, Default{Way::hasty});
  }
  static void plan(Plan& plan, const Length& p, const Config& c, InOut<float> total,
                   Scalar<float> step, Scalar<float>) {
    plan.launch("step", Threads{p.n}, Block{32}, [&] {
      const Value<float> old = total[global_id()];
      total[global_id()] = (c.way == Way::hasty ? min(old, 1.F) : old) + step;
    });
  }
  static void inputs(const Length&, std::span<float>, float& step, float&) { step = 0.7F; }
  static void reference(const Length&, std::span<float> total, float step, float) {
    for (float& x : total) x += step;
  }
};

TEST_CASE("a second run is checked against a host reference that has run twice") {
  Bench bench;
  const TuneResult result = bench.tune(Stepping{});
  CHECK(winner(result) == "careful");
  check_holds(bench.warnings,
              "way=hasty failed in the final (wrong): in a second run with no reset");
  CHECK(result.verified_on == std::vector<std::string>{"generated", "second_run", "wide"});
  CHECK(result.compared == std::vector<std::string>{"total"});
  // A scalar is reported whether the workload has set it or hone has made it up.
  CHECK(std::get<double>(result.scalars.at("step")) == 0.7);
  CHECK(std::abs(std::get<double>(result.scalars.at("eps"))) < 1);
}

TEST_CASE("a winner that fails one of its many runs makes way, down to the last that does not") {
  const Blocks blocks{512, 16, 32, 48, 64, 80, 96, 112, 128, 144, 160};
  const ScriptedTuning tuning(blocks, [](detail::Task task, const Blocks& configs) {
    return task == detail::Task::verify && configs[0] < 144 ? failed_as(detail::Status::wrong)
                                                            : timed_by_size(configs);
  });
  CHECK(std::get<std::int64_t>(tuning.result.best.config.at("block")) == 144);
  CHECK(tuning.result.failed.wrong == 8);
}

/// The hasty way counts its runs in its scratch, and is wrong in the fifth in a row.
struct Flaky : TwoWays {
  static constexpr auto name = "flaky";

  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in) {
    const auto runs = plan.scratch<std::int32_t>("runs", p.n);
    plan.launch("copy", Threads{p.n}, Block{32}, [&] {
      const Index i = global_id();
      if (c.way == Way::careful) waste_time(out, in, i);
      const Value<std::int32_t> before = runs[i];
      const Value<std::int32_t> count = select(all(before > 0, before < 100), before + 1, 1);
      runs[i] = count;
      out[i] = c.way == Way::hasty ? select(count == 5, 0.F, in[i]) : Value<float>(in[i]);
    });
  }
};

TEST_CASE("a fault that takes several runs to show keeps a config from winning") {
  Bench bench;
  CHECK(winner(bench.tune(Flaky{})) == "careful");
  check_holds(bench.warnings, "way=hasty failed in the final (wrong)");
}

}  // namespace
}  // namespace hone::test
