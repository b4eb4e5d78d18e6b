#pragma once

#include "tuner/cli/command.hpp"

namespace hone::cli {

/// The device that is named, else the target's profile, else the default device, else a profile.
DeviceInfo described_device(const Invocation& call);

}  // namespace hone::cli
