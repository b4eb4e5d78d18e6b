#pragma once

// What tiles can do beyond the scalar DSL.

#include "hone/dsl/control.hpp"
#include "hone/tiles/spans.hpp"

namespace hone::detail {

Operand record_reduction(Op combine, Operand tile, const tiles::Span& span);
/// The size of the span's axis. Throws unless the span is whole.
Index whole_size(const tiles::Span& span, Location where);
Operand record_dot(Type result, Operand a, Operand b, const tiles::Span& span);
void declare_spans(Operand read, std::initializer_list<tiles::Span> spans);

template <class S>
concept NumberTile = OnDevice<S> && Number<element_t<S>>;

template <class T>
using dot_t = std::conditional_t<std::same_as<T, double>, double, float>;

}  // namespace hone::detail

namespace hone::tiles {

/// A Var with an element for each position along these spans. A plain Var works too, and gets the
/// spans of what is assigned to it.
template <class T>
class TileVar : public Var<T> {
 public:
  template <std::same_as<Span>... Spans>
  explicit TileVar(Value<T> initial, const Spans&... spans) : Var<T>("tile", initial) {
    detail::declare_spans(this->operand(initial.operand().where), {spans...});
  }
  using Var<T>::operator=;
};

// Reductions along a span of `steps` or a whole one. The result lacks that span. With no position
// to take part, they give 0, the least value of the type and the greatest; for reals, the
// infinities.

template <detail::NumberTile S>
auto sum_over(const S& tile, const Span& span, Location where = Location::current()) {
  return Tile<detail::element_t<S>>(
      detail::record_reduction(detail::Op::add, tile.operand(where), span));
}

template <detail::NumberTile S>
auto max_over(const S& tile, const Span& span, Location where = Location::current()) {
  return Tile<detail::element_t<S>>(
      detail::record_reduction(detail::Op::max, tile.operand(where), span));
}

template <detail::NumberTile S>
auto min_over(const S& tile, const Span& span, Location where = Location::current()) {
  return Tile<detail::element_t<S>>(
      detail::record_reduction(detail::Op::min, tile.operand(where), span));
}

/// The span is a whole one.
template <detail::Reals S>
auto mean_over(const S& tile, const Span& span, Location where = Location::current()) {
  const Index count = detail::whole_size(span, where);
  return sum_over(tile, span, where) / cast<detail::element_t<S>>(count, where);
}

/// The sum of `a * b` along the span, on tensor cores where the device has them. Each operand has
/// that span and up to one more of its own, besides those of `each`. Halves are summed as floats,
/// and floats are never rounded to fewer bits.
template <detail::OnDevice A, detail::OnDevice B>
auto dot(const A& a, const B& b, const Span& span, Location where = Location::current()) {
  using T = detail::element_t<A>;
  static_assert(std::same_as<T, detail::element_t<B>> && !std::integral<T>,
                "hone: dot takes two tiles of one type: f16, bf16, float or double");
  const detail::Operand first = a.operand(where);
  return Tile<detail::dot_t<T>>(
      detail::record_dot(type_of<detail::dot_t<T>>, first, b.operand(where), span));
}

// These two are one instruction on NVIDIA's GPUs, and the usual functions elsewhere.

/// 2^x within 2 units of the last place. A result below 2^-126 may be zero.
Tile<float> fast_exp2(Tile<float> x);
/// tanh x within 0.05%.
Tile<float> fast_tanh(Tile<float> x);

/// x Φ(x), with the error function.
Tile<float> gelu(Tile<float> x);
/// The cheaper form with tanh, as cuBLASLt has it. The two differ by up to 5e-4.
Tile<float> gelu_tanh(Tile<float> x);

}  // namespace hone::tiles
