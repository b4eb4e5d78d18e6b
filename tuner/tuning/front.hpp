#pragma once

// The configs that no other beats in both of two objectives.

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// A trial's cost by each of the job's one or two objectives. With one, the second is the same.
using Costs = std::array<double, 2>;
Costs costs_of(const Job& job, const Trial& trial);

/// The positions of the costs that no other beats, by their first. Of equal ones, the earliest.
std::vector<std::size_t> unbeaten(std::span<const Costs> costs);

/// The front of the trials that have both values and pass `admits`, from the best in the first
/// objective on. A long one is thinned out evenly to `most`, and keeps its ends.
std::vector<const Trial*> front_of(const Job& job, const std::vector<Trial>& trials,
                                   std::size_t most,
                                   const std::function<bool(const Trial&)>& admits);

}  // namespace hone::detail
