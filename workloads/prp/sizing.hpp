#pragma once

// Which lengths hold an exponent, what fits a device, and the configs that need no tuning.

#include "workloads/prp/geometry.hpp"

namespace hone::mersenne {

constexpr int longest_side = 8192;
/// How much longer than the shortest transform is still worth a look.
constexpr double length_margin = 1.15;

/// The values that a factor of a length may have, up to `most` and in order.
std::vector<int> smooth_numbers(std::int64_t most);
/// Those that admit the exponent, and some to either side, so that a constraint names the cause.
std::vector<std::int64_t> lengths_near(std::int64_t exponent);
std::vector<int> thread_counts(const DeviceInfo& device);

/// The exponents that a length admits. Past the largest, round-off nears 0.4. Below the least, two
/// words are too short to take a carry.
std::int64_t least_exponent(std::int64_t length);
std::int64_t largest_exponent(std::int64_t length, PrpConfig::Factors twiddles);
inline bool admits(std::int64_t length, std::int64_t exponent) {
  return least_exponent(length) <= exponent &&
         exponent <= largest_exponent(length, PrpConfig::Factors::stored);
}

/// 0 unless the height and the middle divide the length, and leave a row up to `longest_side`.
int width_of(const PrpConfig& c);
/// The most shared memory that a kernel of that kind takes, those of `plain_config` included.
std::int64_t column_bytes(const PrpConfig& c);
std::int64_t row_bytes(const PrpConfig& c);

/// A rough measure of an iteration's time, from the length, its factors and the block's columns.
double estimated_cost(const PrpConfig& geometry, const DeviceInfo& device);

/// A config with the same data in the same places, whose kernels are small and quick to compile.
PrpConfig plain_config(const PrpConfig& c, const DeviceInfo& device);

/// The config of a length above `longer_than` with the least estimated cost. Throws UsageError if
/// there is none.
PrpConfig default_config(std::int64_t exponent, const DeviceInfo& device,
                         std::int64_t longer_than = 0);

/// Throws UsageError if the device has no room for the plan's buffers.
void check_memory(const Geometry& g, const PrpConfig& config, const DeviceInfo& device);

}  // namespace hone::mersenne
