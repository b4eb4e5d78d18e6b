#pragma once

#include "runtime/compile/target.hpp"
#include "runtime/store/tuned_file.hpp"
#include "runtime/verify/verification.hpp"
#include "tuner/tuning/podium.hpp"

namespace hone::detail {

/// How the job verifies this config.
Verification verification_of(const Job& job, const Settings& config);

/// What is saved of a podium with a winner. A refresh keeps the stored entry's account of its
/// search.
TunedEntry entry_for(const Job& job, const Target& target, const Podium& podium,
                     const TuneResult& outcome, const TunedEntry* stored);

/// The axes of what would be saved beside the problem's own entry.
std::vector<Axis> axes_of(const TuneOptions& options);

/// What is saved there: the podium's front, or else its best. `entry` is that of the podium.
TunedFront front_for(const Job& job, const Podium& podium, const TunedEntry& entry);

/// All but how it was verified and whether it is final. A refresh keeps what the stored one says of
/// its search.
Provenance provenance_for(const TuneOptions& options, const Target& target, std::int64_t trials,
                          const Provenance* stored);

}  // namespace hone::detail
