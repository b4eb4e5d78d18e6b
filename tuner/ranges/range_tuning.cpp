#include "tuner/ranges/range_tuning.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/describe/workload.hpp"
#include "runtime/launch/staleness.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/verify/verify.hpp"
#include "support/warn.hpp"
#include "tuner/ranges/exploration.hpp"
#include "tuner/ranges/outcome.hpp"
#include "tuner/ranges/relatives.hpp"
#include "tuner/ranges/resume.hpp"
#include "tuner/tuning/entry.hpp"
#include "tuner/tuning/failures.hpp"
#include "tuner/tuning/limits.hpp"
#include "tuner/tuning/options.hpp"

namespace hone::detail {
namespace {

void check_range_options(const TuneOptions& options) {
  check_options(options);
  const char* refused = options.objective          ? "an objective"
                        : !options.metrics.empty() ? "metrics"
                        : !options.observe.empty() ? "observers"
                        : !options.pareto.empty()  ? "a front"
                        : options.on_trial || !options.earlier.empty()
                            ? "on_trial or earlier trials"
                        : options.repeats                   ? "a number of repeats"
                        : !options.strategy_options.empty() ? "a strategy's options"
                        : options.shard                     ? "a shard"
                        : options.reference_config          ? "a reference config"
                        : !options.reference_per.empty()    ? "a reference per value"
                                                            : nullptr;
  if (refused != nullptr) throw UsageError(fmt::format("a range cannot be tuned with {}", refused));
}

class RangeTuning {
 public:
  RangeTuning(const RangeTask& task, TuneOptions options, const TuningSetup& setup)
      : workload_(task.workload),
        options_(std::move(options)),
        setup_(setup),
        device_(setup.target.device),
        domain_(workload_, whole_range(workload_, task.range, device_), device_, task.recorded),
        lookup_{.configs = configs_folder(options_.configs),
                .installed_configs = setup.installed_configs,
                .warn = options_.warn},
        files_(setup.files != nullptr ? *setup.files : own_files_),
        catalog_(workload_, lookup_, &files_.tuned),
        path_(tuned_file_path(lookup_.configs, workload_.name(), device_)),
        result_{domain_.range} {}

  RangeResult run() && {
    const Watch watch = watch_for_stop(options_);
    find_stored();
    if (options_.skip_if_tuned && is_tuned()) {
      result_.skipped = true;
      report(*stored_);
      return std::move(result_);
    }
    check_can_save(path_, workload_.name(), device_, &files_.tuned);
    find_strategy(options_.strategy, options_.strategies);
    result_.journal = journal_path(
        options_, default_journal(workload_.name(), {{"range", key_of(domain_.range)}}, device_),
        files_.journal);
    RangeWork work(workload_, domain_, options_, setup_, result_.journal);
    setup_.evaluator.wake();
    if (!options_.refresh) work.relative = nearest_relative(workload_, domain_, device_, catalog_);
    const Outcome outcome = search(work);
    const Evidence& evidence = work.evidence;
    result_.problems = evidence.timed_count();
    result_.evaluated = evidence.trials - result_.reused;
    result_.failed = count_failures(evidence.failures);
    withdraw_wrong_configs(evidence);
    if (outcome.configs.empty()) throw_without_configs(evidence);
    if (!evidence.failures.empty())
      work.warn(describe_failures(evidence.failures, evidence.trials + evidence.checks));
    save(work, outcome);
    result_.seconds = work.elapsed();
    return std::move(result_);
  }

 private:
  /// A refresh holds a range to the terms that it was tuned on, unless the caller sets others.
  void find_stored() {
    for (const auto& file : catalog_.of_device(device_)) {
      if (stored_ == nullptr) stored_ = file->find(domain_.range);
    }
    has_usual_terms_ = options_.verify && !options_.tolerance;
    if (stored_ != nullptr && has_usual_terms_)
      withdrawn_ = standing_withdrawals(workload_, *stored_, device_);
    if (!options_.refresh) return;
    if (stored_ == nullptr) {
      throw UsageError(fmt::format("{} {}: there is no such range to refresh on {}",
                                   workload_.name(), describe(domain_.range), device_.name));
    }
    options_.verify &= stored_->found.reference != "none";
    if (!options_.tolerance) options_.tolerance = stored_->found.tolerance;
  }

  [[nodiscard]] bool is_tuned() const {
    return stored_ != nullptr && stored_->range.max_configs == domain_.range.max_configs &&
           staleness(workload_, *stored_, setup_.target).empty();
  }

