#include "workloads/prp/carry.hpp"

#include <bit>
#include <cmath>

#include "workloads/prp/fixed.hpp"

namespace hone::mersenne {
namespace {

constexpr std::uint64_t exponent_unit = std::uint64_t{1} << 52;
constexpr std::uint32_t exponent_bias = 1023;

/// A word's weight, and its inverse times `2 / divisor`.
std::array<double, 2> weight_of(const Geometry& g, std::int64_t word, std::int64_t divisor) {
  const std::int64_t fraction = (g.length - g.exponent * word % g.length) % g.length;
  // The divisor is split, since a Fixed is below 2 and must keep its precision.
  const int shift = 63 - static_cast<int>(std::bit_width(std::uint64_t(divisor)));
  const double inverse = quotient(root_of_two(-fraction, g.length), Fixed{divisor << shift});
  return {root_of_two(fraction, g.length).real(), std::ldexp(inverse, shift - 61)};
}

std::vector<double> weight_table(const Geometry& g, int count, std::int64_t step,
                                 std::int64_t divisor) {
  std::vector<double> table;
  for (int i = 0; i < count; ++i) {
    for (const double part : weight_of(g, i * step, divisor)) table.push_back(part);
  }
  return table;
}

Weight load_weight(const In<double>& table, const Index& index) {
  const Complex both = load_complex(table, index);
  return {both.re, both.im};
}

/// The weight of word i + j from those of i and of j, whose inverse is given doubled. A product
/// of 2 or more is halved, and the lowest bit of its exponent says whether it was.
Weight combine(const Weight& i, const Weight& j) {
  const auto product = bit_cast<std::uint64_t>(i.value * j.value);
  return {
      bit_cast<double>((product & (exponent_unit - 1)) | exponent_bias * exponent_unit),
      bit_cast<double>(bit_cast<std::uint64_t>(i.inverse * j.inverse) - (product & exponent_unit))};
}

}  // namespace

WeightTables::WeightTables(Plan& plan, const Geometry& geometry, int height)
    : geometry_(geometry),
      columns_(plan.table("column_weights",
                          weight_table(geometry, 2 * geometry.span, 1, geometry.length))),
      rows_(plan.table("row_weights", weight_table(geometry, height, 2 * geometry.span, 1))) {}

std::vector<Weights> WeightTables::at(const Index& column, const Index& row, int step, int count,
                                      PrpConfig::Factors how,
                                      const std::optional<Real>& gain) const {
  Weights own{load_weight(columns_, 2 * column), load_weight(columns_, 2 * column + 1)};
  if (gain)
    own = {Weight{own[0].value, own[0].inverse * *gain},
           Weight{own[1].value, own[1].inverse * *gain}};
  std::vector<Weights> result;
  result.reserve(count);
  for (int j = 0; j < count; ++j) {
    if (j == 0 || how == PrpConfig::Factors::stored) {
      const Weight down = load_weight(rows_, row + j * step);
      result.push_back({combine(own[0], down), combine(own[1], down)});
      continue;
    }
    const auto [value, inverse] =
        weight_of(geometry_, std::int64_t{2} * j * step * geometry_.span, 1);
    const Weight down{argument("weight" + std::to_string(j), value),
                      argument("inverse" + std::to_string(j), inverse)};
    result.push_back({combine(result[0][0], down), combine(result[0][1], down)});
  }
  return result;
}

Carrier::Carrier(const Geometry& geometry) : geometry_(geometry), roundoff_("roundoff", 0) {}

Carrier::Split Carrier::split(const Real& value, const Weight& weight) const {
  const std::int64_t p = geometry_.exponent;
  const std::int64_t n = geometry_.length;
  // The p mod N words of the least weights have one more bit than the others.
  const Value<bool> is_long =
      weight.value < argument("long_below", root_of_two(2 * (p % n) - 1, 2 * n).real());
  const auto bits = static_cast<std::uint32_t>(p / n);
  const Value<std::uint32_t> exponent =
      select(is_long, argument("long_exponent", (exponent_bias + bits + 1) << 20),
             argument("short_exponent", (exponent_bias + bits) << 20));
  const Real inverse_base = from_upper_half((2 * exponent_bias << 20) - exponent);
  const Real carry = fma(value, inverse_base, rounder) - rounder;
  return {fma(-carry, from_upper_half(exponent), value), carry};
}

Complex Carrier::words(const Complex& z, const Weights& weights, Var<double>& carry) {
  const auto word = [&](const Real& output, const Weight& weight) {
    const Real whole = fma(output, weight.inverse, rounder) - rounder;
    const auto error = bit_cast<std::uint64_t>(fma(output, weight.inverse, -whole));
    roundoff_ = max(roundoff_, cast<std::uint32_t>(error >> 32) & 0x7FFFFFFF);
    const Split parts = split(whole + carry, weight);
    carry = parts.carry;
    return parts.word;
  };
  const Real low = word(z.re, weights[0]);
  return {low, word(z.im, weights[1])};
}

Complex Carrier::absorb(const Complex& words, const Weights& weights, const Real& carry) const {
  const Split parts = split(words.re + carry, weights[0]);
  return {parts.word, words.im + parts.carry};
}

void Carrier::report(const InOut<std::uint32_t>& roundoffs) const {
  atomic_max(roundoffs[global_id() % roundoff_slots], roundoff_);
}

}  // namespace hone::mersenne
