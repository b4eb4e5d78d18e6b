#pragma once

// One line of a tensor or a matrix: where its comment starts, and why it may be unreadable.

#include <string>
#include <string_view>

namespace hone::detail {

/// The line up to its comment, trimmed. A comment starts at a `#` or a `%`, unless that belongs to
/// a value, as in a spreadsheet's #N/A, in 1.#INF and in 50%.
std::string_view data_of(std::string_view line);

/// For the end of a message about a bad line: "; ..." if its punctuation is the cause, or else "".
std::string punctuation_hint(std::string_view line, bool may_have_commas);

}  // namespace hone::detail
