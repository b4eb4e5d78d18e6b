#pragma once

#include <cstddef>
#include <span>

#include "dsl/ir/words.hpp"
#include "hone/dsl/error.hpp"
#include "hone/dsl/types.hpp"

namespace hone::detail {

/// Calls `visit(T{})` with the C++ type of a buffer's elements.
template <class Visit>
auto with_element_type(Type type, const Visit& visit) {
  switch (type) {
    case Type::i8: return visit(std::int8_t{});
    case Type::u8: return visit(std::uint8_t{});
    case Type::i16: return visit(std::int16_t{});
    case Type::u16: return visit(std::uint16_t{});
    case Type::i32: return visit(std::int32_t{});
    case Type::u32: return visit(std::uint32_t{});
    case Type::i64: return visit(std::int64_t{});
    case Type::u64: return visit(std::uint64_t{});
    case Type::f16: return visit(f16{});
    case Type::bf16: return visit(bf16{});
    case Type::f32: return visit(float{});
    case Type::f64: return visit(double{});
    default: throw InternalError("a buffer cannot hold booleans or indices");
  }
}

/// The type in which elements of a real type are computed.
template <class T>
using real_t = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T>
std::span<T> elements(std::span<std::byte> bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

}  // namespace hone::detail
