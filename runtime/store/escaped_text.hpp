#pragma once

// Any bytes as UTF-8, which is all that JSON holds.

#include <string>
#include <string_view>

namespace hone::detail {

/// U+FDD0, a code point that Unicode leaves to a program's own use.
inline constexpr std::string_view byte_mark = "\xEF\xB7\x90";

/// Each byte that is not UTF-8, or is part of a mark, becomes the mark and two hex digits.
std::string escape_bytes(std::string_view text);
/// The text that was escaped.
std::string unescape_bytes(std::string_view text);

}  // namespace hone::detail
