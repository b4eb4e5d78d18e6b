#pragma once

// What the source file that hone_embed() generates hands to the library.

#include <span>
#include <string_view>

namespace hone::detail {

struct EmbeddedConfigs {
  std::string_view workload, file, json;
};

struct EmbeddedKernel {
  std::string_view source_hash;
  int architecture;
  std::string_view image;
};

/// The data must live as long as the program.
bool embed(std::span<const EmbeddedConfigs> configs, std::span<const EmbeddedKernel> kernels);

}  // namespace hone::detail
