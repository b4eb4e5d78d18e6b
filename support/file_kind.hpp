#pragma once

// Keeping an output from the place of a file that holds someone's work.

#include <cstdint>
#include <string>
#include <vector>

namespace hone::detail {

enum class FileKind : std::uint8_t {
  /// Anything that hone does not store or tune from, and no file at all.
  other,
  /// A journal, tuned configs, recorded problems, or the results of `hone bench`.
  stored,
  checkpoint,
  t1,
  /// A T4 file or a Kernel Tuner cache.
  trials,
  gzip,
};

/// Throws UsageError if the output is one of the inputs, or a file whose kind is neither `other`
/// nor `own`. A damaged file, or one of a later version, still has its kind.
void check_may_replace(const std::string& output, FileKind own,
                       const std::vector<std::string>& inputs = {});

}  // namespace hone::detail
