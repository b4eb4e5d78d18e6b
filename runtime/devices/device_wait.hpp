#pragma once

#include <functional>
#include <memory>

namespace hone::detail {

/// To load a kernel or to free memory, CUDA's driver waits for all the work that is queued on the
/// device, and keeps other threads' launches out meanwhile. A thread that sets this is called just
/// ahead of each such step, and can pick its moment. What it returns is kept until the step ends.
inline thread_local const std::function<std::shared_ptr<void>()>* before_device_wait = nullptr;

[[nodiscard]] inline std::shared_ptr<void> announce_device_wait() {
  return before_device_wait != nullptr ? (*before_device_wait)() : nullptr;
}

}  // namespace hone::detail
