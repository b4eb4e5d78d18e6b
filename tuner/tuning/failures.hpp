#pragma once

#include "tuner/tuning/job.hpp"

namespace hone::detail {

Failures count_failures(const std::vector<Trial>& trials);

/// For each cause, how many configs failed of it, and one of them with its message. A range keeps
/// its failures alone, and gives the `total` of its trials.
std::string describe_failures(const std::vector<Trial>& trials,
                              std::optional<std::int64_t> total = {});

/// Advice if the reference configs seem to be at fault, or one parameter to change the answer, or
/// "".
std::string suspicion(const std::vector<Trial>& trials, const std::vector<Settings>& references);

/// Throws WrongResult, pointing at the reference, if all that ran were wrong, and otherwise Error.
[[noreturn]] void throw_all_failed(const Job& job, const std::vector<Trial>& trials,
                                   const Settings& scalars);

/// Whether the trial shows that its config must not be launched, as a timeout does not.
bool is_proved_wrong(const Trial& trial);

/// Warns of what a comparison with this reference cannot see.
void warn_of_blind_spots(const Job& job, const Survey& survey);

}  // namespace hone::detail
