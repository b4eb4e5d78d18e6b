#pragma once

// A program that is loaded from a binary need not know its kernels' parameters, so the image of
// hand-written source starts with a line that lists them.

#include "runtime/devices/context.hpp"
#include "runtime/opencl/api.hpp"

namespace hone::detail::opencl {

/// That line, from a program that was built from source. Throws CompileError if it has no such
/// kernel.
std::string signature_line(cl_program program, const std::string& kernel);

/// Removes the line from an image. Nothing if it has none.
std::optional<std::vector<DeclaredParameter>> take_signature(std::string_view& image);

}  // namespace hone::detail::opencl
