#include "tuner/tuning/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "dsl/describe/workload.hpp"
#include "runtime/launch/arguments.hpp"
#include "runtime/launch/lookup.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/verify/verify.hpp"
#include "support/clock.hpp"
#include "support/hash.hpp"
#include "tuner/search/search.hpp"
#include "tuner/tuning/compile_ahead.hpp"
#include "tuner/tuning/entry.hpp"
#include "tuner/tuning/failures.hpp"
#include "tuner/tuning/final.hpp"
#include "tuner/tuning/limits.hpp"
#include "tuner/tuning/peaks.hpp"
#include "tuner/tuning/priors.hpp"
#include "tuner/tuning/references.hpp"
#include "tuner/tuning/search_run.hpp"
#include "tuner/tuning/slice.hpp"

namespace hone::detail {
namespace {

void check(const TuneOptions& options) {
  if (options.budget && *options.budget < 1) throw UsageError("the budget must be 1 or more");
  if (options.seconds && !(*options.seconds > 0)) throw UsageError("the time must be above 0");
  if (!(options.timeout_seconds > 0)) throw UsageError("the timeout must be above 0");
  if (options.objective && !options.objective->cost)
    throw UsageError("the objective needs a cost function");
  if (const auto& tolerance = options.tolerance;
      tolerance && !(std::min(tolerance->absolute, tolerance->relative) >= 0 &&
                     std::isfinite(tolerance->absolute + tolerance->relative))) {
    throw UsageError("a tolerance must be finite, and 0 or more");
  }
  if (const auto& shard = options.shard;
      shard && (shard->index < 0 || shard->index >= shard->count)) {
    throw UsageError(fmt::format("there is no shard {} of {}: they are counted from 0",
                                 shard->index, shard->count));
  }
  if (options.shard && options.refresh)
    throw UsageError("a refresh does not search, so it has no shards");
}

Measured measured(const Trial& trial) {
  return {trial.config, trial.timing.median_us, trial.timing.spread_us};
}

class Tuning {
 public:
  Tuning(const Workload& workload, const Settings& problem, const TuneOptions& options,
         const TuningSetup& setup)
      : setup_(setup),
        target_(setup.target),
        options_(options),
        job_{workload,
             problem,
             target_.device,
             options_,
             workload.space(problem, target_.device),
             setup.evaluator},
        lookup_{.configs = configs_folder(options.configs),
                .installed_configs = setup.installed_configs,
                .warn = options.warn},
        catalog_(workload.name(), lookup_),
        path_(tuned_file_path(lookup_.configs, workload.name(), target_.device)),
        cache_(cache_state_for(target_.device, options.cache)) {}

  TuneResult run() && {
    const Watch watch = watch_for_stop(options_);
    if (options_.skip_if_tuned && is_tuned()) return skipped();
    if (!options_.shard) check_can_save(path_, job_.workload.name(), job_.device);
    find_stored();
    if (options_.refresh) verify_as_stored();
    const NamedStrategy& strategy = find_strategy(options_.strategy, options_.strategies);
    const SearchSpace whole = slice_to_search(job_.space, options_);
    const auto space = shard_to_search(whole, options_);
    result_.journal = journal_path();
    const JournalContents earlier = read_journal(result_.journal);
    if (!earlier.damage.empty()) job_.warn(earlier.damage);

    const std::vector<Slot> slots = argument_slots(job_.workload, job_.problem);
    check_memory(slots, job_.device);
    job_.evaluator.wake();
    const HostData data(slots);
    const std::shared_ptr<void> in_use(nullptr, [&](void*) { job_.evaluator.end(); });
    Hasher inputs = begin(data);
    inputs << choose_references(job_, whole, [&] {
      if (earlier.sections.empty() && space && !options_.refresh)
        compile_ahead(job_, *space, strategy);
    });
    const Conditions conditions{job_.workload.name(),
                                job_.problem,
                                job_.device,
                                target_.toolchain,
                                target_.driver,
                                std::string(to_string(cache_)),
                                inputs.digest(),
                                job_.space.config(job_.space.default_point()),
                                work_of(job_.workload, job_.problem)};

    const auto section = std::ranges::find(earlier.sections, conditions.id(), &JournalSection::id);
    const bool resumes = section != earlier.sections.end();
    JournalWriter journal(result_.journal, conditions, resumes);
    SearchOutcome outcome;
    if (!options_.refresh && space) {
      std::vector<Prior> priors = priors_nearby(job_.workload, job_.problem, job_.device, catalog_);
      priors.insert(priors.begin(), options_.priors.begin(), options_.priors.end());
      outcome = run_search(job_, *space, strategy, priors,
                           resumes ? section->trials : std::vector<Trial>{}, journal);
    }
    account_for(outcome);
    options_.shard ? conclude_shard(outcome) : conclude(whole, outcome, journal);
    return std::move(result_);
  }

