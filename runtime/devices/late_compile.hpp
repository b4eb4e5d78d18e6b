#pragma once

namespace hone::detail {

/// A driver for CPUs may compile a kernel again at its first launch. If this is set, it is told
/// true when that may begin, and false when the kernel starts to run.
inline void (*late_compile_listener)(bool is_compiling) = nullptr;

}  // namespace hone::detail
