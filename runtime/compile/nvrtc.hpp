#pragma once

// NVRTC, loaded at run time. It needs no GPU.

#include "hone/detail/plan_data.hpp"
#include "runtime/compile/nvrtc_library.hpp"

namespace hone::detail {

/// A CUBIN for the architecture, or PTX if it is newer than NVRTC. Throws CompileError.
std::string compile_cuda(const KernelSource& source, int architecture);

/// The lines of such a compile's log which say that a warpgroup's products were made to wait for
/// each other, or that a budget of registers was dropped. The kernel is then right, but slow.
std::string compiler_notes(const KernelSource& source, int architecture);

/// The PTX that such a compile goes through. Throws CompileError.
std::string compile_to_ptx(KernelSource source, int architecture);

/// The image of hand-written source starts with its kernel's mangled name. This removes that name
/// and returns it. It returns "" for any other image.
std::string take_kernel_symbol(std::string_view& image);

/// The symbol of a variable such as "weights" or "filters::weights".
std::string variable_symbol(const std::string& name);

}  // namespace hone::detail
