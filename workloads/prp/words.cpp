#include "workloads/prp/words.hpp"

#include <bit>

namespace hone::mersenne {
namespace {

using Signed = Value<std::int32_t>;
using Bits = Value<std::uint64_t>;
constexpr int limb_bits = 32;
constexpr int word_block = 64;

/// The geometry as arguments, so that every config shares these kernels.
struct WordPlaces {
  explicit WordPlaces(const Words& of)
      : words(of),
        exponent(argument("exponent", std::uint64_t(of.geometry.exponent))),
        length(argument("length", std::uint64_t(of.geometry.length))),
        height(argument("height", std::uint64_t(of.height))),
        span(argument("span", std::uint64_t(of.geometry.span))),
        columns(argument("columns", std::uint64_t(of.geometry.tile_columns))) {}

  [[nodiscard]] Bits first_bit(const Bits& word) const {
    return (word * exponent + length - 1) / length;
  }
  /// The word that holds a limb's lowest bit, or the length if there is none.
  [[nodiscard]] Bits word_of(const Index& limb) const {
    return min(cast<std::uint64_t>(limb) * limb_bits * length / exponent, length);
  }

  [[nodiscard]] Signed value(const Bits& word) const {
    const Bits row = word / 2 / span;
    const Bits column = word / 2 % span;
    const Value<double> carry = words.carries.load_if(
        all(word % 2 == 0, column % columns == 0), cast<index_t>(column / columns * height + row));
    return words.values[cast<index_t>((column * height + row) * 2 + word % 2)] +
           cast<std::int32_t>(carry);
  }

  const Words& words;
  Bits exponent, length, height, span, columns;
};

Bits low_bits(const Bits& value, const Bits& count) { return value & ((Bits(1) << count) - 1); }

}  // namespace

Words::Words(Plan& plan, const Geometry& of_geometry, int of_height)
    : geometry(of_geometry),
      height(of_height),
      values(plan.scratch<std::int32_t>("words", geometry.length)),
      carries(plan.scratch<double>("carries", std::int64_t{geometry.tiles} * height)),
      // A thread packs a chunk, and may look at every chunk's sign. Both stay short this way.
      chunk_limbs_(std::int64_t{1} << std::bit_width(std::uint64_t(geometry.exponent) >> 12) / 2),
      chunks_(ceil_div(limb_count(geometry.exponent), chunk_limbs_)),
      signs_(plan.scratch<std::int32_t>("signs", chunks_)) {}

void Words::unpack(Plan& plan, const In<Prp::Limb>& limbs) const {
  plan.launch("unpack", Threads{geometry.length}, Block{word_block}, [&] {
    const WordPlaces places(*this);
    const Bits place = cast<std::uint64_t>(global_id());
    const auto limb = [&](const Bits& bit) {
      return cast<std::uint64_t>(limbs[cast<index_t>(bit / limb_bits)]);
    };
    when(global_id() < argument("carry_count", std::int64_t{geometry.tiles} * height),
         [&] { carries[global_id()] = 0.0; });
    when(place < places.length, [&] {
      const Bits word =
          (place / 2 % places.height * places.span + place / 2 / places.height) * 2 + place % 2;
      const Bits first = let("first", places.first_bit(word));
      const Bits count = let("count", places.first_bit(word + 1) - first);
      const Bits field = low_bits(
          (limb(first + count - 1) << limb_bits | limb(first)) >> first % limb_bits, count);
      // A word whose top bit is set turns negative, and the next one makes up for it.
      const Bits below = select(first == 0, places.exponent, first) - 1;
      const Bits lent = (limb(below) >> below % limb_bits) & 1;
      values[global_id()] =
          cast<std::int32_t>(field + lent) - cast<std::int32_t>(field >> (count - 1) << count);
    });
  });
}

// A word is borrowed from if the nearest one below it that is not zero is negative. Modulo 2^p - 1
// that search goes round from the lowest word to the highest.
void Words::pack(Plan& plan, const Memory<Prp::Limb>& limbs) const {
  const auto each_chunk = [&](std::string_view name, const auto& body) {
    plan.launch(name, Threads{chunks_}, Block{word_block}, [&] {
      const Index size = argument("chunk_limbs", chunk_limbs_);
      when(global_id() < argument("chunks", chunks_),
           [&] { body(WordPlaces(*this), global_id() * size, (global_id() + 1) * size); });
    });
  };
  each_chunk("find_signs", [&](const WordPlaces& places, const Index& begin, const Index& end) {
    Var<std::uint64_t> word("word", places.word_of(end));
    Var<std::int32_t> sign("sign", 0);
    loop_while([&] { return all(sign == 0, word > places.word_of(begin)); },
               [&] {
                 word -= 1;
                 sign = places.value(word);
               });
    signs_[global_id()] = sign;
  });
  each_chunk("pack", [&](const WordPlaces& places, const Index& begin, const Index& end) {
    const Index chunks = argument("chunks", chunks_);
    Var<std::int32_t> below("below", 0);
    for (Index back : range(chunks).named("back")) {
      below = signs_[(global_id() + chunks - 1 - back) % chunks];
      when(below != 0, [] { break_loop(); });
    }
    Var<std::uint64_t> word("word", places.word_of(begin));
    Var<std::uint64_t> held("held", 0);
    const Index last = min(end, argument("limb_count", limb_count(geometry.exponent)));
    for (Index limb : range(begin, last).named("limb")) {
      const Bits lowest = cast<std::uint64_t>(limb) * limb_bits;
      loop_while(
          [&] { return all(word < places.length, places.first_bit(word) < lowest + limb_bits); },
          [&] {
            const Bits first = places.first_bit(word);
            below = places.value(word) - select(below < 0, Signed(1), 0);
            const Bits field =
                low_bits(cast<std::uint64_t>(below), places.first_bit(word + 1) - first);
            held |= field << (first - min(first, lowest)) >> (lowest - min(first, lowest));
            word += 1;
          });
      limbs[limb] = cast<Prp::Limb>(held);
      held >>= limb_bits;
    }
  });
}

}  // namespace hone::mersenne
