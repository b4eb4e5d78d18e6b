#pragma once

namespace hone::detail {

/// A process that measures compiles hone's own small kernels, and a driver for CPUs may compile any
/// kernel again at its first launch. If this is set, it is told true when that may begin, and false
/// when it is over.
inline void (*late_compile_listener)(bool is_compiling) = nullptr;

}  // namespace hone::detail
