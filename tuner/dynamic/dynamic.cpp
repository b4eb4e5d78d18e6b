#include "hone/tuner/dynamic.hpp"

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "runtime/dynamic/launcher_state.hpp"
#include "runtime/dynamic/source_model.hpp"
#include "tuner/search/nearest.hpp"
#include "tuner/search/search.hpp"
#include "tuner/tuning/data_sets.hpp"
#include "tuner/tuning/limits.hpp"
#include "tuner/tuning/metrics.hpp"
#include "tuner/tuning/options.hpp"
#include "tuner/tuning/tuner_state.hpp"

namespace hone::dynamic {

TuneResult tune(Tuner& tuner, const Launcher& launcher, const Stream& stream, Values arguments,
                const Settings& fields, const TuneOptions& options) {
  Launcher::State& state = launcher.state();
  if (state.tiles) return tune(tuner, launcher, stream.device(), arguments, fields, options);
  const Settings problem = launcher.problem(stream.device(), arguments, fields);
  const auto resolved = state.resolve(stream.device(), arguments, fields);
  const detail::DeviceArguments placed(launcher.name(), stream, resolved->wanted, arguments);
  return tuner.tune(state.binder(), problem, options, &stream, placed.raw());
}

TuneResult tune(Tuner& tuner, const Launcher& launcher, Device device, Values arguments,
                const Settings& fields, const TuneOptions& options) {
  Launcher::State& state = launcher.state();
  if (!state.tiles) return tune(tuner, launcher, Stream(device), arguments, fields, options);
  return tuner.tune(state.binder(), launcher.problem(device, arguments, fields), options, nullptr,
                    {});
}

TuneResult tune(Tuner& tuner, SourceKernel kernel, const TuneOptions& options) {
  {
    const detail::Watch watch = detail::watch_for_stop(options);
    detail::make_default_valid(kernel.space);
  }
  return tuner.tune(detail::source_workload(std::move(kernel)), {}, options);
}

RunResult run_once(Tuner& tuner, SourceKernel kernel, const TuneOptions& options) {
  using detail::Status;
  detail::check_options(options);
  if (tuner.state().cluster.has_others())
    throw UsageError("a kernel is run once by a tuner without MPI");
  const detail::DeviceGroup& group = tuner.state().cluster.groups().at(0);
  const DeviceInfo& device = group.target.device;
  const Workload workload = detail::source_workload(std::move(kernel));
  const Settings problem = workload.problem({}, device);
  TuneOptions unverified = options;
  unverified.verify = false;
  detail::Job job{workload,        problem, device, unverified, workload.space(problem, device),
                  *group.evaluator};
  detail::PlanData plan =
      detail::make_plan(workload, problem, job.space.config(job.space.default_point()), device);
  plan.check_limits(device);

  const std::vector<detail::Slot> slots = detail::argument_slots(workload, problem);
  detail::check_memory(slots, device);
  job.evaluator.wake();
  const detail::DataSets data(
      job, slots, {CacheState::warm, options.timeout_seconds, {}, detail::compile_limit(options)},
      {});
  detail::Order order = detail::Job::verification(std::move(plan), detail::no_reference, {0, 1, 1});
  for (int i = 0; i < std::ssize(slots); ++i) {
    if (slots[i].is_written()) order.returned.push_back(i);
  }
  detail::Evaluation result = std::move(job.evaluate({std::move(order)})[0]);
  result.outputs.resize(slots.size());
  RunResult run;
  for (std::string& output : result.outputs) {
    const std::string taken = std::move(output);
    const Bytes bytes = std::as_bytes(std::span(taken));
    run.contents.emplace_back(bytes.begin(), bytes.end());
  }
  if (result.status == Status::ok) return run;
  const std::string text =
      fmt::format("{} fails ({}): {}", workload.name(), to_string(result.status), result.message);
  if (result.status == Status::compile) throw CompileError(text);
  if (result.status == Status::wrong) throw WrongResult(text);
  throw DeviceError(text);
}

std::optional<TuneOptions::Trial> simulate(
    DynamicSpace space, const std::function<TuneOptions::Trial(const Settings& config)>& result_of,
    const TuneOptions& options) {
  detail::check_options(options);
  detail::check_metrics(options, space);
  std::optional<detail::Trial> best;
  try {
    const detail::Watch watch = detail::watch_for_stop(options);
    detail::make_default_valid(space);
    detail::Search search(detail::find_strategy(options.strategy, options.strategies),
                          {SearchSpace(space), options.seed, options.budget, options.priors,
                           options.strategy_options});
    for (std::int64_t tried = 0; tried < options.budget.value_or(INT64_MAX); ++tried) {
      if (options.should_stop && options.should_stop()) break;
      const auto point = search.propose();
      if (!point) break;
      detail::Trial trial = detail::from_caller(result_of(space.config(*point)));
      trial.config = space.config(*point);
      detail::derive_metrics(options, trial);
      detail::tell_caller(options, trial, true);
      const auto cost = detail::cost_of(options, trial);
      search.report(*point, cost);
      if (cost && (!best || cost < detail::cost_of(options, *best))) best = std::move(trial);
    }
  } catch (const detail::Stopped&) {  // NOLINT(bugprone-empty-catch): the best so far stands.
  }
  return best ? std::optional(detail::for_caller(*best, true)) : std::nullopt;
}

}  // namespace hone::dynamic
