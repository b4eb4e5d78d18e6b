#include "tuner/tuning/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/tuning/failures.hpp"
#include "tuner/tuning/metrics.hpp"
#include "tuner/tuning/observers.hpp"

namespace hone::detail {

namespace {

bool has_its_terms(const Job& job, const TunedEntry& stored, bool data_is_generated) {
  const TuneOptions& options = job.options;
  const Provenance& found = stored.found;
  if (found.is_on_given_data() && data_is_generated) return false;
  // A fault or a changed guard is wrong on any terms, and a refresh is asked to judge the entry.
  if (!options.verify || options.refresh) return true;
  const auto bounds = [](const std::optional<Tolerance>& tolerance) {
    return tolerance ? std::pair(tolerance->absolute, tolerance->relative) : std::pair(-1.0, -1.0);
  };
  // One that the caller names now is a correction.
  const bool has_lost_its_reference =
      found.reference == "config" && !options.reference_config && !job.references.configs.empty() &&
      std::ranges::count(job.references.configs, stored.best.reference_config) == 0;
  return found.reference != "none" && bounds(options.tolerance) == bounds(found.tolerance) &&
         std::ranges::is_permutation(options.reference_per, found.reference_per) &&
         !has_lost_its_reference;
}

}  // namespace

bool retract(const Job& job, const std::string& path, const TunedEntry& stored,
             bool data_is_generated, const std::vector<Trial>& finalists,
             const std::vector<Trial>& trials) {
  if (!has_its_terms(job, stored, data_is_generated)) return false;
  const auto withdraw_if_wrong = [&](const TunedEntry& entry) {
    const auto is_its = [&](const Trial& trial) {
      return job.space.find(entry.best.config) == job.space.find(trial.config);
    };
    // A stored config whose trial has crashed has had another chance in the final.
    const auto finalist = std::ranges::find_if(finalists, is_its);
    const auto trial = std::ranges::find_if(trials, is_its);
    const Trial* failure = finalist != finalists.end() && is_proved_wrong(*finalist) ? &*finalist
                           : trial != trials.end() && trial->status == Status::wrong ? &*trial
                                                                                     : nullptr;
    if (failure == nullptr) return false;
    withdraw_entry(path, job.workload.name(), job.device, entry, failure->message);
    job.warn(fmt::format("the stored config {} is withdrawn, since it is wrong: {}",
                         to_string(entry.best.config), failure->message));
    return true;
  };
  if (withdraw_if_wrong(stored)) return true;
  if (stored.general) withdraw_if_wrong(stored.of_general());
  return false;
}

void share_observations(const Job& job, std::vector<Trial>& trials, const Finalists& finalists,
                        JournalWriter& journal) {
  const std::vector<std::string> costly = costly_observers(job);
  for (const Trial& finalist : finalists.trials()) {
    const auto trial = std::ranges::find(trials, finalist.config, &Trial::config);
    if (trial == trials.end() || !trial->time() || !finalist.time() || is_seen_by(*trial, costly))
      continue;
    add_observed(job.options, *trial, finalist.metrics);
    derive_metrics(job.options, *trial);
    journal.add(*trial);
    tell_caller(job.options, *trial);
  }
}

std::vector<Trial> with_verdicts(const Job& job, std::vector<Trial> trials,
                                 const Finalists& finalists, JournalWriter& journal) {
  for (const Trial& finalist : finalists.trials()) {
    if (finalist.status == Status::ok) continue;
    // So that the next run does not invite it again.
    if (is_proved_wrong(finalist)) journal.add(finalist);
    for (Trial& trial : trials) {
      if (trial.status != Status::ok || runner_key(job, trial) != runner_key(job, finalist))
        continue;
      trial.status = finalist.status;
      trial.message = finalist.message;
      tell_caller(job.options, trial);
    }
  }
  return trials;
}

}  // namespace hone::detail
