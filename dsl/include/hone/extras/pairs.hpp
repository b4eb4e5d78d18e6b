#pragma once

// Two f16 or two bf16 in one word. On NVIDIA GPUs each operation is one instruction, on both back
// ends: from compute capability 8.0, or 9.0 for the sum, difference and product of bf16. Elsewhere
// it is computed in float, with the same rounding.

#include <limits>

#include "hone/dsl/intrinsic.hpp"
#include "hone/dsl/math.hpp"
#include "hone/dsl/memory.hpp"

namespace hone::detail {

template <class T>
concept HalfWidthReal = std::same_as<T, f16> || std::same_as<T, bf16>;

/// An instruction on `operands` words, each a pair of T.
template <class T>
Spelling pair_spelling(const std::string& instruction, int operands, int least_architecture) {
  const std::string type = std::string(to_string(type_of<T>)) + "x2";
  const bool three = operands == 3;
  const std::string body = "asm(\"" + instruction + "." + type + " %0, %1, %2" +
                           (three ? ", %3" : "") + R"(;" : "=r"(out0) : "r"(in0), "r"(in1))" +
                           (three ? R"(, "r"(in2));)" : ");");
  return {instruction + "_" + type, body, body, least_architecture};
}

/// `a * b + c`, whose product is exact, rounded to the neighbour with an odd last bit. Rounding
/// that to a shorter type gives what one rounding would; the nearest float may lie on a false tie.
inline Value<float> fma_to_odd(const Value<float>& a, const Value<float>& b,
                               const Value<float>& c) {
  const Value<float> product = a * b, sum = fma(a, b, c), from_c = sum - product;
  const Value<float> error = (product - (sum - from_c)) + (c - from_c);
  const auto bits = bit_cast<std::uint32_t>(sum);
  const auto inexact = all(error != 0, abs(error) < std::numeric_limits<float>::infinity());
  const auto towards_zero = select((error > 0) == (sum > 0), bits, bits - 1);
  return bit_cast<float>(select(inexact, towards_zero | 1, bits));
}

/// Pairs travel as words, which only memory with addresses has.
inline MemoryHandle memory_of_pairs(MemoryHandle memory, Location where) {
  if (memory.storage != Storage::global && memory.storage != Storage::shared)
    fail(where,
         "pairs are loaded from and stored to a buffer or a Shared, not an Array or a Table");
  return memory;
}

}  // namespace hone::detail

namespace hone::extras {

/// Two numbers, of which `low` comes first in memory. Like a Value it never changes: to carry one
/// through a device loop, keep its `bits()` in a Var. `+ - *`, `fma`, `min` and `max` work on each
/// number, and round once to the nearest.
template <detail::HalfWidthReal T>
class Pair {
  using Word = Value<std::uint32_t>;
  using Float = Value<float>;

 public:
  /// Rounds both to the nearest, ties to even.
  Pair(Float low, Float high) : bits_(pack(low, high)) {}
  /// From the bits of `low` in the lower half, and those of `high` in the upper.
  explicit Pair(Word bits) : bits_(bits) {}
  /// A number on the host would be taken for bits. Write `Pair(x, x)`.
  template <detail::Number N>
  explicit Pair(N number) = delete;
  Pair(const Pair& other, Location where = Location::current()) : bits_(other.bits_, where) {}
  Pair& operator=(const Pair&) & = default;

  [[nodiscard]] Word bits() const { return Word(bits_.operand()); }
  [[nodiscard]] Float low() const { return widen(bits_); }
  [[nodiscard]] Float high() const { return widen(bits_ >> 16); }

