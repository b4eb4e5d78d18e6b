#pragma once

// A trial's metrics, the cost that follows from them, and the trial as the caller sees it.

#include "hone/tuner/tune.hpp"
#include "tuner/journal/journal.hpp"

namespace hone::detail {

/// Throws UsageError for a metric that has no function, or a name that is taken.
void check_metrics(const TuneOptions& options, const DynamicSpace& space);

/// As a trial keeps them. Throws UsageError for one that is not a real number.
Settings checked_metrics(const Settings& given);

/// Gives it those of the metrics, and of its resources, that are of the options' observers.
void add_observed(const TuneOptions& options, Trial& trial, const Settings& observed);

/// Gives a trial that works the options' metrics, as they follow from its present time.
void derive_metrics(const TuneOptions& options, Trial& trial);

/// The trial as it would be if these observers had not seen it.
Trial unobserved(const TuneOptions& options, Trial trial, std::span<const std::string> observers);

/// Whether it works, and has what the objective reads.
bool has_value(const Objective& objective, const Trial& trial);

/// It is above 0. Trials that an observer has yet to give a value come last, in the order of their
/// times. Nothing for a failure.
std::optional<double> cost_by(const Objective& objective, const TuneOptions& options,
                              const Trial& trial);
/// What is minimised: the objective, or else the time.
std::optional<double> cost_of(const TuneOptions& options, const Trial& trial);

/// The front's two objectives, or else the one, or none for the time.
std::vector<Objective> objectives_of(const TuneOptions& options);

/// For the saved entry. Empty for the time.
std::string objective_name(const TuneOptions& options);

TuneOptions::Trial for_caller(const Trial& trial, bool reused = false);
/// Throws UsageError for an unknown status, or a time that is not above 0.
Trial from_caller(const TuneOptions::Trial& given);
/// Tells `on_trial`, if there is one.
void tell_caller(const TuneOptions& options, const Trial& trial, bool reused = false);

}  // namespace hone::detail
