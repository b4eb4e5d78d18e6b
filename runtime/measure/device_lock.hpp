#pragma once

#include "runtime/devices/context.hpp"
#include "support/files.hpp"

namespace hone::detail {

/// Lets the processes that measure on one piece of hardware take turns. A holder that dies lets go.
class DeviceLock {
 public:
  explicit DeviceLock(const Context& context);

  void lock() const;
  void unlock() const;

 private:
  Descriptor file_;
};

}  // namespace hone::detail
