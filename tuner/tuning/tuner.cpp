// The public Tuner: one call on each model of device, and under MPI on each rank.

#include "runtime/store/paths.hpp"
#include "runtime/store/tuned_file.hpp"
#include "runtime/store/tuned_json.hpp"
#include "support/warn.hpp"
#include "tuner/tuning/entry.hpp"
#include "tuner/tuning/result_json.hpp"
#include "tuner/tuning/tuner_state.hpp"
#include "tuner/tuning/tuning.hpp"

namespace hone {
namespace {

using detail::Json;

/// Saves rank 0's entry on this rank's file system too, unless the two share one.
std::string keep_entry(const Json& news, const TuneOptions& options, bool is_front) {
  const detail::TunedFile sent =
      detail::parse_tuned_file("rank 0's file", detail::text_at(news, "file"));
  const Settings problem = detail::settings_at(news, "problem");
  std::string path =
      detail::tuned_file_path(detail::configs_folder(options.configs), sent.workload, sent.device);
  if (is_front) {
    detail::save_front(path, sent.workload, sent.device,
                       *sent.find(problem, detail::axes_at(news)));
    return path;
  }
  const detail::TunedEntry& entry = *sent.find(problem);
  const auto own = detail::read_tuned_file(path);
  const detail::TunedEntry* held = own ? own->find(problem) : nullptr;
  if (held == nullptr || held->best.fingerprint != entry.best.fingerprint ||
      held->best.time_us != entry.best.time_us) {
    detail::save_entry(path, sent.workload, sent.device, entry);
  }
  return path;
}

TuneResult tune_everywhere(detail::TunerState& state, const Workload& workload,
                           const Settings& problem, const TuneOptions& options,
                           bool installed_configs, const Stream* stream,
                           detail::RawArguments arguments) {
  std::vector<TuneResult> results;
  const Json news = state.on_each_model(options, [&](const detail::DeviceGroup& group) {
    const TuneResult& result = results.emplace_back(
        detail::tune_problem(workload, problem, options,
                             {group.target, *group.evaluator, installed_configs,
                              detail::inputs_of(workload, stream, arguments), &state.files}));
    if (!state.cluster.has_others()) return Json();
    Json own{{"result", detail::to_json(result)},
             {"objectives", detail::to_json(detail::axes_of(options))},
             {"problem", detail::to_json(workload.problem(problem, group.target.device))}};
    if (!result.saved.empty()) own["file"] = detail::read_file_or_empty(result.saved);
    return own;
  });
  if (state.cluster.leads()) return results.front();
  TuneResult result = detail::result_of(news.at("result"));
  if (detail::has(news, "file")) result.saved = keep_entry(news, options, !result.front.empty());
  return result;
}

}  // namespace

Json detail::TunerState::on_each_model(const TuneOptions& options,
                                       const std::function<Json(const DeviceGroup&)>& work) {
  if (!options.mpi && cluster.has_others())
    throw UsageError(
        "this Tuner works with the other ranks; to tune alone, make one with TunerOptions::mpi "
        "false");
  if (!cluster.leads()) {
    const std::string text = cluster.serve();
    if (text.empty()) throw Error("rank 0 has found no device to tune on");
    const Json all = parse_json(text);
    if (has(all, "error")) throw Error("rank 0: " + text_at(all, "error"));
    return cluster.groups().empty() ? all.front()
                                    : all.at(device_slug(cluster.groups()[0].target.device));
  }
  Json news = Json::object();
  try {
    for (const DeviceGroup& group : cluster.groups()) {
      Json own = work(group);
      news[device_slug(group.target.device)] = std::move(own);
    }
  } catch (const std::exception& error) {
    cluster.release(to_line({{"error", error.what()}}));
    throw;
  }
  cluster.release(to_line(news));
  return news.front();
}

void detail::tune_for(Binder& binder, TuneOptions& options,
                      const std::function<bool(bool installed_configs)>& tune) {
  LaunchOptions launch = binder.options();
  if (options.configs.empty()) options.configs = launch.configs;
  if (!options.warn) options.warn = launch.warn;
  if (!tune(launch.installed_configs) && launch.configs == options.configs) return;
  launch.configs = options.configs;
  binder.configure(std::move(launch));
}

Tuner::Tuner(const TunerOptions& options)
    : state_(new detail::TunerState{
          detail::Cluster(options, [](const std::string& message) { detail::warn(message); })}) {}

Tuner::Tuner(Device device, int jobs) : Tuner(TunerOptions{device.id(), jobs}) {}

Tuner::~Tuner() = default;

TuneResult Tuner::tune(const Workload& workload, const Settings& problem,
                       const TuneOptions& options) {
  return tune_everywhere(*state_, workload, problem, options, true, nullptr, {});
}

TuneResult Tuner::tune(detail::Binder& binder, const Settings& problem, TuneOptions options,
                       const Stream* stream, detail::RawArguments arguments) {
  TuneResult result;
  detail::tune_for(binder, options, [&](bool installed_configs) {
    result = tune_everywhere(*state_, binder.workload(), problem, options, installed_configs,
                             stream, arguments);
    return !result.saved.empty();
  });
  return result;
}

}  // namespace hone
