#pragma once

// Problems as plain numbers, and the cells that a lookup treats alike.

#include "hone/dsl/workload.hpp"

namespace hone::detail {

/// The alignment that the class `aligned` stands for, in elements of the workload's buffers.
std::int64_t aligned_elements(const WorkloadModel& model);

/// The coordinate of a value of that field. A stride's value is the name of its class.
std::int64_t word_of(const ProblemField& field, const Setting& value);

/// Rounded up to three significant bits: 8, 10, 12, 14, 16, 20, ...
constexpr std::int64_t coarse(std::int64_t size) {
  if (size <= 8 || size > std::int64_t{1} << 62) return size;
  const int dropped = static_cast<int>(std::bit_width(std::uint64_t(size))) - 3;
  return (((size - 1) >> dropped) + 1) << dropped;
}

/// The whole problem with coarse sizes and dense strides. Nothing if the workload refuses that.
std::optional<Settings> coarse_problem(const Workload& workload, Settings problem,
                                       const DeviceInfo& device);

}  // namespace hone::detail
