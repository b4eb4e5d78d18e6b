#include "tuner/tuning/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/describe/workload.hpp"
#include "dsl/tiles/schedule/warning.hpp"
#include "runtime/launch/lookup.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/observe/observers.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/verify/verify.hpp"
#include "support/clock.hpp"
#include "support/hash.hpp"
#include "tuner/search/search.hpp"
#include "tuner/tuning/compile_ahead.hpp"
#include "tuner/tuning/dissent.hpp"
#include "tuner/tuning/entry.hpp"
#include "tuner/tuning/failures.hpp"
#include "tuner/tuning/final.hpp"
#include "tuner/tuning/limits.hpp"
#include "tuner/tuning/metrics.hpp"
#include "tuner/tuning/observers.hpp"
#include "tuner/tuning/options.hpp"
#include "tuner/tuning/peaks.hpp"
#include "tuner/tuning/priors.hpp"
#include "tuner/tuning/references.hpp"
#include "tuner/tuning/search_run.hpp"
#include "tuner/tuning/second_round.hpp"
#include "tuner/tuning/slice.hpp"
#include "tuner/tuning/stored.hpp"
#include "tuner/tuning/verdicts.hpp"

namespace hone::detail {
namespace {

Measured measured(const Trial& trial) {
  return {trial.config, trial.timing.median_us, trial.timing.spread_us, trial.all_metrics()};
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
        files_(setup.files != nullptr ? *setup.files : own_files_),
        catalog_(workload, lookup_, &files_.tuned),
        path_(tuned_file_path(lookup_.configs, workload.name(), target_.device)),
        cache_(cache_state_for(target_.device, options.cache)) {}

  TuneResult run() && {
    const Watch watch = watch_for_stop(options_);
    job_.is_live = setup_.live != nullptr;
    complete_objectives(options_, job_.workload, job_.space);
    stored_ = find_stored(job_, catalog_, true);
    if (!stored_.entry && !is_surely_beside()) stored_ = find_stored(job_, catalog_, false);
    if (options_.skip_if_tuned && is_tuned()) return skipped();
    if (!options_.shard) check_can_save(path_, job_.workload.name(), job_.device, &files_.tuned);
    if (const std::string text = tiling::warning_of(job_.space); !text.empty()) job_.warn(text);
    if (options_.refresh) verify_as_stored();
    const NamedStrategy& strategy = find_strategy(options_.strategy, options_.strategies);
    const SearchSpace whole = slice_to_search(job_.space, options_);
    const auto space = shard_to_search(whole, options_);
    result_.journal = journal_path(
        options_, default_journal(job_.workload.name(), job_.problem, job_.device), files_.journal);
    const JournalContents& earlier = files_.journal.read(result_.journal);
    if (!earlier.damage.empty()) job_.warn(earlier.damage);

    const std::vector<Slot> slots = argument_slots(job_.workload, job_.problem);
    check_memory(slots, job_.device);
    job_.evaluator.wake();
    DataSets data(job_, slots,
                  {.cache = cache_,
                   .timeout_seconds = options_.timeout_seconds,
                   .compile_timeout_seconds = compile_limit(options_),
                   .repeats = options_.repeats.value_or(0)},
                  setup_.inputs);
    Hasher inputs = take_in(data);
    inputs << choose_references(job_, whole, data.host(), [&] {
      if (earlier.sections.empty() && space && !options_.refresh)
        compile_ahead(job_, *space, strategy);
    });
    open_observers(job_);
    // Times that were taken beside a running program are no good to a tuning that has the device.
    if (setup_.live != nullptr) inputs << "live";
    const Conditions conditions{job_.workload.name(),
                                job_.problem,
                                job_.device,
                                target_.toolchain,
                                target_.driver,
                                std::string(to_string(cache_)),
                                inputs.digest(),
                                job_.space.config(job_.space.default_point()),
                                work_of(job_.workload, job_.problem)};

    result_.tuning = conditions.id();
    const auto section = std::ranges::find(earlier.sections, result_.tuning, &JournalSection::id);
    const bool resumes = section != earlier.sections.end();
    const bool is_needed = !options_.journal.empty() || options_.shard;
    JournalWriter journal(
        result_.journal, conditions, resumes,
        is_needed ? Warn() : [&](const std::string& text) { job_.warn(text); });
    SearchOutcome outcome;
    if (!options_.refresh && space) {
      std::vector<Prior> priors = priors_nearby(job_.workload, job_.problem, job_.device, catalog_);
      priors.insert(priors.begin(), options_.priors.begin(), options_.priors.end());
      outcome = run_search(job_, *space, strategy, priors,
                           resumes ? section->trials : std::vector<Trial>{}, journal);
    }
    try {
      if (!outcome.stopped) hold_second_round(job_, outcome.trials, outcome.seconds_left, journal);
    } catch (const Stopped&) {
      outcome.stopped = true;
      job_.evaluator.cancel();
    }
    account_for(outcome);
    options_.shard ? conclude_shard(outcome) : conclude(whole, outcome.trials, data, journal);
    return std::move(result_);
  }

 private:
  /// Whether a derived metric reads an observer shows only once there is a trial.
  [[nodiscard]] bool is_surely_beside() const {
    const auto& objective = options_.objective;
    return !options_.pareto.empty() ||
           (objective && !objective->cost && !observer_of(objective->name).empty() &&
            std::ranges::count(options_.observe, observer_of(objective->name)) > 0 &&
            std::ranges::count(options_.metrics, objective->name, &TuneOptions::Metric::name) == 0);
  }

  void settle_place(const std::vector<Trial>& trials) {
    const auto working = std::ranges::find(trials, Status::ok, &Trial::status);
    if (working != trials.end() && options_.pareto.empty())
      stored_ = find_stored(job_, catalog_, needs(job_, *working, options_.observe));
  }

  /// A refresh holds an entry to the terms that it was tuned on, unless the caller sets others.
  void verify_as_stored() {
    if (!stored_.entry) {
      throw UsageError(fmt::format("{}: there is no stored config to refresh on {}",
                                   describe(job_.workload, job_.problem), job_.device.name));
    }
    const Provenance& found = stored_.entry->found;
    // Its place would go to a config that an observer has chosen.
    if (!stored_.is_front && !options_.observe.empty() &&
        found.objective != objective_name(options_)) {
      throw UsageError(fmt::format("{}: there is no stored config for {} to refresh on {}",
                                   describe(job_.workload, job_.problem), objective_name(options_),
                                   job_.device.name));
    }
    if (!found.objective.empty() && !options_.objective) {
      throw UsageError(fmt::format("{}: it was tuned for the objective {}; give that again",
                                   describe(job_.workload, job_.problem), found.objective));
    }
    if (found.reference == "none") options_.verify = false;
    if (!options_.tolerance) options_.tolerance = found.tolerance;
    if (options_.reference_per.empty()) options_.reference_per = found.reference_per;
    if (!options_.reference_config && found.reference == "config" && options_.verify &&
        reference_kind(job_.workload, {}) == "default")
      options_.reference_config = stored_.entry->best.reference_config;
  }

  bool is_tuned() {
    const auto is_fine = [&](const TunedEntry& entry) { return is_current(job_, target_, entry); };
    if (!stored_.entry) return false;
    if (stored_.is_front)
      return stored_.has_own_directions && is_fine(*stored_.entry) &&
             std::ranges::all_of(stored_.others, is_fine);
    if (!options_.observe.empty() && stored_.entry->found.objective != objective_name(options_))
      return false;
    return look_up(job_.workload, job_.problem, target_, lookup_, catalog_).choice.match ==
           Match::exact;
  }

  TuneResult skipped() {
    const auto as_measured = [](const TunedConfig& c) {
      return Measured{c.config, c.time_us, c.spread_us, {{"time_us", c.time_us}}};
    };
    TuneResult result{.best = as_measured(stored_.entry->best),
                      .skipped = true,
                      .reference = stored_.entry->found.reference};
    result.reference_config = stored_.entry->best.reference_config;
    if (!result.reference_config && result.reference == "default")
      result.reference_config = job_.space.config(job_.space.default_point());
    result.front = stored_.measured;
    if (!result.front.empty()) result.best = result.front.front();
    result.verified_on = stored_.entry->found.verified_on;
    if (stored_.entry->general) result.general = as_measured(*stored_.entry->general);
    return result;
  }

  /// A verdict is reused only while the result, a hash of the inputs and of what outputs are judged
  /// by, is the same.
  Hasher take_in(const DataSets& data) {
    Hasher inputs;
    const WorkloadModel& model = job_.workload.model();
    inputs << data.host().hash(options_.verify && model.has_reference);
    for (std::size_t i = 0; i < data.tolerances().size(); ++i) {
      const auto& tolerance = data.tolerances()[i];
      inputs << (tolerance ? fmt::format("{:.3g} {:.3g}", tolerance->absolute, tolerance->relative)
                           : "");
      const Slot& slot = data.host().slots()[i];
      const bool is_judged = std::ranges::count(model.judged, int(i)) > 0;
      if (options_.verify && slot.is_written() && (is_compared(tolerance) || is_judged))
        result_.compared.push_back(slot.name);
    }
    if (!model.judged.empty()) inputs << model.reference_version();
    if (options_.verify) result_.verified_on = {data.is_generated() ? "generated" : "given"};
    result_.scalars = data.host().scalars();
    result_.seconds.setup = now() - start_;
    return inputs;
  }

  void account_for(const SearchOutcome& outcome) {
    result_.reference =
        reference_kind(job_.workload, {options_.verify, {}, options_.reference_config});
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
    if (count_failures(trials).total() == 0) return;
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
    const Verification terms = verification_of(job_, result_.best.config);
    result_.reference = reference_kind(job_.workload, terms);
    if (!job_.references.configs.empty()) {
      result_.reference_config =
          terms.reference_config.value_or(job_.space.config(job_.space.default_point()));
    }
    for (const DataSet set : podium.passed)
      result_.verified_on.push_back(enumerator_names<DataSet>()[int(set)]);
    for (const std::size_t i : podium.front) result_.front.push_back(measured(podium.finalists[i]));
    if (stored_.is_front && podium.front.empty()) result_.front = {result_.best};
    if (podium.general && !stored_.is_front)
      result_.general = measured(podium.finalists[*podium.general]);
    if (podium.default_config)
      result_.default_config = measured(podium.finalists[*podium.default_config]);
  }

  void conclude(const SearchSpace& searched, const std::vector<Trial>& searched_trials,
                DataSets& data, JournalWriter& journal) {
    const Timed timed(result_.seconds.final);
    settle_place(searched_trials);
    std::vector<Settings> guests;
    guests.reserve(stored_.others.size() + 1);
    for (const TunedEntry& entry : stored_.others) guests.push_back(entry.best.config);
    if (setup_.live != nullptr) guests.push_back(setup_.live->incumbent);
    Finalists finalists(job_, data);
    Podium podium;
    Peaks peaks;
    try {
      if (!result_.stopped) check_for_dissent(job_, searched_trials);
      if (!result_.stopped)
        podium = hold_final(job_, finalists, searched, searched_trials, stored_.get(), guests);
      if (podium.best && !result_.journal.empty() && setup_.live == nullptr)
        peaks = device_peaks(job_, target_);
    } catch (const Stopped&) {
      result_.stopped = true;
    }
    if (std::ranges::count(searched_trials, Status::ok, &Trial::status) == 0)
      settle_place(finalists.trials());
    std::vector<Trial> trials = with_verdicts(job_, searched_trials, finalists, journal);
    share_observations(job_, trials, finalists, journal);
    result_.failed = count_failures(trials);
    const auto withdraw_if_wrong = [&](const TunedEntry& entry) {
      return retract(job_, path_, entry, data.is_generated(), finalists.trials(), trials);
    };
    const bool is_withdrawn = stored_.entry && withdraw_if_wrong(*stored_.entry);
    std::ranges::for_each(stored_.others, withdraw_if_wrong);
    if (result_.stopped && job_.is_live)
      std::erase_if(trials,
                    [&](const Trial& trial) { return trial.config != setup_.live->leader(); });
    if (result_.stopped) podium = without_final(job_, trials);
    if (!podium.best && result_.stopped) throw Stopped();
    if (!podium.best)
      throw_all_failed(job_, trials.empty() ? finalists.trials() : trials, result_.scalars);
    warn_of_failures(searched_trials);
    warn_of_blind_spots(job_, podium.survey);

    if (options_.refresh && !podium.stored_works) {
      throw Error(
          fmt::format("{}: the stored config {} no longer applies or works. Its entry is {}: tune "
                      "the problem again",
                      describe(job_.workload, job_.problem), to_string(stored_.entry->best.config),
                      is_withdrawn ? "withdrawn" : "left as it is"));
    }

    announce(podium);
    if (!result_.stopped) journal.add(record_of(podium, peaks));
    // Only a final, or a race in a program's own launches, may replace a stored winner.
    if ((result_.stopped && stored_.entry && !is_withdrawn && !job_.is_live) || podium.stored_stays)
      return;
    if (stored_.entry && stored_.entry->found.reference != "none" && !options_.verify)
      job_.warn("the stored config was verified, and its entry gives way to one that is not");
    save(podium);
  }

  [[nodiscard]] FinalRecord record_of(const Podium& podium, const Peaks& peaks) const {
    FinalRecord final{.winner = result_.best.config, .results = podium.finalists, .peaks = peaks};
    final.set_kernels(podium.kernels);
    if (options_.objective && !options_.objective->cost) final.axes = axes_of(options_);
    for (const std::size_t i : podium.front) final.front.push_back(podium.finalists[i].config);
    return final;
  }

  void save(const Podium& podium) {
    const TunedEntry entry = entry_for(job_, target_, podium, result_, stored_.get());
    if (stored_.is_front) {
      const TunedFront front = front_for(job_, podium, entry);
      // It was stopped ahead of the observers.
      if (front.points.empty() && result_.stopped) return;
      if (front.points.empty())
        throw Error(fmt::format("{} is NaN for every finalist, so none is saved",
                                objective_name(options_)));
      save_front(path_, job_.workload.name(), job_.device, front, &files_.tuned);
    } else {
      save_entry(path_, job_.workload.name(), job_.device, entry, &files_.tuned);
    }
    result_.saved = path_;
  }

  const double start_ = now();
  const TuningSetup& setup_;
  const Target& target_;
  TuneOptions options_;
  Job job_;
  LaunchOptions lookup_;
  SweepFiles own_files_;
  SweepFiles& files_;
  Catalog catalog_;
  std::string path_;
  CacheState cache_;
  Stored stored_;
  TuneResult result_;
};

}  // namespace

TuneResult tune_problem(const Workload& workload, const Settings& problem,
                        const TuneOptions& options, const TuningSetup& setup) {
  check_options(options);
  return Tuning(workload, workload.problem(problem, setup.target.device), options, setup).run();
}

}  // namespace hone::detail
