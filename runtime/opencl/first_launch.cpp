#include "runtime/opencl/first_launch.hpp"

#include <thread>

#include "runtime/devices/late_compile.hpp"
#include "runtime/devices/process_state.hpp"

namespace hone::detail::opencl {

FirstLaunch::FirstLaunch(cl_command_queue queue, cl_device_id device) {
  if ((query<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) == 0)
    return;
  refuse_if_ending(Backend::opencl);
  if (late_compile_listener == nullptr) return;
  // What is ahead in the queue is no part of the compile.
  check(clFinish(queue), "clFinish");
  queue_ = queue;
  late_compile_listener(true);
}

void FirstLaunch::follow(cl_event launch) const {
  if (queue_ == nullptr) return;
  clFlush(queue_);
  // A callback needs a user event to hold the launch back, on which PoCL's `basic` device hangs.
  while (query<cl_int>(clGetEventInfo, launch, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_RUNNING)
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  late_compile_listener(false);
}

}  // namespace hone::detail::opencl
