#pragma once

// The end of a range's tuning: its configs are chosen, checked at its edges, and given a selector.

#include "tuner/ranges/visit.hpp"

namespace hone::detail {

struct Outcome {
  /// By their numbers in the evidence. Empty if none works.
  std::vector<int> configs;
  Selector selector;
  std::optional<HeldOut> held_out;
  std::vector<std::string> verified_on;
  /// Whether it is the stored range's.
  bool is_stored = false;
};

/// The stored range stays if its configs are still right, and the new ones do no better on the
/// problems that were held out. Without a proven one, the relative may be taken over likewise.
/// Throws Stopped.
Outcome settle_range(RangeWork& work, std::vector<int> contenders, const TunedRange* stored);

/// From the trials as they stand, for a search that was stopped.
Outcome outcome_so_far(Evidence& evidence, int max_configs);

RangeRecord record_of(const Evidence& evidence, const Outcome& outcome, const TunedRange& tuned);

}  // namespace hone::detail
