#pragma once

// What differs between the back ends, as data. Code asks for a trait, never which back end it has.

#include <array>
#include <optional>

#include "hone/dsl/device_info.hpp"
#include "hone/dsl/intrinsic.hpp"

namespace hone::detail {

struct BackendTraits {
  Backend backend;
  /// In device ids, options and files.
  std::string_view name;
  /// In sentences.
  std::string_view title;
  /// The built-in description of a device that stands for it.
  std::string_view profile;
  /// Of the names of its source files.
  std::array<std::string_view, 2> endings;
  /// Its body of an intrinsic. Null if it always takes the portable one.
  std::string Spelling::* spelling;
  /// Whether a buffer is an address. If not, it is a handle, which goes with an offset.
  bool has_pointers;
  /// Whether its language is C++, with templates, variables that the host fills and `extern` shared
  /// memory. If not, it is C, and takes shared memory as an argument.
  bool is_cpp;
  /// Whether a shift past the width takes its count modulo that. If not, it shifts every bit out.
  bool shifts_wrap;
  /// Whether its compiler can be told how many blocks to leave registers for.
  bool takes_min_blocks;
  /// Whether its compiler needs only DeviceInfo::architecture, and makes binaries that are shared
  /// and embedded by that. If not, an open device compiles for itself.
  bool compiles_for_architecture;
  /// How many small kernels are compiled the fastest in one program. More than one takes C++.
  int kernels_per_program;
  /// The line that makes it an error to define a macro again with another value.
  std::string_view strict_macros;
};

/// In the order of Backend, which is the order of preference.
inline constexpr std::array backends{
    BackendTraits{.backend = Backend::cuda,
                  .name = "cuda",
                  .title = "CUDA",
                  .profile = "h100",
                  .endings = {".cu", ".cuh"},
                  .spelling = &Spelling::cuda,
                  .has_pointers = true,
                  .is_cpp = true,
                  .shifts_wrap = false,
                  .takes_min_blocks = true,
                  .compiles_for_architecture = true,
                  // Most of NVRTC's time for a small kernel is spent once a program.
                  .kernels_per_program = 4,
                  .strict_macros = "#pragma nv_diag_error 47"},
    BackendTraits{.backend = Backend::opencl,
                  .name = "opencl",
                  .title = "OpenCL",
                  .profile = "opencl-1.2",
                  .endings = {".cl", ".opencl"},
                  .spelling = &Spelling::opencl,
                  .has_pointers = false,
                  .is_cpp = false,
                  .shifts_wrap = true,
                  .takes_min_blocks = false,
                  .compiles_for_architecture = false,
                  .kernels_per_program = 1,
                  .strict_macros = "#pragma clang diagnostic error \"-Wmacro-redefined\""}};

constexpr const BackendTraits& traits_of(Backend backend) {
  return backends[static_cast<std::size_t>(backend)];
}

/// The one that is taken where nothing says which.
inline constexpr Backend preferred_backend = backends.front().backend;

/// The name is in lower case.
constexpr std::optional<Backend> backend_named(std::string_view name) {
  for (const BackendTraits& traits : backends) {
    if (traits.name == name) return traits.backend;
  }
  return std::nullopt;
}

/// Empty where the portable body is to be used.
inline std::string_view body_of(const Spelling& intrinsic, const BackendTraits& traits) {
  return traits.spelling != nullptr ? std::string_view(intrinsic.*traits.spelling) : "";
}

/// Whether `fence` and `last_block` are made of the fences and atomics of OpenCL C 2.0, which name
/// their scope.
inline bool has_scoped_atomics(const DeviceInfo& device) {
  return device.backend == Backend::opencl && device.architecture <= 0 && device.fence_language > 0;
}

/// Whether its driver finishes compiling a binary as it loads it, and caches the result for other
/// processes.
inline bool caches_on_load(const DeviceInfo& device) { return device.architecture > 0; }

/// What follows an architecture's number in the name of NVRTC's target. Hopper's products need the
/// target whose binaries run on no later architecture.
inline std::string_view target_suffix(int architecture) { return architecture == 90 ? "a" : ""; }

/// The threads that can shuffle in a block of this shape. OpenCL leaves it open whether a sub-group
/// reaches from one of a block's rows into the next.
inline int subgroup_in(const DeviceInfo& device, const std::array<int, 3>& block) {
  const bool is_known = device.subgroup_shuffles.empty() || block[1] * block[2] == 1 ||
                        block[0] % device.subgroup == 0;
  return is_known ? device.subgroup : 1;
}

inline constexpr std::array<std::string_view, 5> profile_names{"h100", "opencl-1.2", "opencl-3.0",
                                                               "amd", "intel"};

inline DeviceInfo profile_of(Backend backend) { return device_profile(traits_of(backend).profile); }

}  // namespace hone::detail
