#pragma once

// Small workloads that go wrong on purpose, and a place to tune them.

#include <cmath>

#include "hone/tuner.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {

enum class Fault {
  none,
  also_none,
  no_compile,
  no_trace,
  too_large,
  illegal,
  endless,
  writes_nothing,
  nan,
  past_the_end,
  dirty_counter
};

/// out = in + 1, with a fault that the config chooses.
struct Faulty {
  static constexpr auto name = "faulty";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (Fault, fault), (int, block));
  };

  std::vector<Fault> faults{Fault::none};
  std::vector<int> blocks{32};
  float step = 1;

  static Arguments arguments(const Length& p) { return {{"out", p.n}, {"in", p.n}}; }

  void space(Space<Config>& s, const Length&, const DeviceInfo&) const {
    s.choose(&Config::fault, faults, Default{faults.front()});
    s.choose(&Config::block, blocks, Default{blocks.front()});
  }

  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in) {
    const auto counter = plan.counters("counter", 1);
    plan.launch("faulty", Threads{p.n}, Block{c.fault == Fault::too_large ? 1 << 16 : c.block},
                [&] {
                  const Index i = global_id();
                  Value<float> result = in[i] + 1.F;
                  switch (c.fault) {
                    case Fault::no_compile:
                      result = intrinsic(
                          {"broken", "this is not code;", "this is not code;"},
                          [](Value<float> v) { return v; }, result);
                      break;
                    case Fault::no_trace: when(i == 0, [] {}); break;
                    case Fault::illegal:
                      out[i + argument("far", std::int64_t{1} << 44)] = result;
                      break;
                    case Fault::endless:
                      loop_while([&] { return atomic_or(counter[0], 0) == 0; }, [] {});
                      break;
                    case Fault::writes_nothing: return;
                    case Fault::nan: result = select(i == 5, NAN, result); break;
                    case Fault::past_the_end: when(i == 0, [&] { out[p.n] = 0.F; }); break;
                    case Fault::dirty_counter: atomic_add(counter[0], 1); break;
                    default: break;
                  }
                  out[i] = result;
                });
  }

  void reference(const Length&, std::span<float> out, std::span<const float> in) const {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = in[i] + step;
  }
};

/// Folders of its own for the configs and the journal, and the warnings.
struct Bench {
  TempFolder folder;
  std::string warnings;
  TuneOptions options{.strategy = "exhaustive",
                      .timeout_seconds = 60,
                      .configs = folder / "configs",
                      .journal = folder / "journal.jsonl",
                      .warn = [this](const std::string& text) { warnings += text; }};

  /// One tuner for all tests, so that its workers are started once.
  TuneResult tune(const Workload& workload, std::int64_t n = 256) const {
    static Tuner tuner(device());
    return tuner.tune(workload, {{"n", n}}, options);
  }
};

}  // namespace hone::test
