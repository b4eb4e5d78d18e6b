// hone replay: a strategy against a recorded space, with no device.

#include "tuner/search/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/store/json.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/recordings.hpp"
#include "tuner/cli/shared_options.hpp"
#include "tuner/search/search.hpp"

namespace hone::cli {
namespace {

using detail::Json;

void replay(const Invocation& call) {
  const NamedStrategy& strategy =
      detail::find_strategy(call.text("strategy", "auto"), call.strategies);
  const std::int64_t seeds = call.integer("seeds", 1).value_or(1);
  const std::int64_t first_seed = call.integer("seed", 0).value_or(0);
  const detail::ClockOptions options{call.integer("compilers", 1).value_or(1), call.seconds("time"),
                                     call.integer("budget", 1), call.integer("in-flight", 1)};
  const bool on_clock = call.has("compilers") || call.has("time");
  const detail::Recording recording = load_recording(call.subject);
  const std::vector<Prior> priors = load_priors(call);

  Json runs = Json::array();
  double sum = 0, worst = 1, trials = 0, seconds = 0;
  for (std::int64_t i = 0; i < seeds; ++i) {
    const std::uint64_t seed = static_cast<std::uint64_t>(first_seed) + i;
    const detail::Replay run =
        on_clock ? detail::replay_on_clock(recording, strategy, options, seed, priors)
                 : detail::replay(recording, strategy, options.budget, seed, priors,
                                  options.in_flight.value_or(1));
    seconds += run.total_seconds;
    sum += run.fraction_of_optimum;
    worst = std::min(worst, run.fraction_of_optimum);
    trials += static_cast<double>(run.configs.size());
    if (!call.flag("json")) continue;
    Json configs = Json::array();
    for (const Settings& config : run.configs) configs.push_back(detail::to_json(config));
    runs.push_back({{"seed", seed},
                    {"fraction_of_optimum", run.fraction_of_optimum},
                    {"configs", std::move(configs)}});
    if (on_clock) runs.back()["seconds"] = run.total_seconds;
  }
  const auto count = static_cast<double>(seeds);
  if (call.flag("json")) {
    Json result = {{"strategy", strategy.name}, {"fraction_of_optimum", sum / count}};
    if (on_clock) result["seconds"] = seconds / count;
    result["runs"] = std::move(runs);
    return print_json(result);
  }
  fmt::print(
      "{} found {:.3f} of the optimum in {:.0f} trials of {} configs{} (the mean of {} seeds; the "
      "worst found {:.3f})\n",
      strategy.name, sum / count, trials / count, recording.space().count(),
      on_clock ? fmt::format(" and {:.1f} simulated seconds", seconds / count) : "", seeds, worst);
}

}  // namespace

Command replay_command() {
  return {"replay",
          "Run a strategy against a recorded space: a journal, or Kernel Tuner, T4 or KTT results",
          Command::Subject::file,
          {strategy_option(),
           {"budget", "N", "the most configs to try (default: the strategy decides)"},
           {"seeds", "N", "the number of runs (default: 1)"},
           {"seed", "N", "the first run's seed (default: 0)"},
           {"in-flight", "N",
            "the trials that are asked for before the first result is told (default: 1, or on a "
            "clock as in a tuning)"},
           {"compilers", "N",
            "simulate a clock from the recorded compile and run times, with N compilers and one "
            "device"},
           {"time", "90s",
            "how long to search on that clock (with 1 compiler, unless --compilers is given)"},
           prior_option()},
          replay};
}

}  // namespace hone::cli
