#pragma once

// Device values on the host: one as a word, and one in each thread of a block as a register.

#include <bit>
#include <span>

#include "hone/dsl/types.hpp"

namespace hone::detail {

constexpr bool is_real(Type type) { return type == Type::f32 || type == Type::f64; }
constexpr bool is_integer(Type type) { return type >= Type::i8 && type <= Type::index; }
constexpr bool is_signed(Type type) {
  return type == Type::i8 || type == Type::i16 || type == Type::i32 || type == Type::i64 ||
         type == Type::index;
}
/// Values of such a type are kept and converted, but not computed with.
constexpr bool is_storage(Type type) { return type == Type::f16 || type == Type::bf16; }

/// A value as `to_bits` gives it.
using Word = std::uint64_t;

template <class T>
T from_bits(Word bits) {
  if constexpr (sizeof(T) == sizeof(Word)) {
    return std::bit_cast<T>(bits);
  } else {
    return std::bit_cast<T>(static_cast<std::uint32_t>(bits));
  }
}

/// Cuts words to a type's width, and extends its sign.
class Wrapping {
 public:
  explicit Wrapping(Type type)
      : mask_(~Word{0} >> (64 - 8 * size_of(type))), sign_(is_signed(type) ? mask_ / 2 + 1 : 0) {}

  Word operator()(Word bits) const { return ((bits & mask_) ^ sign_) - sign_; }

 private:
  Word mask_, sign_;
};

inline Word wrap(Type type, Word bits) { return Wrapping(type)(bits); }

/// A thread's rank in its block.
using Lane = std::uint16_t;

/// A value in each thread of a block. One that is the same in all of them is stored once.
struct Register {
  Word* words = nullptr;
  Lane mask = 0;

  Word& operator[](Lane lane) const { return words[lane & mask]; }
  [[nodiscard]] bool uniform() const { return mask == 0; }
};

}  // namespace hone::detail
