#pragma once

// Any size at the cost of a launch: sizes as symbols, and the ranges that a workload declares.
// docs/ranges.md has the rules.

#include "hone/dsl.hpp"

namespace hone {

/// A whole number that follows from a problem's sizes. It has the arithmetic and the comparisons of
/// an integer, `min`, `max` and `ceil_div`. `argument`, `scratch` and `counters` take one.
using Size = detail::Size;
/// A Grid and Threads of Sizes.
using SizeGrid = detail::SizeGrid;
using SizeThreads = detail::SizeThreads;

/// A `plan` that takes this in place of its Problem is traced once for all the sizes that lead it
/// the same way.
template <class Problem>
using Symbolic = detail::Symbolic<Problem>;

/// A workload declares these in a member `std::vector<SizeRange> ranges(const DeviceInfo&)`.
using SizeRange = detail::SizeRange;

}  // namespace hone
