#include "tuner/tuning/verdicts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/tuning/failures.hpp"

namespace hone::detail {

bool retract(const Job& job, const std::string& path, const TunedEntry& stored,
             const std::vector<Trial>& trials) {
  const auto failure_of = [&](const TunedConfig& tuned) -> const Trial* {
    const auto found = std::ranges::find_if(trials, [&](const Trial& trial) {
      return is_proved_wrong(trial) && job.space.find(tuned.config) == job.space.find(trial.config);
    });
    return found != trials.end() ? &*found : nullptr;
  };
  if (const Trial* failure = failure_of(stored.best)) {
    withdraw_entry(path, job.workload.name(), job.device, stored, failure->message);
    job.warn(fmt::format("the stored config {} is withdrawn, since it is wrong: {}",
                         to_string(stored.best.config), failure->message));
    return true;
  }
  if (stored.general && failure_of(*stored.general) != nullptr) {
    TunedEntry rest = stored;
    rest.general.reset();
    save_entry(path, job.workload.name(), job.device, rest);
  }
  return false;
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
    }
  }
  return trials;
}

}  // namespace hone::detail
