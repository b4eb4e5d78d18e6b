#pragma once

#include <chrono>

#include "runtime/devices/context.hpp"
#include "support/files.hpp"

namespace hone::detail {

/// Lets the processes that measure on one piece of hardware take turns. A holder that dies lets go.
class DeviceLock {
 public:
  explicit DeviceLock(const Context& context) : DeviceLock(context.hardware) {}
  /// A `lock` that has waited for `notice_delay` says so on stderr, once.
  explicit DeviceLock(const std::string& hardware,
                      std::chrono::milliseconds notice_delay = std::chrono::seconds(30));

  void lock() const;
  void unlock() const;

 private:
  Descriptor file_;
  std::chrono::milliseconds notice_delay_;
};

}  // namespace hone::detail
