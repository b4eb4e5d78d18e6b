#pragma once

// Tuning problems in the T1 format. docs/hand-written.md says how each key is read.

#include <map>

#include "hone/dsl/workload.hpp"

namespace hone::t1 {

struct T1File {
  Workload workload;
  Settings problem;
  /// Empty if only the space was read, and the file names none that hone has.
  std::optional<Backend> language;
  /// What the file asks of the command line, by the names of the options.
  std::map<std::string, std::string> options;
  /// The share of the space that its budget allows, if it gives one.
  std::optional<double> fraction;
  /// The name that its device must have, or "".
  std::string device_name;
  /// What could not be honoured, or was taken in place of something.
  std::vector<std::string> notes;
};

/// With `space_alone`, the kernel and its arguments are not read, and the workload has no plan.
/// Throws UsageError with the file, the key and the cause.
T1File read_t1_file(const std::string& path, bool space_alone = false);
/// The same for a file's text.
T1File parse_t1_file(const std::string& path, std::string_view text, bool space_alone);

}  // namespace hone::t1
