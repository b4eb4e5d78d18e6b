// Several ranges in one call, and the public functions.

#include <algorithm>

#include "dsl/describe/coordinates.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/store/tuned_json.hpp"
#include "support/awake_clock.hpp"
#include "support/text.hpp"
#include "tuner/ranges/range_tuning.hpp"
#include "tuner/tuning/options.hpp"
#include "tuner/tuning/result_json.hpp"
#include "tuner/tuning/tuner_state.hpp"

namespace hone {
namespace detail {
namespace {

/// A range that holds this whole problem alone. A number below 1 is no size.
SizeRange range_around(const WorkloadModel& model, const Settings& problem) {
  const Coordinates place = model.coordinates(problem);
  SizeRange range{.problem = model.tags, .weight = 0};
  for (std::size_t i = 0; i < model.fields.size(); ++i) {
    const ProblemField& field = model.fields[i];
    if (field.is_size() && place.fields.at(i) > 0) {
      range.sizes.push_back({field.name, place.fields.at(i), place.fields.at(i)});
    } else {
      range.problem.set(field.name, field.is_stride
                                        ? enumerator_names<StrideClass>().at(place.fields.at(i))
                                        : problem.at(field.name));
    }
  }
  return range;
}

RangeResult range_result_of(const Json& object) {
  const auto path = [&](const char* key) { return has(object, key) ? text_at(object, key) : ""; };
  RangeResult result{.range = bounds_of(member(object, "range")),
                     .problems = integer_at(object, "problems"),
                     .evaluated = integer_at(object, "evaluated"),
                     .reused = integer_at(object, "reused"),
                     .failed = failures_of(member(object, "failed")),
                     .saved = path("saved"),
                     .journal = path("journal"),
                     .kept = boolean_at(object, "kept"),
                     .skipped = boolean_at(object, "skipped"),
                     .stopped = boolean_at(object, "stopped"),
                     .seconds = number_at(object, "seconds")};
  for (const Json& config : array_at(object, "configs"))
    result.configs.push_back(settings_at(Json{{"config", config}}, "config"));
  if (has(object, "held_out")) {
    const Json& own = member(object, "held_out");
    result.held_out = {integer_at(own, "problems"), number_at(own, "mean"),
                       number_at(own, "worst")};
  }
  return result;
}

/// Saves rank 0's range on this rank's file system too, unless the two share one.
std::string keep_range(const std::string& text, const SizeRange& range,
                       const TuneOptions& options) {
  const TunedFile sent = parse_tuned_file("rank 0's file", text);
  std::string path = tuned_file_path(configs_folder(options.configs), sent.workload, sent.device);
  const auto own = read_tuned_file(path);
  const TunedRange* held = own ? own->find(range) : nullptr;
  if (held == nullptr || to_json(*held) != to_json(*sent.find(range)))
    save_range(path, sent.workload, sent.device, *sent.find(range));
  return path;
}

std::vector<RangeResult> tune_tasks(
    TunerState& state, const std::function<std::vector<RangeTask>(const DeviceInfo&)>& tasks,
    const TuneOptions& options, bool installed_configs) {
  const Json news = state.on_each_model(options, [&](const DeviceGroup& group) {
    Json all = Json::array();
    share_among(
        tasks(group.target.device), options, [&](const RangeTask& task, const TuneOptions& own) {
          const RangeResult result = tune_task(
              task, own, {group.target, *group.evaluator, installed_configs, {}, &state.files});
          all.push_back(to_json(result));
          if (state.cluster.has_others() && !result.saved.empty())
            all.back()["file"] = read_file_or_empty(result.saved);
          return result.evaluated + result.reused;
        });
    return all;
  });
  std::vector<RangeResult> results;
  for (const Json& own : news) {
    RangeResult& result = results.emplace_back(range_result_of(own));
    if (!state.cluster.leads() && has(own, "file"))
      result.saved = keep_range(text_at(own, "file"), result.range, options);
  }
  return results;
}

RangeResult tune_one(Tuner& tuner, const RangeTask& task, const TuneOptions& options,
                     bool installed_configs) {
  const auto tasks = [&](const DeviceInfo&) { return std::vector{task}; };
  return tune_tasks(tuner.state(), tasks, options, installed_configs).at(0);
}

}  // namespace

std::vector<RangeTask> tasks_of(const Workload& workload,
                                const std::vector<WeightedProblem>& problems, int max_configs,
                                const DeviceInfo& device) {
  std::vector<RangeTask> tasks;
  for (const auto& [given, weight] : problems) {
    if (!(weight > 0) || !std::isfinite(weight))
      throw UsageError("the weight of " + to_string(given) + " must be above 0 and finite");
    SizeRange own = range_around(workload.model(), workload.problem(given, device));
    if (own.sizes.empty()) continue;
    own.max_configs = max_configs;
    auto task =
        std::ranges::find(tasks, own.problem, [](const RangeTask& t) { return t.range.problem; });
    if (task == tasks.end()) task = tasks.insert(task, {workload, own});
    Sample& sample = task->recorded.emplace_back(Sample{.weight = weight});
    task->range.weight += weight;
    for (std::size_t i = 0; i < own.sizes.size(); ++i) {
      SizeRange::Bounds& bounds = task->range.sizes[i];
      const std::int64_t size = sample.sizes.emplace_back(own.sizes[i].low);
      bounds.low = std::min(bounds.low, size);
      bounds.high = std::max(bounds.high, size);
    }
  }
  return tasks;
}

void share_among(std::vector<RangeTask> tasks, const TuneOptions& options,
                 const std::function<std::int64_t(const RangeTask&, const TuneOptions&)>& tune) {
  check_options(options);
  // A weight that is none is refused when its range is tuned.
  const auto weight_of = [](const RangeTask& task) {
    return task.range.weight > 0 && std::isfinite(task.range.weight) ? task.range.weight : 1;
  };
  std::ranges::stable_sort(tasks, std::greater(), weight_of);
  double weight = 0;
  for (const RangeTask& task : tasks) weight += weight_of(task);
  const AwakeClock clock;
  const double start = clock.now();
  std::int64_t spent = 0;
  for (const RangeTask& task : tasks) {
    const bool is_first = &task == tasks.data();
    const double share = std::min(weight_of(task) / weight, 1.0),
                 elapsed = is_first ? 0 : clock.now() - start;
    weight = std::max(weight - weight_of(task), 0.0);
    TuneOptions own = options;
    if (options.seconds) own.seconds = (*options.seconds - elapsed) * share;
    if (options.budget)
      own.budget = std::int64_t(std::ceil(double(*options.budget - spent) * share));
    if (own.seconds.value_or(1) <= 0 || own.budget.value_or(1) < 1) return;
    if (!is_first && options.should_stop && options.should_stop()) return;
    spent += tune(task, own);
  }
}

Json to_json(const RangeResult& result) {
  const auto path = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json configs = Json::array();
  for (const Settings& config : result.configs) configs.push_back(to_json(config));
  const auto& held = result.held_out;
  return {{"range", to_json(result.range)},
          {"configs", configs},
          {"held_out",
           held ? Json{{"problems", held->problems}, {"mean", held->mean}, {"worst", held->worst}}
                : Json()},
          {"problems", result.problems},
          {"evaluated", result.evaluated},
          {"reused", result.reused},
          {"failed", to_json(result.failed)},
          {"saved", path(result.saved)},
          {"journal", path(result.journal)},
          {"kept", result.kept},
          {"skipped", result.skipped},
          {"stopped", result.stopped},
          {"seconds", result.seconds}};
}

RangeResult tune_binder_range(Binder& binder, Device device, const SizeRange& range,
                              TuneOptions options) {
  RangeResult result;
  tune_for(binder, options, [&](bool installed_configs) {
    Tuner tuner(TunerOptions{device.id(), 0, options.mpi});
    result = tune_one(tuner, {binder.workload(), range}, options, installed_configs);
    return !result.saved.empty();
  });
  return result;
}

}  // namespace detail

RangeResult tune_range(Tuner& tuner, const Workload& workload, const SizeRange& range,
                       const TuneOptions& options) {
  return detail::tune_one(tuner, {workload, range}, options, true);
}

std::vector<RangeResult> tune_as_ranges(Tuner& tuner, const Workload& workload,
                                        const std::vector<WeightedProblem>& problems,
                                        const TuneOptions& options, int max_configs) {
  const auto tasks = [&](const DeviceInfo& device) {
    return detail::tasks_of(workload, problems, max_configs, device);
  };
  return detail::tune_tasks(tuner.state(), tasks, options, true);
}

}  // namespace hone
