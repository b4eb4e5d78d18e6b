#pragma once

#include "hone/dsl/device_info.hpp"
#include "tuner/t1/section.hpp"

namespace hone::t1 {

struct CompilerOptions {
  /// As the language's compiler takes them.
  std::vector<std::string> options;
  /// Apart from the options, so that their files count for the fingerprint.
  std::vector<std::string> include_paths;
};

/// From CompilerOptions, where a string may hold several.
CompilerOptions read_compiler_options(const Section& specification, Backend language);

}  // namespace hone::t1
