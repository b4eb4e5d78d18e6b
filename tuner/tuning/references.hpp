#pragma once

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// Settles what each config of the space is compared with, and tells the job and its evaluator.
/// Where that is a config's output, it is that of the config that the options name, or else the
/// default's, or else that of the nearest config that runs. A hand-written kernel is tried in any
/// case, so that a broken one gets one diagnosis: UsageError if its arguments do not fit, and Error
/// if nothing near the default runs.
///
/// `meanwhile` is called once the first compile is under way. The result changes with the
/// references.
std::string choose_references(Job& job, const SearchSpace& space, const HostData& data,
                              const std::function<void()>& meanwhile);

}  // namespace hone::detail
