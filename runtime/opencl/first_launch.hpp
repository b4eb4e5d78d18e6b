#pragma once

#include "runtime/opencl/api.hpp"

namespace hone::detail::opencl {

/// Goes around the queueing of a kernel's first launch, at which PoCL compiles it again. It tells
/// the `late_compile_listener` how long that takes, and throws DeviceError if it is too late for
/// it.
class FirstLaunch {
 public:
  FirstLaunch(cl_command_queue queue, cl_device_id device);

  /// Takes the launch's event. If there is a listener, it waits until the kernel runs.
  void follow(cl_event launch) const;

 private:
  /// Null if nobody listens.
  cl_command_queue queue_ = nullptr;
};

}  // namespace hone::detail::opencl
