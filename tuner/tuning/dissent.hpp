#pragma once

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// For references that hone has chosen among the configs. Throws WrongResult if no other config
/// agrees with one, and two of the trials that do not agree with each other. Either side may then
/// be the wrong one, and only the user can tell which.
void check_for_dissent(Job& job, const std::vector<Trial>& trials);

}  // namespace hone::detail
