#include "workloads/prp/fixed.hpp"

#include <utility>

namespace hone::mersenne {
namespace {

__extension__ using Wide = __int128;

constexpr std::int64_t quarter_pi = 0x3243F6A8885A308D;
constexpr std::int64_t log_two = 0x2C5C85FDF473DE6B;

Fixed share(std::int64_t units, std::int64_t k, std::int64_t n) {
  return {static_cast<std::int64_t>(Wide{units} * k / n)};
}

/// Calls `add(i, x^i / i!)` until the terms vanish.
template <class Add>
void for_each_term(Fixed x, const Add& add) {
  Fixed term;
  for (int i = 0; term.units != 0; ++i) {
    add(i, term.units);
    term.units = (term * x).units / (i + 1);
  }
}

}  // namespace

Fixed operator*(Fixed a, Fixed b) {
  return {static_cast<std::int64_t>((Wide{a.units} * b.units + Fixed::one / 2) >> 62)};
}

double quotient(Fixed a, Fixed b) {
  const Wide units = Wide{a.units} * Fixed::one / b.units;
  return static_cast<double>(units) * 0x1p-62;
}

Root root_of_unity(std::int64_t k, std::int64_t n) {
  // The series runs in the first eighth of a turn, and symmetry gives the rest exactly.
  const std::int64_t eighths = k % n * 8;
  const std::int64_t octant = eighths / n;
  const std::int64_t within = octant % 2 == 0 ? eighths % n : n - eighths % n;
  std::int64_t cosine = 0;
  std::int64_t sine = 0;
  for_each_term(share(quarter_pi, within, n), [&](int i, std::int64_t term) {
    (i % 2 == 0 ? cosine : sine) += i % 4 < 2 ? term : -term;
  });
  if ((octant + 1) % 4 >= 2) std::swap(cosine, sine);
  return {{octant >= 2 && octant < 6 ? -cosine : cosine}, {octant < 4 ? -sine : sine}};
}

Fixed root_of_two(std::int64_t k, std::int64_t n) {
  Fixed sum{0};
  for_each_term(share(log_two, k, n), [&](int, std::int64_t term) { sum.units += term; });
  return sum;
}

}  // namespace hone::mersenne
