#pragma once

#include "hone/dynamic/source_kernel.hpp"

namespace hone::detail {

/// Throws UsageError for an argument whose bytes do not suit its type or each other.
Workload source_workload(dynamic::SourceKernel kernel);

/// One config of a SourceKernel, with all that it takes to launch it.
struct PortableLaunch {
  struct Argument {
    Slot slot;
    /// Whether it is checked. If none is, all count.
    bool is_output = false;
    /// As in a SourceArgument.
    std::vector<std::int64_t> shape;
    bool is_column_major = false;
    /// What an integer was tuned with.
    std::optional<std::int64_t> value;
  };

  dynamic::SourceCall call;
  /// Those that the call uses, in its order.
  std::vector<Argument> arguments;
  /// Of the plan that these give.
  std::string fingerprint;
};

/// It has the one config.
Workload portable_workload(const std::string& name, const Settings& problem, const Settings& config,
                           const PortableLaunch& launch);

/// Those of a portable workload, and none of any other.
std::span<const PortableLaunch::Argument> portable_arguments(const Workload& workload);

/// As the key `launch` of an entry, which docs/formats.md describes.
std::string to_text(const PortableLaunch& launch);
/// Throws UsageError.
PortableLaunch portable_launch_of(std::string_view text);

}  // namespace hone::detail
