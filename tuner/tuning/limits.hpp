#pragma once

// What ends a step of a tuning before it is done.

#include "tuner/search/watch.hpp"
#include "tuner/tuning/job.hpp"

namespace hone::detail {

double compile_limit(const TuneOptions& options);

/// For a trial that has timed out: the options' limit on the step that it was in.
double limit_on(const Trial& trial, const TuneOptions& options);

/// While it lives, work on a space throws Stopped once the caller asks to stop.
Watch watch_for_stop(const TuneOptions& options);

}  // namespace hone::detail
