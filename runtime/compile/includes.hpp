#pragma once

// Reading hand-written source, and finding the files that it includes.

#include "hone/detail/plan_data.hpp"

namespace hone::detail {

/// Without a byte order mark or blank lines at its end, and with LF line ends.
std::string clean_source(std::string_view text);

/// Throws UsageError if there is no such file, or it is above 16 MiB.
std::string read_source(const std::string& path);

struct Includes {
  std::vector<IncludedFile> files;
  /// All their text, end to end.
  std::string text;
};

/// Every file in these folders that `text` may include, directly or not, whichever way its
/// conditions go. Throws UsageError for more than 4,096.
Includes find_includes(std::string_view text, const std::vector<std::string>& folders);

/// Whether `#include` of this name finds a file of the user's.
bool has_own_header(const KernelSource& source, const std::string& name);

/// Throws CompileError if a file is no longer as it was. Its binary would otherwise be cached under
/// the old text's name.
void check_includes(const KernelSource& source);

}  // namespace hone::detail
