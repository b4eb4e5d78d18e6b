#pragma once

#include <functional>
#include <string>

namespace hone::detail {

/// Calls `work` in a forked copy of this process, for host code that is given data it was not
/// written for. Only its result, of up to 4,000 bytes, and what it writes to shared memory come
/// back. Throws Error, with the cause, if it throws, crashes or takes longer than `seconds`.
/// `meanwhile` is called many times a second, and may throw.
std::string isolated(const std::function<std::string()>& work, double seconds,
                     const std::function<void()>& meanwhile);

}  // namespace hone::detail
