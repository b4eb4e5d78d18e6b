#pragma once

#include "tuner/cli/command.hpp"
#include "tuner/journal/journal.hpp"
#include "tuner/search/recording.hpp"

namespace hone::cli {

/// Warns of damaged lines. Throws UsageError if there is no trial.
std::vector<detail::JournalSection> sections_with_trials(const std::string& path);

/// A Kernel Tuner cache, a T4 file, KTT's results, or a hone journal of one problem.
detail::Recording load_recording(const std::string& path);

/// Those of each --prior. Here a journal may hold several problems.
std::vector<Prior> load_priors(const Invocation& call);

}  // namespace hone::cli
