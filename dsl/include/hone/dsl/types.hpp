#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace hone {

/// The integer behind `Index`. It behaves as 64 bits wide, and a kernel is generated with 32 bits
/// where no index can need more.
using index_t = long long;
static_assert(!std::is_same_v<index_t, std::int64_t>, "hone needs an LP64 platform");

/// An IEEE half-precision number, for storage. Cast it to float to compute.
struct f16 {
  std::uint16_t bits = 0;
  f16() = default;
  /// Rounds to the nearest, ties to even.
  explicit f16(float value);
  explicit operator float() const;
};

/// A bfloat16 number, for storage. Cast it to float to compute.
struct bf16 {
  std::uint16_t bits = 0;
  bf16() = default;
  /// Rounds to the nearest, ties to even.
  explicit bf16(float value);
  explicit operator float() const;
};

/// The types that a device value can have.
enum class Type { boolean, i8, u8, i16, u16, i32, u32, i64, u64, index, f16, bf16, f32, f64 };

/// "f32", "i64" and so on.
std::string_view to_string(Type type);
/// The size of an element in bytes.
constexpr int size_of(Type type) {
  constexpr std::array<std::int8_t, 14> sizes{1, 1, 1, 2, 2, 4, 4, 8, 8, 8, 2, 2, 4, 8};
  return sizes[static_cast<int>(type)];
}

namespace detail {

template <class T>
inline constexpr bool never = false;

template <class T>
consteval Type find_type() {
  // clang-format off
  if constexpr (std::is_same_v<T, bool>) return Type::boolean;
  else if constexpr (std::is_same_v<T, std::int8_t>) return Type::i8;
  else if constexpr (std::is_same_v<T, std::uint8_t>) return Type::u8;
  else if constexpr (std::is_same_v<T, std::int16_t>) return Type::i16;
  else if constexpr (std::is_same_v<T, std::uint16_t>) return Type::u16;
  else if constexpr (std::is_same_v<T, std::int32_t>) return Type::i32;
  else if constexpr (std::is_same_v<T, std::uint32_t>) return Type::u32;
  else if constexpr (std::is_same_v<T, std::int64_t>) return Type::i64;
  else if constexpr (std::is_same_v<T, std::uint64_t>) return Type::u64;
  else if constexpr (std::is_same_v<T, index_t>) return Type::index;
  else if constexpr (std::is_same_v<T, f16>) return Type::f16;
  else if constexpr (std::is_same_v<T, bf16>) return Type::bf16;
  else if constexpr (std::is_same_v<T, float>) return Type::f32;
  else if constexpr (std::is_same_v<T, double>) return Type::f64;
  else static_assert(never<T>, "hone: use bool, a <cstdint> integer, f16, bf16, float or double");
  // clang-format on
}

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;
template <class T>
concept Number = Integer<T> || std::floating_point<T>;
/// What a buffer or a run-time scalar can hold: its size must not depend on the back end.
template <class T>
concept Storable = !std::same_as<T, bool> && !std::same_as<T, index_t>;

/// The bits of a value, with signed integers sign-extended.
template <class T>
std::uint64_t to_bits(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return __builtin_bit_cast(std::uint32_t, value);
  } else if constexpr (std::is_same_v<T, double>) {
    return __builtin_bit_cast(std::uint64_t, value);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<std::uint64_t>(value);
  } else {
    return value.bits;
  }
}

}  // namespace detail

/// The `Type` of a C++ type.
template <class T>
inline constexpr Type type_of = detail::find_type<T>();

}  // namespace hone