  Outcome search(RangeWork& work) {
    try {
      const JournalContents& earlier = files_.journal.read(result_.journal);
      if (!earlier.damage.empty()) work.warn(earlier.damage);
      for (const WithdrawnConfig& record : withdrawn_) work.evidence.bar(record.config.config);
      resume_range(work, earlier);
      result_.reused = work.evidence.trials;
      return settle_range(work, explore_range(work, catalog_), stored_);
    } catch (const Stopped&) {
      result_.stopped = true;
      return outcome_so_far(work.evidence, domain_.range.max_configs);
    }
  }

  /// At once, whether or not a new range is then saved.
  void withdraw_wrong_configs(const Evidence& evidence) {
    if (stored_ == nullptr || !has_usual_terms_) return;
    TunedRange marked = *stored_;
    for (const RangeConfig& own : stored_->configs) {
      const auto proof = std::ranges::find_if(evidence.failures, [&](const Trial& trial) {
        return is_proved_wrong(trial) && trial.config == own.config;
      });
      if (proof != evidence.failures.end() && !marked.has_withdrawn(own))
        withdrawn_.push_back(marked.withdrawn.emplace_back(WithdrawnConfig{own, proof->message}));
    }
    if (marked.withdrawn.size() == stored_->withdrawn.size()) return;
    save_range(path_, workload_.name(), device_, marked, &files_.tuned);
    warn(options_.warn,
         fmt::format("a stored config of the range is wrong, and is withdrawn in {}", path_));
  }

  [[noreturn]] void throw_without_configs(const Evidence& evidence) const {
    if (result_.stopped) throw Stopped();
    const std::string reason =
        !evidence.failures.empty()
            ? describe_failures(evidence.failures, evidence.trials + evidence.checks)
        : options_.refresh ? "none of the stored ones applies any more"
                           : "all that were tried have their sizes baked in";
    throw Error(fmt::format("{} {}: no config serves the range: {}", workload_.name(),
                            describe(domain_.range), reason));
  }

  void report(const TunedRange& tuned) {
    for (const RangeConfig& own : tuned.configs) result_.configs.push_back(own.config);
    if (const auto& held = tuned.held_out)
      result_.held_out = {held->problems, held->mean, held->worst};
  }

  [[nodiscard]] TunedRange tuned_range(const Evidence& evidence, const Outcome& outcome) const {
    TunedRange tuned{domain_.range, {}, outcome.selector, outcome.held_out};
    for (const int number : outcome.configs) {
      const Evidence::Config& own = evidence.configs[number];
      const Settings problem = domain_.problem(own.verified_at);
      tuned.configs.push_back(
          {own.settings, own.verified_at,
           make_plan(workload_, problem, own.settings, device_).code_fingerprint()});
    }
    const Verification terms{options_.verify, options_.tolerance};
    tuned.reference_fingerprint =
        reference_fingerprint(workload_, domain_.problem(tuned.configs[0].at), device_, terms);
    tuned.found = provenance_for(options_, setup_.target, evidence.trials,
                                 stored_ != nullptr ? &stored_->found : nullptr);
    tuned.found.reference = reference_kind(workload_, terms);
    tuned.found.verified_on = outcome.verified_on;
    tuned.found.final = !result_.stopped;
    tuned.withdrawn = withdrawn_;
    return tuned;
  }

  void save(RangeWork& work, const Outcome& outcome) {
    const TunedRange tuned = tuned_range(work.evidence, outcome);
    report(tuned);
    result_.kept = outcome.is_stored;
    work.writer_for(domain_.problem(tuned.configs[0].at))
        .add(record_of(work.evidence, outcome, tuned));
    // Only one that has been checked may replace a stored one.
    if (result_.stopped && stored_ != nullptr) return;
    save_range(path_, workload_.name(), device_, tuned, &files_.tuned);
    result_.saved = path_;
  }

  const Workload& workload_;
  TuneOptions options_;
  const TuningSetup& setup_;
  const DeviceInfo& device_;
  Domain domain_;
  LaunchOptions lookup_;
  SweepFiles own_files_;
  SweepFiles& files_;
  Catalog catalog_;
  std::string path_;
  const TunedRange* stored_ = nullptr;
  /// A failure at another tolerance proves nothing of the stored configs.
  bool has_usual_terms_ = true;
  std::vector<WithdrawnConfig> withdrawn_;
  RangeResult result_;
};

}  // namespace

RangeResult tune_task(const RangeTask& task, const TuneOptions& options, const TuningSetup& setup) {
  check_range_options(options);
  return RangeTuning(task, options, setup).run();
}

}  // namespace hone::detail
