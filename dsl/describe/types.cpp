#include "hone/dsl/types.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace hone {

std::string_view to_string(Type type) {
  static constexpr std::array names = {"bool", "i8",  "u8",    "i16", "u16",  "i32", "u32",
                                       "i64",  "u64", "index", "f16", "bf16", "f32", "f64"};
  return names.at(static_cast<int>(type));
}

f16::f16(float value) {
  const float magnitude = std::abs(value);
  unsigned rest = 0x7C00;
  if (std::isnan(value)) {
    rest = 0x7FFF;
  } else if (magnitude < 0x1p-14F) {
    // The last place of this sum is that of a subnormal half.
    rest = std::bit_cast<std::uint32_t>(magnitude + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
  } else if (magnitude < 65520.0F) {
    // A carry out of the fraction raises the exponent by itself.
    const auto word = std::bit_cast<std::uint32_t>(magnitude * 0x1p-112F);
    rest = (word + 0xFFFU + ((word >> 13U) & 1U)) >> 13U;
  }
  bits = static_cast<std::uint16_t>((std::signbit(value) ? 0x8000U : 0U) | rest);
}

f16::operator float() const {
  const std::uint32_t sign = (bits & 0x8000U) << 16U;
  const std::uint32_t rest = (bits & 0x7FFFU) << 13U;
  if ((bits & 0x7C00U) == 0x7C00U) return std::bit_cast<float>(sign | 0x7F800000U | rest);
  return std::bit_cast<float>(sign | rest) * 0x1p112F;
}

bf16::bf16(float value) {
  const auto word = std::bit_cast<std::uint32_t>(value);
  bits = static_cast<std::uint16_t>(
      std::isnan(value) ? 0x7FFFU : (word + 0x7FFFU + ((word >> 16U) & 1U)) >> 16U);
}

bf16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

}  // namespace hone