  friend Pair operator+(Pair a, Pair b) {
    return each("add.rn", arithmetic, [](Float x, Float y) { return x + y; }, a, b);
  }
  friend Pair operator-(Pair a, Pair b) {
    return each("sub.rn", arithmetic, [](Float x, Float y) { return x - y; }, a, b);
  }
  friend Pair operator*(Pair a, Pair b) {
    return each("mul.rn", arithmetic, [](Float x, Float y) { return x * y; }, a, b);
  }
  friend Pair fma(Pair a, Pair b, Pair c) {
    return each("fma.rn", std::min(arithmetic, 80), detail::fma_to_odd, a, b, c);
  }
  /// Of a NaN and a number, `min` and `max` give the number.
  friend Pair min(Pair a, Pair b) {
    return each("min", 80, [](Float x, Float y) { return hone::min(x, y); }, a, b);
  }
  friend Pair max(Pair a, Pair b) {
    return each("max", 80, [](Float x, Float y) { return hone::max(x, y); }, a, b);
  }

 private:
  /// The first compute capability that adds and multiplies pairs.
  static constexpr int arithmetic = std::same_as<T, f16> ? 53 : 90;

  static Float widen(const Word& word) {
    return hone::cast<float>(bit_cast<T>(hone::cast<std::uint16_t>(word)));
  }

  static Word pack(const Float& low, const Float& high) {
    const detail::Attribution attribution(low.operand().where);
    const std::string type = std::string(to_string(type_of<T>)) + "x2";
    const std::string body =
        "asm(\"cvt.rn." + type + R"(.f32 %0, %2, %1;" : "=r"(out0) : "f"(in0), "f"(in1));)";
    const auto round = [](const Float& x) {
      return hone::cast<std::uint32_t>(bit_cast<std::uint16_t>(hone::cast<T>(x)));
    };
    return intrinsic(
        {"pack_" + type, body, body, 80},
        [&](const Float& x, const Float& y) { return round(x) | round(y) << 16; }, low, high);
  }

  template <class OfFloats, class... More>
  static Pair each(const char* instruction, int least_architecture, const OfFloats& of_floats,
                   const Pair& first, const More&... more) {
    const detail::Attribution attribution(first.bits_.operand().where);
    const auto portable = [&](const auto&... word) {
      return pack(of_floats(widen(word)...), of_floats(widen(word >> 16)...));
    };
    return Pair(
        intrinsic(detail::pair_spelling<T>(instruction, 1 + sizeof...(More), least_architecture),
                  portable, first.bits_, more.bits_...));
  }

  Word bits_;
};

/// As `load_pairs` where the condition holds. Elsewhere zeros, and memory is not touched.
template <detail::HalfWidthReal T>
std::vector<Pair<T>> load_pairs_if(Value<bool> condition, const ConstMemory<T>& memory,
                                   detail::Subscript index, int count = 1) {
  const detail::Operand at = index.operand(), mask = condition.operand();
  std::vector<Pair<T>> pairs;
  for (const detail::Operand& word : detail::record_word_load(
           detail::memory_of_pairs(memory.handle(), at.where), at, count, &mask)) {
    pairs.emplace_back(Value<std::uint32_t>(word));
  }
  return pairs;
}

/// `count` pairs of a buffer or a shared array, as one vector of `2 * count` elements under the
/// rules of `load`. The index counts elements, not pairs.
template <detail::HalfWidthReal T>
std::vector<Pair<T>> load_pairs(const ConstMemory<T>& memory, detail::Subscript index,
                                int count = 1) {
  return load_pairs_if(true, memory, index, count);
}

/// Writes pairs as one vector, under the rules of `load_pairs`.
template <detail::HalfWidthReal T>
void store_pairs(const Memory<T>& memory, detail::Subscript index,
                 const std::vector<Pair<T>>& pairs) {
  const detail::Operand at = index.operand();
  std::vector<detail::Operand> words;
  words.reserve(pairs.size());
  for (const Pair<T>& pair : pairs) words.push_back(pair.bits().operand(at.where));
  detail::record_word_store(detail::memory_of_pairs(memory.handle(), at.where), at, words);
}

}  // namespace hone::extras
