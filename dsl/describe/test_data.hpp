#pragma once

// What a workload is tested with and judged by, on a device and in the checker alike.

#include "hone/dsl/error.hpp"
#include "hone/dsl/workload.hpp"

namespace hone::detail {

/// Seeded random real numbers in [-1, 1) in all that is read, and then whatever the workload's
/// `inputs` sets. Throws UsageError if there are integer inputs and the workload has no `inputs`.
/// The slots in `wide` get the same numbers times 256, or for doubles 2,048: enough to overflow an
/// exponential, and a power of two, so that sums round as they did.
void generate_inputs(const Workload& workload, const Settings& problem,
                     const std::vector<Slot>& slots, std::span<const HostView> views,
                     const std::vector<std::size_t>& wide = {});

/// Whether a slot holds nothing but the numbers that `generate_inputs` makes up for its position.
bool is_made_up(const Slot& slot, std::size_t position, std::span<const std::byte> values);

/// Room for a sum that is taken in another order, or for a few roundings of a storage type.
double default_relative(Type type);

/// Asks for the default tolerance, with at least this relative part. Its absolute part is not known
/// until the expected values are.
Tolerance scaled_tolerance(double least_relative);
bool is_scaled(const std::optional<Tolerance>& asked);

/// What was asked for, or else what suits the type and the size of the expected values.
Tolerance tolerance_for(Type type, std::span<const std::byte> expected,
                        const std::optional<Tolerance>& asked = {});

/// The first element at which the two differ by more than the tolerance, or -1.
std::int64_t find_mismatch(Type type, std::span<const std::byte> actual,
                           std::span<const std::byte> expected, Tolerance tolerance);

/// The same test of one element.
bool agrees(Type type, const std::byte* actual, const std::byte* expected, Tolerance tolerance);
bool is_nan(Type type, const std::byte* element);
std::string element_text(Type type, const std::byte* element);

/// "y[3] is 1.5, expected 2 (tolerance ...)". `actual` is null if the element was not written.
std::string mismatch_text(const Slot& slot, std::int64_t index, const std::byte* actual,
                          const std::byte* expected, Tolerance tolerance);

}  // namespace hone::detail
