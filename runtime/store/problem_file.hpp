#pragma once

// The file in which a production program counts the problems that had no exact match.

#include "hone/dsl/settings.hpp"

namespace hone::detail {

inline constexpr std::size_t max_recorded_problems = 10'000;

struct RecordedProblem {
  std::string workload;
  Settings problem;
  std::int64_t count = 1;
};

/// The problems, most frequent first. Throws UsageError with the path and the cause.
std::vector<RecordedProblem> read_problems(const std::string& path);

/// Adds the counts to those in the file, and keeps the most frequent. Safe across processes.
/// A problem that JSON cannot hold is left out, with a warning on stderr.
void add_problems(const std::string& path, std::vector<RecordedProblem> problems);

}  // namespace hone::detail
