#include "runtime/store/escaped_text.hpp"

#include <fmt/format.h>

#include <charconv>

namespace hone::detail {
namespace {

/// The bytes of the character that the text starts with, or 0 if that is not UTF-8.
std::size_t character_size(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return 1;
  const std::size_t size = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
  if (first < 0xC2 || first > 0xF4 || text.size() < size) return 0;
  char32_t code = first & (0x7F >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  const char32_t least = size == 4 ? 0x10000 : size == 3 ? 0x800 : 0x80;
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least && code <= 0x10FFFF && !is_surrogate ? size : 0;
}

}  // namespace

std::string escape_bytes(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const std::size_t size = text.starts_with(byte_mark) ? 0 : character_size(text);
    if (size == 0)
      escaped += fmt::format("{}{:02x}", byte_mark, static_cast<unsigned char>(text[0]));
    escaped += text.substr(0, size);
    text.remove_prefix(size == 0 ? 1 : size);
  }
  return escaped;
}

std::string unescape_bytes(std::string_view text) {
  constexpr std::size_t escape_size = byte_mark.size() + 2;
  std::string bytes;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape =
        text.starts_with(byte_mark) && text.size() >= escape_size &&
        std::from_chars(text.data() + byte_mark.size(), text.data() + escape_size, byte, 16).ptr ==
            text.data() + escape_size;
    bytes += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? escape_size : 1);
  }
  return bytes;
}

}  // namespace hone::detail
