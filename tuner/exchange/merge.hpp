#pragma once

// Joining what several runs have stored. An output that exists counts as one more input, and the
// result does not depend on how often or in what order they are given. Each throws UsageError
// before it writes anything.

#include <string>
#include <vector>

#include "support/warn.hpp"

namespace hone::detail {

struct Merged {
  /// Trials, or entries and ranges: all that the output holds, and those that are new to it or
  /// replaced.
  std::size_t total = 0, added = 0;
};

/// The journals must be of the same problems.
Merged merge_journals(const std::vector<std::string>& inputs, const std::string& output,
                      const Warn& warn);

/// Each input is a folder of tuned configs. Of two entries for one problem and device, the verified
/// one is kept, then the one that had its final, then the later if their toolchains or drivers
/// differ, then the faster. An entry that any of them has withdrawn is left out, and the records of
/// withdrawal are all kept.
Merged merge_tuned_folders(const std::vector<std::string>& inputs, const std::string& output);

}  // namespace hone::detail
