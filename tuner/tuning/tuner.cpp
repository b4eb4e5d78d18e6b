// Tuning one problem, from the checks before it to the saved entry.

#include <fmt/core.h>

#include <algorithm>

#include "dsl/describe/hash.hpp"
#include "dsl/describe/workload.hpp"
#include "runtime/execute/timer.hpp"
#include "runtime/execute/verify.hpp"
#include "runtime/launch/arguments.hpp"
#include "runtime/launch/lookup.hpp"
#include "runtime/store/paths.hpp"
#include "tuner/search/search.hpp"
#include "tuner/tuning/failures.hpp"
#include "tuner/tuning/final.hpp"
#include "tuner/tuning/priors.hpp"
#include "tuner/tuning/search_run.hpp"
#include "tuner/workers/clock.hpp"

namespace hone {
namespace detail {
namespace {

void check(const TuneOptions& options) {
  if (options.budget && *options.budget < 1) throw UsageError("the budget must be 1 or more");
  if (options.seconds && !(*options.seconds > 0)) throw UsageError("the time must be above 0");
  if (!(options.timeout_seconds > 0)) throw UsageError("the timeout must be above 0");
}

std::string today() {
  const std::time_t time = std::time(nullptr);
  std::tm date{};
  gmtime_r(&time, &date);
  return fmt::format("{}-{:02}-{:02}", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

Measured measured(const Trial& trial) {
  return {trial.config, trial.timing.median_us, trial.timing.spread_us};
}

TunedConfig tuned(const Trial& trial) {
  return {trial.config, trial.timing.median_us, trial.timing.spread_us, trial.fingerprint};
}

class Tuning {
 public:
  Tuning(Context& context, Evaluator& evaluator, const Workload& workload, const Settings& problem,
         const TuneOptions& options, bool installed_configs)
      : context_(context),
        options_(options),
        job_{workload, problem, context.info, options, workload.space(problem, context.info),
             evaluator},
        lookup_{.configs = configs_folder(options.configs),
                .installed_configs = installed_configs,
                .warn = options.warn},
        catalog_(workload.name(), lookup_),
        path_(tuned_file_path(lookup_.configs, workload.name(), context.info)),
        cache_(cache_state_for(context.info, options.cache)) {}

  TuneResult run(const Stream* stream, RawArguments arguments) && {
    const double start = now();
    if (options_.skip_if_tuned && is_tuned()) return skipped();
    check_can_save(path_, job_.workload.name(), job_.device);
    find_stored();
    const NamedStrategy& strategy = find_strategy(options_.strategy, options_.strategies);
    const SearchSpace space(sliced(job_.space, options_.slice));
    result_.journal = journal_path();
    JournalContents earlier = read_journal(result_.journal);
    if (!earlier.damage.empty()) job_.warn(earlier.damage);

    const std::vector<Slot> slots = argument_slots(job_.workload, job_.problem);
    check_memory(slots, job_.device);
    if (stream != nullptr) check_arguments(job_.workload.name(), slots, context_, arguments);
    const HostData data(slots);
    job_.evaluator.begin(data, {cache_, options_.timeout_seconds, options_.should_stop});
    const std::shared_ptr<void> in_use(nullptr, [&](void*) { job_.evaluator.end(); });
    stream != nullptr ? data.download(*stream, arguments)
                      : data.generate(job_.workload, job_.problem);
    const Conditions conditions = expect_outputs(data);

    const auto section = std::ranges::find(earlier.sections, conditions.id(), &JournalSection::id);
    const bool resumes = section != earlier.sections.end();
    JournalWriter journal(result_.journal, conditions, resumes);
    result_.seconds.setup = now() - start;

    SearchOutcome outcome;
    if (!options_.refresh) {
      std::vector<Prior> priors = priors_nearby(job_.workload, job_.problem, job_.device, catalog_);
      priors.insert(priors.begin(), options_.priors.begin(), options_.priors.end());
      outcome = run_search(job_, space, strategy, priors,
                           resumes ? section->trials : std::vector<Trial>{}, journal);
      account_for(outcome, now() - start);
    }
    conclude(outcome, journal);
    return std::move(result_);
  }

 private:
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
    const Target target{job_.device, context_.toolchain(), context_.driver};
    return look_up(job_.workload, job_.problem, target, lookup_, catalog_).choice.match ==
           Match::exact;
  }

  TuneResult skipped() {
    find_stored();
    const auto as_measured = [](const TunedConfig& c) {
      return Measured{c.config, c.time_us, c.spread_us};
    };
    TuneResult result{.best = as_measured(stored_->best), .skipped = true};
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
      prepare_folder_of(path);
      return path;
    } catch (const UsageError& error) {
      job_.warn(fmt::format("no journal is kept, so this run cannot be resumed: {}", error.what()));
      return "";
    }
  }

  Conditions expect_outputs(const HostData& data) {
    const WorkloadModel& model = job_.workload.model();
    const auto asked = data.run_host_reference(job_.workload, job_.problem);
    // A verdict is reused only while what it was judged by is the same.
    Hasher inputs;
    inputs << data.hash(model.has_reference);
    if (asked) inputs << fmt::format("{:.3g} {:.3g}", asked->absolute, asked->relative);
    if (!model.has_reference) {
      const PlanData reference = make_reference_plan(job_.workload, job_.problem, job_.device);
      reference.check_limits(job_.device);
      job_.evaluator.run_reference(reference);
      inputs << reference.fingerprint();
    }
    job_.evaluator.expect(tolerances_for(data, asked));
    return {job_.workload.name(), job_.problem,
            job_.device,          context_.toolchain(),
            context_.driver,      std::string(to_string(cache_)),
            inputs.digest(),      job_.space.config(job_.space.default_point())};
  }

  void account_for(const SearchOutcome& outcome, double elapsed) {
    result_.reused = outcome.reused;
    result_.evaluated = std::ssize(outcome.trials) - outcome.reused;
    result_.failed = count_failures(outcome.trials);
    TuneSeconds& seconds = result_.seconds;
    seconds.setup += job_.evaluator.setup_seconds;
    seconds.search = outcome.seconds;
    seconds.verify = job_.evaluator.verify_seconds;
    seconds.measure = job_.evaluator.measure_seconds;
    seconds.compile = std::max(elapsed - seconds.setup - seconds.verify - seconds.measure, 0.0);
  }

  void conclude(const SearchOutcome& outcome, JournalWriter& journal) {
    const Timed timed(result_.seconds.final);
    result_.stopped = outcome.stopped;
    Podium podium;
    try {
      if (!result_.stopped) podium = hold_final(job_, outcome.trials, stored_);
    } catch (const Stopped&) {
      result_.stopped = true;
    }
    if (result_.stopped) podium = without_final(job_, outcome.trials);
    if (!podium.best && result_.stopped) throw Stopped();
    if (!podium.best)
      throw_all_failed(job_, outcome.trials.empty() ? podium.finalists : outcome.trials);
    if (result_.failed.total() > 0) job_.warn(describe_failures(outcome.trials));

    if (options_.refresh && !podium.stored_works) {
      throw Error(
          fmt::format("{}: the stored config {} no longer applies or works. Its entry is left as "
                      "it is: tune the problem again",
                      describe(job_.workload, job_.problem), to_string(stored_->best.config)));
    }

    const Trial& best = podium.finalists[*podium.best];
    result_.best = measured(best);
    result_.tie = podium.tie;
    if (podium.general) result_.general = measured(podium.finalists[*podium.general]);
    if (podium.default_config)
      result_.default_config = measured(podium.finalists[*podium.default_config]);
    if (!result_.stopped) journal.add_final(podium.finalists, best.config);
    // Only a final may replace a stored winner.
    if (result_.stopped && stored_ != nullptr) return;
    save_entry(path_, job_.workload.name(), job_.device, entry(podium));
    result_.saved = path_;
  }

  [[nodiscard]] TunedEntry entry(const Podium& podium) const {
    const WorkloadModel& model = job_.workload.model();
    TunedEntry result{job_.problem, tuned(podium.finalists[*podium.best])};
    if (podium.general) result.general = tuned(podium.finalists[*podium.general]);
    if (result_.default_config) result.default_time_us = result_.default_config->time_us;
    Provenance& found = result.found;
    if (options_.refresh) {
      found = stored_->found;
    } else {
      found = {.strategy = options_.strategy,
               .budget = options_.budget,
               .trials = result_.evaluated + result_.reused,
               .seed = static_cast<std::int64_t>(options_.seed)};
    }
    found.toolchain = context_.toolchain();
    found.driver = context_.driver;
    found.cache = to_string(cache_);
    found.reference = model.has_reference ? "host" : model.has_reference_plan ? "plan" : "default";
    found.date = today();
    found.final = !result_.stopped;
    return result;
  }

  Context& context_;
  const TuneOptions& options_;
  Job job_;
  LaunchOptions lookup_;
  Catalog catalog_;
  std::string path_;
  CacheState cache_;
  const TunedEntry* stored_ = nullptr;
  TuneResult result_;
};

}  // namespace
}  // namespace detail

struct Tuner::State {
  Device device;
  detail::Evaluator evaluator;

  TuneResult tune(const Workload& workload, const Settings& given, const TuneOptions& options,
                  bool installed_configs, const Stream* stream, detail::RawArguments arguments) {
    detail::check(options);
    const Settings problem = workload.problem(given, device.info());
    return detail::Tuning(device.context(), evaluator, workload, problem, options,
                          installed_configs)
        .run(stream, arguments);
  }
};

Tuner::Tuner(Device device, int jobs)
    : state_(new State{device, detail::Evaluator(device.context(), jobs)}) {}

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