 private:
  /// A refresh holds an entry to the terms that it was tuned on, unless the caller sets others.
  void verify_as_stored() {
    const Provenance& found = stored_->found;
    if (!found.objective.empty() && !options_.objective) {
      throw UsageError(fmt::format("{}: it was tuned for the objective {}; give that again",
                                   describe(job_.workload, job_.problem), found.objective));
    }
    if (found.reference == "none") options_.verify = false;
    if (!options_.tolerance) options_.tolerance = found.tolerance;
    if (options_.reference_per.empty()) options_.reference_per = found.reference_per;
  }

  void find_stored() {
    for (const auto& file : catalog_.of_device(job_.device)) {
      if (stored_ == nullptr) stored_ = file->find(job_.problem);
    }
    if (options_.refresh && stored_ == nullptr) {
      throw UsageError(fmt::format("{}: there is no stored config to refresh on {}",
                                   describe(job_.workload, job_.problem), job_.device.name));
    }
  }

  bool is_tuned() {
    return look_up(job_.workload, job_.problem, target_, lookup_, catalog_).choice.match ==
           Match::exact;
  }

  TuneResult skipped() {
    find_stored();
    const auto as_measured = [](const TunedConfig& c) {
      return Measured{c.config, c.time_us, c.spread_us};
    };
    TuneResult result{
        .best = as_measured(stored_->best), .skipped = true, .reference = stored_->found.reference};
    if (stored_->general) result.general = as_measured(*stored_->general);
    return result;
  }

  /// A journal that the caller named must be writable. The default one is done without.
  [[nodiscard]] std::string journal_path() const {
    if (!options_.journal.empty()) {
      prepare_folder_of(options_.journal);
      return options_.journal;
    }
    std::string path = default_journal(job_.workload.name(), job_.problem, job_.device);
    try {
      if (path.empty()) throw UsageError("neither HONE_CACHE_DIR nor HOME is set");
      // Appending to one file from several machines is not safe on every file system.
      if (options_.shard)
        path.insert(path.rfind('.'),
                    fmt::format("-shard-{}-of-{}", options_.shard->index, options_.shard->count));
      prepare_folder_of(path);
      return path;
    } catch (const UsageError& error) {
      if (options_.shard) throw;
      job_.warn(fmt::format("no journal is kept, so this run cannot be resumed: {}", error.what()));
      return "";
    }
  }

  /// Makes the inputs and hands them to the devices. A verdict is reused only while the result, a
  /// hash of them and of what outputs are judged by, is the same.
  Hasher begin(const HostData& data) {
    if (setup_.stream != nullptr) {
      check_arguments(job_.workload.name(), data.slots(), setup_.stream->device().context(),
                      setup_.arguments);
      data.download(*setup_.stream, setup_.arguments);
    } else {
      data.generate(job_.workload, job_.problem);
    }
    const auto of_workload =
        options_.verify ? data.run_host_reference(job_.workload, job_.problem) : std::nullopt;
    const auto tolerances = asked_tolerances(job_.workload, of_workload, options_.tolerance);
    Hasher inputs;
    inputs << data.hash(options_.verify && job_.workload.model().has_reference);
    for (const auto& tolerance : tolerances) {
      inputs << (tolerance ? fmt::format("{:.3g} {:.3g}", tolerance->absolute, tolerance->relative)
                           : "");
    }
    result_.seconds.setup = now() - start_;
    job_.evaluator.begin(data,
                         {cache_, options_.timeout_seconds, tolerances, compile_limit(options_)});
    return inputs;
  }

