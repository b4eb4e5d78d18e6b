#pragma once

#include "runtime/compile/target.hpp"
#include "tuner/tuning/final.hpp"

namespace hone::detail {

/// What is saved of a tuning that has a winner. A refresh keeps the stored entry's account of its
/// search.
TunedEntry entry_for(const Job& job, const Target& target, const Podium& podium,
                     const TuneResult& outcome, const TunedEntry* stored);

}  // namespace hone::detail
