#include "support/hash.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hone::detail {

std::string hash(std::span<const std::byte> bytes) {
  const XXH128_hash_t value = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", value.high64, value.low64);
}

Hasher& Hasher::operator<<(std::string_view text) {
  *this << static_cast<std::int64_t>(text.size());
  buffer_ += text;
  return *this;
}

Hasher& Hasher::operator<<(std::int64_t number) {
  buffer_ += std::to_string(number) + ";";
  return *this;
}

}  // namespace hone::detail
