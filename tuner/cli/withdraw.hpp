#pragma once

#include "hone/runtime/options.hpp"
#include "tuner/cli/command.hpp"

namespace hone::cli {

/// Records, in the caller's folder, that the stored config which a lookup chose is wrong, and
/// warns. It does so only for a config that was tuned for this problem or its range.
void withdraw_wrong(const Case& which, const DeviceInfo& device, const Choice& choice,
                    const LaunchOptions& options, const std::string& fault);

}  // namespace hone::cli
