#include "tuner/cli/recordings.hpp"

#include <fmt/format.h>

#include "support/reading.hpp"
#include "support/warn.hpp"
#include "tuner/journal/journal.hpp"
#include "tuner/tuning/search_size.hpp"

namespace hone::cli {

std::vector<detail::JournalSection> sections_with_trials(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored))
    throw UsageError(fmt::format("{}: there is no such file", path));
  auto [sections, damage] = detail::read_journal(path);
  if (!damage.empty()) detail::warn(damage);
  std::erase_if(sections, [](const auto& section) { return section.trials.empty(); });
  if (sections.empty()) throw UsageError(fmt::format("{}: the journal holds no trial", path));
  return std::move(sections);
}

detail::Recording load_recording(const std::string& path) {
  if (!detail::is_journal(path)) return detail::read_recording(path);
  const auto sections = sections_with_trials(path);
  for (const auto& section : sections) {
    if (section.conditions.problem == sections[0].conditions.problem) continue;
    throw UsageError(fmt::format(
        "{}: a replay needs a journal of one problem, and this holds {} and {}", path,
        to_string(sections[0].conditions.problem), to_string(section.conditions.problem)));
  }
  // Times taken under different conditions do not mix, so the latest are taken.
  const detail::JournalSection& latest = sections.back();
  std::vector<detail::TrialSeconds> seconds;
  seconds.reserve(latest.trials.size());
  for (const detail::Trial& trial : latest.trials) seconds.push_back(seconds_of(trial));
  return detail::reading(path, [&] {
    return detail::Recording(prior_of(latest).results, latest.conditions.default_config, seconds);
  });
}

std::vector<Prior> load_priors(const Invocation& call) {
  std::vector<Prior> priors;
  for (const std::string& path : call.all("prior")) {
    if (!detail::is_journal(path)) {
      priors.push_back(detail::read_recording(path).prior());
      continue;
    }
    for (const auto& section : sections_with_trials(path)) priors.push_back(prior_of(section));
  }
  return priors;
}

}  // namespace hone::cli
