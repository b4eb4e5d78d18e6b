#pragma once

// Finding the NVRTC that suits an architecture and the driver.

#include <optional>
#include <string>
#include <vector>

#include "runtime/compile/shared_library.hpp"

namespace hone::detail {

struct Nvrtc {
  using Program = void*;
  template <class... Arguments>
  using Call = Symbol<int(Arguments...)>;

  void* library;
  Call<int*, int*> version{library, "nvrtcVersion"};
  Symbol<const char*(int)> error_text{library, "nvrtcGetErrorString"};
  Call<int*> architecture_count{library, "nvrtcGetNumSupportedArchs"};
  Call<int*> architectures{library, "nvrtcGetSupportedArchs"};
  Call<Program*, const char*, const char*, int, const char* const*, const char* const*> create{
      library, "nvrtcCreateProgram"};
  Call<Program*> destroy{library, "nvrtcDestroyProgram"};
  Call<Program, int, const char* const*> compile{library, "nvrtcCompileProgram"};
  Call<Program, std::size_t*> log_size{library, "nvrtcGetProgramLogSize"};
  Call<Program, char*> log{library, "nvrtcGetProgramLog"};
  Call<Program, std::size_t*> cubin_size{library, "nvrtcGetCUBINSize"};
  Call<Program, char*> cubin{library, "nvrtcGetCUBIN"};
  Call<Program, std::size_t*> ptx_size{library, "nvrtcGetPTXSize"};
  Call<Program, char*> ptx{library, "nvrtcGetPTX"};
  Call<Program, const char*> add_name{library, "nvrtcAddNameExpression"};
  Call<Program, const char*, const char**> lowered_name{library, "nvrtcGetLoweredName"};
  std::pair<int, int> release{};
  std::string path{};
  /// The architectures that it knows, in order.
  std::vector<int> known{};

  /// Such as "NVRTC 13.0".
  [[nodiscard]] std::string title() const;
};

struct NvrtcSearch {
  /// If there is a failure too, it serves only for another machine's driver.
  std::optional<Nvrtc> library;
  /// What led to it, such as "CUDA_HOME".
  std::string origin;
  /// A line for each that was tried ahead of it, with the reason.
  std::vector<std::string> passed_over;
  /// If none suits this machine: all of that as one text, and what to do.
  std::string cause, advice;

  /// Both as one message, or "".
  [[nodiscard]] std::string failure() const { return cause.empty() ? "" : cause + "\n" + advice; }
};

/// It is done once for each architecture, and the library stays loaded.
const NvrtcSearch& find_nvrtc(int architecture);

/// The title of that library, or "" if none suits. Loading it takes 10 ms or more, so the answer
/// comes from a note in the cache folder while the files that decide it are unchanged.
std::string nvrtc_version(int architecture);

/// Writes that note, if the library had to be loaded.
void note_nvrtc_version(int architecture);

/// The folders of the CUDA Toolkits that the user has named, and then the usual one.
std::vector<std::string> toolkit_roots();

}  // namespace hone::detail
