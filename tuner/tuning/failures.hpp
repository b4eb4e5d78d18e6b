#pragma once

#include "tuner/tuning/job.hpp"

namespace hone::detail {

Failures count_failures(const std::vector<Trial>& trials);

/// For each cause, how many configs failed of it, and one of them with its message.
std::string describe_failures(const std::vector<Trial>& trials);

/// Advice if one parameter's value seems to change the answer, or "".
std::string suspect_parameter(const std::vector<Trial>& trials);

/// Throws WrongResult, pointing at the reference, if all that ran were wrong, and otherwise Error.
[[noreturn]] void throw_all_failed(const Job& job, const std::vector<Trial>& trials);

}  // namespace hone::detail
