#include "tuner/online/live_tuning.hpp"

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "support/warn.hpp"
#include "tuner/online/live_evaluator.hpp"
#include "tuner/online/quiet_moments.hpp"
#include "tuner/tuning/options.hpp"
#include "tuner/tuning/tuning.hpp"

namespace hone::detail {
namespace {

constexpr double copy_patience_seconds = 2;
constexpr int default_memory_divisor = 16;

class LiveTuning {
 public:
  explicit LiveTuning(const LiveTask& task)
      : task_(task), live_(task.live), context_(live_.device.context()) {}

  bool run() {
    const Found incumbent = task_.chooser.find(context_, live_.problem, {});
    if (incumbent.choice.match == Match::exact) return true;
    std::vector<Slot> slots = argument_slots(task_.chooser.workload, live_.problem);
    const std::int64_t limit =
        task_.options.max_bytes.value_or(context_.info.memory_bytes / default_memory_divisor);
    check_size(slots, limit);
    const QuietMoments quiet(live_);
    LiveResources resources(live_, std::move(slots), limit);
    const double end = now() + copy_patience_seconds;
    if (!resources.copy_arguments([&] { return now() < end && !task_.should_stop(); }))
      return false;

    const TuneResult result = tune(resources, incumbent);
    if (result.stopped) return true;
    std::vector<LiveProblem::Holder> holders{
        holder_of(resources, result.best.config, result.saved)};
    if (result.general && result.general->config != result.best.config)
      holders.push_back(holder_of(resources, result.general->config, result.saved));
    const Choice choice = holders.front().choice;
    hand_to(std::move(holders), choice);
    if (task_.options.on_end) task_.options.on_end(live_.problem, result);
    return true;
  }

 private:
  static void check_size(const std::vector<Slot>& slots, std::int64_t limit) {
    std::int64_t bytes = 0;
    for (const Slot& slot : slots) bytes += slot.bytes();
    if (bytes > limit)
      throw Error(fmt::format("its {} bytes are above OnlineOptions::max_bytes, which is {}", bytes,
                              limit));
  }

  TuneResult tune(LiveResources& resources, const Found& incumbent) {
    TuneOptions options = tune_options_of(task_.options);
    options.configs = task_.chooser.options.configs;
    options.warn = task_.chooser.options.warn;
    options.should_stop = task_.should_stop;
    serving_ = incumbent.choice.config;
    const auto new_leader = [&](const LiveEvaluator::Entrant* leader) {
      if (leader == nullptr) return hand_to({}, incumbent.choice);
      const Choice choice{Match::stale, leader->config, "the best so far of a tuning that goes on"};
      hand_to({{choice, resources.contender(leader->plan)}}, choice);
    };
    LiveEvaluator evaluator(task_.workers(), live_, resources, task_.allowance,
                            plan_of(incumbent.choice.config), new_leader);
    const LiveSetup live{incumbent.choice.config, [&] {
                           return evaluator.leader() ? std::optional(evaluator.leader()->config)
                                                     : std::nullopt;
                         }};
    const Target target = context_.target();
    return tune_problem(task_.chooser.workload, live_.problem, options,
                        {.target = target,
                         .evaluator = evaluator,
                         .installed_configs = task_.chooser.options.installed_configs,
                         .inputs = [&](const HostData& data) { resources.download(data); },
                         .live = &live});
  }

  [[nodiscard]] PlanData plan_of(const Settings& config) const {
    return make_plan(task_.chooser.workload, live_.problem, config, context_.info);
  }

  LiveProblem::Holder holder_of(LiveResources& resources, const Settings& config,
                                const std::string& path) const {
    return {{Match::exact, config, "tuned online" + (path.empty() ? "" : ", and saved to " + path)},
            resources.contender(plan_of(config))};
  }

  void hand_to(std::vector<LiveProblem::Holder> holders, const Choice& choice) {
    live_.hand_to(std::move(holders));
    if (std::exchange(serving_, choice.config) != choice.config && task_.options.on_takeover)
      task_.options.on_takeover(live_.problem, choice);
  }

  const LiveTask& task_;
  LiveProblem& live_;
  Context& context_;
  Settings serving_;
};

}  // namespace

TuneOptions tune_options_of(const OnlineOptions& options) {
  if (!(options.share > 0 && options.share <= 1))
    throw UsageError(fmt::format(
        "the share of online tuning must be above 0 and at most 1, and is {}", options.share));
  if (options.min_launches < 1 || options.jobs < 0 || options.max_bytes.value_or(0) < 0)
    throw UsageError("min_launches must be 1 or more, and jobs and max_bytes 0 or more");
  TuneOptions own{.budget = options.budget,
                  .seconds = options.seconds,
                  .strategy = options.strategy,
                  .seed = options.seed,
                  .timeout_seconds = options.timeout_seconds,
                  .tolerance = options.tolerance,
                  .reference_config = options.reference_config,
                  .compile_timeout_seconds = usual_compile_seconds,
                  .mpi = false};
  check_options(own);
  return own;
}

bool tune_live(const LiveTask& task) {
  try {
    task.live.device.context().spare_other_captures();
    return LiveTuning(task).run();
  } catch (const std::exception& error) {
    if (task.should_stop()) return true;
    // What has taken over may be what the final has found wrong.
    task.live.hand_to({});
    warn(task.chooser.options.warn,
         fmt::format("{}: it is not tuned online: {}",
                     describe(task.chooser.workload, task.live.problem), error.what()));
    if (task.options.on_end) task.options.on_end(task.live.problem, std::nullopt);
    return true;
  }
}

}  // namespace hone::detail
