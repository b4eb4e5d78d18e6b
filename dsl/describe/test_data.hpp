#pragma once

// What a workload is tested with and judged by, on a device and in the checker alike.

#include "hone/dsl/error.hpp"
#include "hone/dsl/workload.hpp"

namespace hone::detail {

/// Seeded random real numbers in [-1, 1) in all that is read, and then whatever the workload's
/// `inputs` sets. Throws UsageError if there are integer inputs and the workload has no `inputs`.
void generate_inputs(const Workload& workload, const Settings& problem,
                     const std::vector<Slot>& slots, std::span<const HostView> views);

/// For a workload that asks for none.
Tolerance default_tolerance(Type type, std::span<const std::byte> expected);

/// The first element at which the two differ by more than the tolerance, or -1.
std::int64_t find_mismatch(Type type, std::span<const std::byte> actual,
                           std::span<const std::byte> expected, Tolerance tolerance);

/// "y[3] is 1.5, expected 2 (tolerance ...)". `actual` is null if the element was not written.
std::string mismatch_text(const Slot& slot, std::int64_t index, const std::byte* actual,
                          const std::byte* expected, Tolerance tolerance);

}  // namespace hone::detail
