#pragma once

#include "runtime/store/tuned_file_cache.hpp"
#include "tuner/journal/journal.hpp"

namespace hone::detail {

/// What the problems of a sweep share, so that none of them parses again what those before it
/// have stored.
struct SweepFiles {
  TunedFileCache tuned;
  JournalCache journal;
};

}  // namespace hone::detail
