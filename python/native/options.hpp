#pragma once

#include "hone/tuner/tune.hpp"
#include "python/native/interpreter.hpp"

namespace hone::python {

/// The functions among them refer to the dictionary's, so it must outlive the result. So must
/// `interruptible`.
TuneOptions tune_options_of(nb::handle given, Interruptible& interruptible);
TunerOptions tuner_options_of(nb::handle given);
/// `options` with what the dictionary says.
LaunchOptions launch_options_of(nb::handle given, LaunchOptions options = {});

}  // namespace hone::python
