#include "runtime/opencl/signature.hpp"

#include <fmt/format.h>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone::detail::opencl {
namespace {

constexpr std::string_view signature_header = "hone-parameters";

/// A letter for where it lives, and its type.
std::string parameter_text(cl_kernel kernel, cl_uint position) {
  cl_kernel_arg_address_qualifier space = 0;
  std::array<char, 256> type{};
  if (clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                         nullptr) != CL_SUCCESS)
    return "?";
  clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_TYPE_NAME, type.size() - 1, type.data(),
                     nullptr);
  return (space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? "p"
          : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? "l"
                                                 : "g") +
         std::string(type.data());
}

}  // namespace

std::string signature_line(cl_program program, const std::string& kernel) {
  cl_int status = CL_SUCCESS;
  cl_kernel created = clCreateKernel(program, kernel.c_str(), &status);
  if (status == CL_INVALID_KERNEL_NAME)
    throw CompileError(fmt::format("the source has no kernel '{}'", kernel));
  const auto owner = own(created, clReleaseKernel, status, "clCreateKernel");
  std::string line(signature_header);
  for (cl_uint i = 0; i < query<cl_uint>(clGetKernelInfo, created, CL_KERNEL_NUM_ARGS); ++i)
    line += ";" + parameter_text(created, i);
  return line + "\n";
}

std::optional<std::vector<DeclaredParameter>> take_signature(std::string_view& image) {
  if (!image.starts_with(signature_header)) return std::nullopt;
  const std::string_view line = image.substr(0, image.find('\n'));
  image.remove_prefix(std::min(line.size() + 1, image.size()));
  const std::vector<std::string> words = split(line, ';');
  std::vector<DeclaredParameter> declared;
  for (const std::string& word : std::span(words).subspan(1)) {
    using enum LaunchArgument::Kind;
    DeclaredParameter& parameter =
        declared.emplace_back(DeclaredParameter{std::nullopt, word.substr(1)});
    if (word[0] != '?')
      parameter.kind = word[0] == 'p' ? constant : word[0] == 'l' ? local : buffer;
  }
  return declared;
}

}  // namespace hone::detail::opencl
