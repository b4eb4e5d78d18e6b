#pragma once

// Small helpers for reading what people type and for listing choices in messages.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

// ASCII only, so that no result depends on the locale.
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_word_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

inline std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Without UTF-8's byte-order mark.
inline std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

inline bool has_utf16_bom(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

inline std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

/// The trimmed pieces between separators, empty ones included.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.emplace_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

/// "1 bug" or "2 bugs".
inline std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

template <class Items, class Describe>
std::string join(const Items& items, Describe describe, std::string_view separator = ", ") {
  std::string result;
  bool first = true;
  for (const auto& item : items) {
    if (!first) result += separator;
    result += describe(item);
    first = false;
  }
  return result;
}

template <class Items>
std::string join(const Items& items, const char* separator = ", ") {
  return join(items, [](const auto& item) { return item; }, separator);
}

/// The `name` members of the items, as "a, b, c".
template <class Items>
std::string join_names(const Items& items) {
  return join(items, [](const auto& item) { return item.name; });
}

}  // namespace hone::detail
