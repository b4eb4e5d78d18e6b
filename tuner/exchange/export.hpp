#pragma once

// A journal's trials in the formats of other tools. Times are in milliseconds, as those expect.

#include "tuner/journal/journal.hpp"

namespace hone::detail {

/// The latest trial of each config, in the order that they were first tried.
std::vector<Trial> latest_trials(const JournalSection& section);

/// A results file of the T4 format, version 1.0.0.
std::string t4_results(const JournalSection& section);

/// A cache file that Kernel Tuner can resume from or simulate on. Throws UsageError for a parameter
/// that is named like one of a record's own keys.
std::string kernel_tuner_cache(const JournalSection& section);

/// A table's heading, with the parameters between its own columns. One that is named like such a
/// column gets "config." ahead of its name, and a warning.
std::vector<std::string> table_heading(std::vector<std::string> before,
                                       const std::vector<std::string>& parameters,
                                       const std::vector<std::string>& after);

}  // namespace hone::detail
