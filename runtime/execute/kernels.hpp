#pragma once

#include "runtime/devices/context.hpp"

namespace hone::detail {

using Functions = std::vector<std::shared_ptr<Function>>;

/// The plan's kernels, loaded: from memory, the program's embedded ones, the binary cache or the
/// compiler. A source is compiled once however many threads ask, and stays loaded for good, since a
/// captured graph may refer to it.
Functions load_kernels(Context& context, const PlanData& plan);

/// Whether `load_kernels` has a way to each of them.
bool can_load_kernels(Context& context, const PlanData& plan);

}  // namespace hone::detail
