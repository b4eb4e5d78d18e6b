#include "runtime/devices/process_state.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "dsl/hardware/backends.hpp"
#include "hone/dsl/error.hpp"

namespace hone::detail {
namespace {

std::atomic<unsigned> drivers_in_use = 0, ending_drivers = 0;

std::atomic<void (*)()> before_ending = nullptr;

void note_ending() {
  if (const auto function = before_ending.exchange(nullptr)) function();
  ending_drivers = drivers_in_use.load();
}

/// The main thread's own objects are destroyed ahead of every static one, whenever that was made.
struct MainThreadsEnd {
  ~MainThreadsEnd() { note_ending(); }
};

[[maybe_unused]] const bool main_thread_is_watched = [] {
  if (gettid() != getpid()) return false;
  thread_local const MainThreadsEnd end;
  return true;
}();

}  // namespace

std::atomic<unsigned> inherited_drivers = 0;

void note_driver_in_use(Backend backend) {
  if ((drivers_in_use.fetch_or(driver_bit(backend)) & driver_bit(backend)) != 0) return;
  pthread_atfork(nullptr, nullptr, [] { inherited_drivers = drivers_in_use.load(); });
  // Another thread may be the one that calls `exit`.
  std::atexit(note_ending);
}

void call_before_ending(void (*function)()) { before_ending = function; }

void throw_inherited(Backend backend) {
  throw DeviceError(
      fmt::format("{} cannot be used in a process that was forked after its parent had used it. "
                  "Fork before the first use of a device, or start the child with exec, as "
                  "Python's multiprocessing does with 'spawn'",
                  traits_of(backend).title));
}

void refuse_if_ending(Backend backend) {
  if ((ending_drivers & driver_bit(backend)) == 0) return;
  throw DeviceError(
      "the program is ending, so no kernel can be traced or compiled any more. A static destructor "
      "can launch only the problems that were launched before");
}

}  // namespace hone::detail
