#pragma once

// From the words of `hone tune` to the problems and ranges that it tunes.

#include "tuner/cli/stored.hpp"

namespace hone::cli {

Agenda agenda_for(const Invocation& call, const DeviceInfo& device);

/// Whether files or declarations say what is tuned, so that it may be any number of things.
bool tunes_a_list(const Invocation& call);

}  // namespace hone::cli
