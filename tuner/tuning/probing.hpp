#pragma once

// Finding the config whose outputs others are compared with.

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// A config that has been run as a reference.
struct Probe {
  Point point;
  Trial trial;
  std::optional<PlanData> plan;
  Survey survey;

  [[nodiscard]] bool ran() const { return trial.status == Status::ok; }
};

/// The search for one reference.
struct ReferenceSearch {
  /// The preferred one first.
  std::vector<Point> candidates;
  /// Of the first few candidates.
  std::vector<Probe> probes;
  /// A position in `probes`.
  std::optional<std::size_t> chosen;
};

/// Why the outputs are a doubtful reference, or "".
std::string doubt_about(const Survey& survey);

/// Chooses for each search the first candidate that runs. With `data`, its outputs matter, and one
/// that gives nothing to compare, or is unsteady, may have to make way. Throws UsageError if a
/// kernel's arguments do not fit. `meanwhile` is called once the first compile is under way.
void run_probes(Job& job, std::vector<ReferenceSearch>& searches, const HostData* data,
                std::function<void()> meanwhile);

}  // namespace hone::detail
