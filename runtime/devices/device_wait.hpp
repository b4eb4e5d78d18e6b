#pragma once

#include <functional>

namespace hone::detail {

/// To load a kernel or to free memory, CUDA's driver waits for all the work that is queued on the
/// device, and keeps other threads' launches out meanwhile. A thread that sets this is called just
/// ahead of each such step, and can pick its moment.
inline thread_local const std::function<void()>* before_device_wait = nullptr;

inline void announce_device_wait() {
  if (before_device_wait != nullptr) (*before_device_wait)();
}

}  // namespace hone::detail
