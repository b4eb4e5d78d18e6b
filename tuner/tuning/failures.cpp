#include "tuner/tuning/failures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/describe/workload.hpp"
#include "tuner/evaluate/process.hpp"

namespace hone::detail {

Failures count_failures(const std::vector<Trial>& trials) {
  const auto count = [&](Status status) {
    return std::ranges::count(trials, status, &Trial::status);
  };
  return {count(Status::compile), count(Status::launch), count(Status::crash),
          count(Status::timeout), count(Status::wrong)};
}

std::string describe_failures(const std::vector<Trial>& trials, std::optional<std::int64_t> total) {
  constexpr std::size_t longest_sample = 600;
  std::string text = fmt::format("{} of {} {} failed", count_failures(trials).total(),
                                 total.value_or(std::ssize(trials)), total ? "trials" : "configs");
  for (const Status status :
       {Status::compile, Status::launch, Status::crash, Status::timeout, Status::wrong}) {
    const auto sample = std::ranges::find(trials, status, &Trial::status);
    if (sample == trials.end()) continue;
    text += fmt::format("\n  {}: {}, such as {}: {}", to_string(status),
                        std::ranges::count(trials, status, &Trial::status),
                        to_string(sample->config), sample->message.substr(0, longest_sample));
    if (sample->message.starts_with(compile_timeout_mark))
      text += "; `--compile-timeout` raises that";
  }
  return text;
}

std::string suspicion(const std::vector<Trial>& trials, const std::vector<Settings>& references) {
  const auto agrees = [&](const Trial& trial) {
    return trial.status == Status::ok && std::ranges::count(references, trial.config) == 0;
  };
  if (count_failures(trials).wrong > 0 && std::ranges::none_of(trials, agrees)) {
    return "\nNo config agrees with the one that serves as the reference, so that one may be what "
           "is wrong. Give a reference of your own, `--reference-config`, or a tolerance.";
  }
  constexpr int least_evidence = 3;
  struct Tally {
    int right = 0, wrong = 0;
  };
  std::map<std::pair<std::string, std::string>, Tally> tallies;
  for (const Trial& trial : trials) {
    for (const auto& [name, value] : trial.config) {
      Tally& tally = tallies[{name, hone::to_string(value)}];
      tally.right += trial.status == Status::ok ? 1 : 0;
      tally.wrong += trial.status == Status::wrong ? 1 : 0;
    }
  }
  const auto worst = std::ranges::max_element(
      tallies, {}, [](const auto& item) { return item.second.right == 0 ? item.second.wrong : 0; });
  if (worst == tallies.end() || worst->second.right > 0 || worst->second.wrong < least_evidence)
    return "";
  return fmt::format(
      "\nAll {0} configs that ran with {1}={2} were wrong. If {1} is meant to change the answer, "
      "give a tolerance or `--reference-per {1}`.",
      worst->second.wrong, worst->first.first, worst->first.second);
}

void throw_all_failed(const Job& job, const std::vector<Trial>& trials, const Settings& scalars) {
  const std::string text = fmt::format(
      "{}: no config works: {}", describe(job.workload, job.problem), describe_failures(trials));
  if (count_failures(trials).wrong == 0) throw Error(text);
  throw WrongResult(
      text + "\nWhen every config that runs is wrong, suspect the reference or the tolerance too." +
      (scalars.empty() ? "" : "\nThe scalars were " + to_string(scalars) + "."));
}

bool is_proved_wrong(const Trial& trial) {
  return trial.status == Status::wrong ||
         (trial.status == Status::crash && !tells_of_a_kill(trial.message));
}

void warn_of_blind_spots(const Job& job, const Survey& survey) {
  if (!survey.first_unwritten.empty()) {
    job.warn(fmt::format("the reference leaves outputs as they are, so every config must: {}",
                         survey.first_unwritten));
  }
  if (2 * survey.nans > survey.compared) {
    job.warn(fmt::format("{} of the {} outputs are NaN in the reference, so they show little",
                         survey.nans, survey.compared));
  }
  const std::string unseen =
      !survey.first_dwarfed.empty() ? survey.first_dwarfed
      : 2 * survey.unseen > survey.compared
          ? fmt::format("{} of the {} outputs are below the absolute tolerance", survey.unseen,
                        survey.compared)
          : "";
  if (!unseen.empty()) {
    job.warn(
        fmt::format("{}, so a config that writes zeros there would pass. Give a tolerance "
                    "that is relative alone, such as `--tolerance 0,1e-4`",
                    unseen));
  }
}

}  // namespace hone::detail
