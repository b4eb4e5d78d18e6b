#pragma once

// Calling the CUDA driver in the right context.

#include "runtime/cuda/driver.hpp"
#include "runtime/devices/context.hpp"

namespace hone::detail::cuda_calls {

using Handle = CudaDriver::Handle;

inline const CudaDriver& cuda() { return *CudaDriver::get(); }

inline CudaDriver::Pointer pointer(Address address) {
  return reinterpret_cast<std::uintptr_t>(address.memory) + address.offset;
}

/// Makes a context current. Another that was current comes back afterwards.
class Current {
 public:
  explicit Current(Handle context) {
    cuda().context_current(&other_);
    if (other_ == context) {
      other_ = nullptr;
    } else {
      cuda().context_set(context);
    }
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    if (other_ != nullptr) cuda().context_set(other_);
  }

 private:
  Handle other_ = nullptr;
};

/// As Current, for calls that are otherwise forbidden while any thread captures a graph.
class Housekeeping {
 public:
  explicit Housekeeping(Handle context) : current_(context) {
    cuda().exchange_capture_mode(&mode_);
  }
  Housekeeping(const Housekeeping&) = delete;
  Housekeeping& operator=(const Housekeeping&) = delete;
  ~Housekeeping() { cuda().exchange_capture_mode(&mode_); }

 private:
  Current current_;
  int mode_ = CudaDriver::capture_mode_relaxed;
};

/// For the calls of a warm launch. The context is nearly always current already, and asking costs
/// a few percent of the launch, so it is made current only if the call fails without that.
template <class Call, class... Arguments>
void call_hot(const CudaDriver& driver, Handle context, const Call& function,
              Arguments... arguments) {
  if (function(arguments...) == 0) return;
  const Current current(context);
  driver.check(function, arguments...);
}

/// Errors on release are ignored: the driver may have shut down, or the context be lost.
inline std::shared_ptr<void> own(Handle context, Handle handle,
                                 const CudaDriver::Call<Handle>& release) {
  return {handle, [context, &release](Handle owned) {
            const Housekeeping scope(context);
            release(owned);
          }};
}

}  // namespace hone::detail::cuda_calls
