#pragma once

#include <cstdint>
#include <functional>

namespace hone {

/// Calls `body(begin, end)` on pieces of [0, count), on all cores. For references and inputs.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t, std::int64_t)>& body);

}  // namespace hone
