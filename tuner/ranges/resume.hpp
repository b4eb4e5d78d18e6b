#pragma once

#include "tuner/ranges/visit.hpp"

namespace hone::detail {

/// Takes in the trials of the journal whose problems are in the range and whose plans are
/// unchanged.
void resume_range(RangeWork& work, const JournalContents& earlier);

}  // namespace hone::detail
