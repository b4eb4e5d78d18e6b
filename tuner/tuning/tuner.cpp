// The public Tuner: one call on each model of device, and under MPI on each rank.

#include "runtime/store/paths.hpp"
#include "runtime/store/tuned_file.hpp"
#include "support/warn.hpp"
#include "tuner/cluster/cluster.hpp"
#include "tuner/tuning/result_json.hpp"
#include "tuner/tuning/tuning.hpp"

namespace hone {
namespace {

using detail::Json;

/// What rank 0 tells the ranks that have one model of device.
Json news_of(const TuneResult& result, const Settings& whole_problem) {
  Json news{{"result", detail::to_json(result)}, {"problem", detail::to_json(whole_problem)}};
  if (!result.saved.empty()) news["file"] = detail::read_file_or_empty(result.saved);
  return news;
}

/// Saves rank 0's entry on this rank's file system too, unless the two share one.
std::string keep_entry(const Json& news, const TuneOptions& options) {
  const detail::TunedFile sent =
      detail::parse_tuned_file("rank 0's file", detail::text_at(news, "file"));
  const Settings problem = detail::settings_at(news, "problem");
  const detail::TunedEntry& entry = *sent.find(problem);
  std::string path =
      detail::tuned_file_path(detail::configs_folder(options.configs), sent.workload, sent.device);
  const auto own = detail::read_tuned_file(path);
  const detail::TunedEntry* held = own ? own->find(problem) : nullptr;
  if (held == nullptr || held->best.fingerprint != entry.best.fingerprint ||
      held->best.time_us != entry.best.time_us) {
    detail::save_entry(path, sent.workload, sent.device, entry);
  }
  return path;
}

}  // namespace

struct Tuner::State {
  detail::Cluster cluster;
  detail::SweepFiles files;

  TuneResult tune(const Workload& workload, const Settings& problem, const TuneOptions& options,
                  bool installed_configs, const Stream* stream, detail::RawArguments arguments) {
    if (!cluster.leads()) return follow(options);
    std::vector<TuneResult> results;
    Json news = Json::object();
    try {
      for (const auto& [target, evaluator] : cluster.groups()) {
        results.push_back(detail::tune_problem(
            workload, problem, options,
            {target, *evaluator, installed_configs, stream, arguments, &files}));
        if (cluster.has_others())
          news[detail::device_slug(target.device)] =
              news_of(results.back(), workload.problem(problem, target.device));
      }
    } catch (const std::exception& error) {
      cluster.release(detail::to_line({{"error", error.what()}}));
      throw;
    }
    cluster.release(detail::to_line(news));
    return results.front();
  }

  TuneResult follow(const TuneOptions& options) {
    const std::string text = cluster.serve();
    if (text.empty()) throw Error("rank 0 has found no device to tune on");
    const Json all = detail::parse_json(text);
    if (detail::has(all, "error")) throw Error("rank 0: " + detail::text_at(all, "error"));
    const Json& news = cluster.groups().empty()
                           ? all.front()
                           : all.at(detail::device_slug(cluster.groups()[0].target.device));
    TuneResult result = detail::result_of(news.at("result"));
    if (detail::has(news, "file")) result.saved = keep_entry(news, options);
    return result;
  }
};

Tuner::Tuner(const TunerOptions& options)
    : state_(new State{
          detail::Cluster(options, [](const std::string& message) { detail::warn(message); })}) {}

Tuner::Tuner(Device device, int jobs) : Tuner(TunerOptions{device.id(), jobs}) {}

Tuner::~Tuner() = default;

TuneResult Tuner::tune(const Workload& workload, const Settings& problem,
                       const TuneOptions& options) {
  return state_->tune(workload, problem, options, true, nullptr, {});
}

TuneResult Tuner::tune(detail::Binder& binder, const Settings& problem, TuneOptions options,
                       const Stream* stream, detail::RawArguments arguments) {
  LaunchOptions launch = binder.options();
  if (options.configs.empty()) options.configs = launch.configs;
  if (!options.warn) options.warn = launch.warn;
  TuneResult result = state_->tune(binder.workload(), problem, options, launch.installed_configs,
                                   stream, arguments);
  if (!result.saved.empty() || launch.configs != options.configs) {
    launch.configs = options.configs;
    binder.configure(std::move(launch));
  }
  return result;
}

}  // namespace hone
