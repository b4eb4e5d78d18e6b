#pragma once

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// Throws UsageError for options that no tuning can follow.
void check_options(const TuneOptions& options);

/// A journal that the caller named must be writable. The default one, at `path`, is done without:
/// then there is a warning, and the result is "".
std::string journal_path(const TuneOptions& options, std::string path, JournalCache& journals);

}  // namespace hone::detail