  void account_for(const SearchOutcome& outcome) {
    const WorkloadModel& model = job_.workload.model();
    result_.reference = !options_.verify           ? "none"
                        : model.has_reference      ? "host"
                        : model.has_reference_plan ? "plan"
                                                   : "default";
    result_.stopped = outcome.stopped;
    result_.reused = outcome.reused;
    result_.evaluated = std::ssize(outcome.trials) - outcome.reused;
    result_.failed = count_failures(outcome.trials);
    TuneSeconds& seconds = result_.seconds;
    const double devices = job_.evaluator.devices();
    seconds.setup += job_.seconds.setup / devices;
    seconds.compile = job_.seconds.compile / devices;
    seconds.verify = job_.seconds.verify / devices;
    seconds.measure = job_.seconds.measure / devices;
    seconds.search = outcome.seconds;
    seconds.idle = std::max(
        now() - start_ - seconds.setup - seconds.compile - seconds.verify - seconds.measure, 0.0);
  }

  void warn_of_failures(const std::vector<Trial>& trials) const {
    if (result_.failed.total() == 0) return;
    const bool by_configs = !job_.references.configs.empty();
    job_.warn(describe_failures(trials) +
              (by_configs ? suspicion(trials, job_.references.configs) : ""));
  }

  void conclude_shard(const SearchOutcome& outcome) {
    warn_of_failures(outcome.trials);
    const Podium podium = without_final(job_, outcome.trials);
    if (podium.best) announce(podium);
  }

  void announce(const Podium& podium) {
    result_.best = measured(podium.finalists[*podium.best]);
    result_.tie = podium.tie;
    if (podium.general) result_.general = measured(podium.finalists[*podium.general]);
    if (podium.default_config)
      result_.default_config = measured(podium.finalists[*podium.default_config]);
  }

  void conclude(const SearchSpace& searched, const SearchOutcome& outcome, JournalWriter& journal) {
    const Timed timed(result_.seconds.final);
    Podium podium;
    Peaks peaks;
    try {
      if (!result_.stopped) podium = hold_final(job_, searched, outcome.trials, stored_);
      if (podium.best && !result_.journal.empty()) peaks = device_peaks(job_, target_);
    } catch (const Stopped&) {
      result_.stopped = true;
    }
    for (const Trial& finalist : podium.finalists) {
      // So that the next run does not invite it again.
      if (finalist.status == Status::wrong || finalist.status == Status::crash)
        journal.add(finalist);
    }
    if (result_.stopped) podium = without_final(job_, outcome.trials);
    if (!podium.best && result_.stopped) throw Stopped();
    if (!podium.best)
      throw_all_failed(job_, outcome.trials.empty() ? podium.finalists : outcome.trials);
    warn_of_failures(outcome.trials);

    if (options_.refresh && !podium.stored_works) {
      throw Error(
          fmt::format("{}: the stored config {} no longer applies or works. Its entry is left as "
                      "it is: tune the problem again",
                      describe(job_.workload, job_.problem), to_string(stored_->best.config)));
    }

    announce(podium);
    if (!result_.stopped)
      journal.add(FinalRecord{result_.best.config, podium.finalists, podium.source, peaks});
    // Only a final may replace a stored winner.
    if ((result_.stopped && stored_ != nullptr) || podium.stored_stays) return;
    if (stored_ != nullptr && stored_->found.reference != "none" && !options_.verify)
      job_.warn("the stored config was verified, and its entry gives way to one that is not");
    save_entry(path_, job_.workload.name(), job_.device,
               entry_for(job_, target_, podium, result_, stored_));
    result_.saved = path_;
  }

  const double start_ = now();
  const TuningSetup& setup_;
  const Target& target_;
  TuneOptions options_;
  Job job_;
  LaunchOptions lookup_;
  Catalog catalog_;
  std::string path_;
  CacheState cache_;
  const TunedEntry* stored_ = nullptr;
  TuneResult result_;
};

}  // namespace

TuneResult tune_problem(const Workload& workload, const Settings& problem,
                        const TuneOptions& options, const TuningSetup& setup) {
  check(options);
  return Tuning(workload, workload.problem(problem, setup.target.device), options, setup).run();
}

}  // namespace hone::detail
