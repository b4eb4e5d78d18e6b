#pragma once

#include "hone/tuner/tune.hpp"
#include "tuner/tuning/journal.hpp"
#include "tuner/workers/evaluator.hpp"

namespace hone::detail {

/// What the steps of tuning one problem share.
struct Job {
  const Workload& workload;
  Settings problem;
  const DeviceInfo& device;
  const TuneOptions& options;
  DynamicSpace space;
  Evaluator& evaluator;

  /// Starts a trial. Without a plan, it has failed already: it does not trace, or does not fit.
  [[nodiscard]] std::pair<Trial, std::optional<PlanData>> trace(const Point& point) const;
  /// Completes a trial.
  void record(Trial& trial, const Evaluation& evaluation) const;
  void warn(const std::string& message) const;
};

}  // namespace hone::detail
