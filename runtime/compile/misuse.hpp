#pragma once

// Failures of a hand-written kernel that no choice of config can mend. They come back through a
// compiler's log or a worker's reply, so they are known by a mark in the text.

#include <algorithm>
#include <string>
#include <string_view>

namespace hone::detail {

inline constexpr std::string_view misuse_mark = "hone cannot use this kernel: ";
/// As misuse_mark, for a fault that another config may not have.
inline constexpr std::string_view mismatch_mark = "the arguments do not fit the kernel: ";

/// What follows the mark on its line, or "" if the message has none. Of a compiler's log only the
/// first error counts, since the rest may follow from it.
inline std::string marked_text(std::string_view message, std::string_view mark) {
  if (const std::size_t error = std::min(message.find("error:"), message.find("error #"));
      error != std::string_view::npos) {
    message = message.substr(0, message.find('\n', error));
    message.remove_prefix(message.rfind('\n') + 1);
  }
  const std::size_t start = message.find(mark);
  if (start == std::string_view::npos) return "";
  message.remove_prefix(start + mark.size());
  return std::string(message.substr(0, message.find_first_of("\"|\n")));
}

}  // namespace hone::detail
