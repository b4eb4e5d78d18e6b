#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace hone::detail {

/// XXH3-128 of the bytes, as 32 hex digits. It tells apart honest inputs, not forged ones.
std::string hash(std::span<const std::byte> bytes);
inline std::string hash(std::string_view text) { return hash(std::as_bytes(std::span(text))); }

/// Hashes a sequence of texts and numbers, keeping their boundaries.
class Hasher {
 public:
  Hasher& operator<<(std::string_view text);
  Hasher& operator<<(std::int64_t number);
  [[nodiscard]] std::string digest() const { return hash(buffer_); }

 private:
  std::string buffer_;
};

}  // namespace hone::detail
