#pragma once

#include <string_view>

namespace hone::test {

/// Ends the test program with the status that CTest reports as skipped, or with a failure if an
/// earlier check failed. Tests that may skip get a CTest entry of their own.
[[noreturn]] void skip(std::string_view reason);

/// Whether HONE_TEST_REQUIRE_GPU is 1, which says that this machine has a GPU and NVRTC.
bool gpu_is_required();

/// Skips for lack of a device that can run the test, or of NVRTC. If a GPU is required, it fails.
[[noreturn]] void skip_unless_gpu_is_required(std::string_view reason);

}  // namespace hone::test
