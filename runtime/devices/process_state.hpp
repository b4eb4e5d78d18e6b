#pragma once

// When a driver can be used. It does not survive a fork, and its compiler does not outlive `main`.

#include <atomic>

#include "hone/dsl/device_info.hpp"

namespace hone::detail {

/// To be called once a back end's driver is in use. Forks and the program's end are noticed from
/// then on.
void note_driver_in_use(Backend backend);

/// The function is called when the program begins to end, while drivers and compilers still work.
/// There is room for one.
void call_before_ending(void (*function)());

/// One bit for each back end whose driver was in use in a process that this one was forked from.
extern std::atomic<unsigned> inherited_drivers;

constexpr unsigned driver_bit(Backend backend) { return 1U << static_cast<unsigned>(backend); }

/// Such a driver has lost its threads, so any call may hang. What it holds is the parent's to free.
inline bool is_inherited(Backend backend) {
  return (inherited_drivers.load(std::memory_order_relaxed) & driver_bit(backend)) != 0;
}

[[noreturn]] void throw_inherited(Backend backend);

/// Throws DeviceError in a forked child. It is one load and a branch.
inline void refuse_if_inherited(Backend backend) {
  if (is_inherited(backend)) [[unlikely]]
    throw_inherited(backend);
}

/// For what traces or compiles. Throws DeviceError once the program has begun to end, since the
/// tables of a compiler are destroyed in an order of their own.
void refuse_if_ending(Backend backend);

}  // namespace hone::detail
