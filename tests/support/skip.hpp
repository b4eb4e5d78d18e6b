#pragma once

#include <string_view>

namespace hone::test {

/// Ends the test program with the status that CTest reports as skipped, or with a failure if an
/// earlier check failed. Tests that may skip get a CTest entry of their own.
[[noreturn]] void skip(std::string_view reason);

}  // namespace hone::test
