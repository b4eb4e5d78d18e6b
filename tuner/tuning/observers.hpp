#pragma once

// Which observers a tuning has, and when each is taken.

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// Adds the observers that the objectives name, and makes a front's first metric the objective.
/// Throws UsageError for an objective that can be no metric.
void complete_objectives(TuneOptions& options, const Workload& workload, const DynamicSpace& space);

/// Finds out which of the options' observers work here, and gives the job those.
void open_observers(Job& job);

/// The job's costly observers.
std::vector<std::string> costly_observers(const Job& job);

/// Whether a working trial has no value for an objective unless these observers see it.
bool needs(const Job& job, const Trial& trial, std::span<const std::string> observers);

/// Whether each of the observers has given it a metric.
bool is_seen_by(const Trial& trial, std::span<const std::string> observers);

/// Throws Error if the trial lacks an objective's value, and an observer is missing.
void check_observed(const Job& job, const Trial& trial);

}  // namespace hone::detail
