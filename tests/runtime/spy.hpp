#pragma once

#include <atomic>
#include <functional>

#include "runtime/devices/context.hpp"

namespace hone::test {

/// Passes every call on to the test's real device, and counts some. To hone it is a context of its
/// own, with nothing loaded yet, as in a new process.
class Spy : public detail::Context {
 public:
  /// It lives until the program ends, as contexts do.
  static Spy& fresh();

  std::atomic<int> compiles = 0, loads = 0, allocations = 0, live_allocations = 0, waits = 0,
                   launches = 0;
  /// Launches are counted but do not reach the driver, whose own allocations would hide hone's.
  bool mute_launches = false;
  std::uint64_t pretended_capture = 0;
  std::function<void(void* memory, std::int64_t bytes)> on_allocate;
};

/// How often this thread has called operator new.
std::int64_t heap_allocations();

}  // namespace hone::test
