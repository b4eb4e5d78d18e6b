// Transforms of a length that is known while tracing, built for few operations where a multiply and
// an add are one.

#include <numeric>

#include "workloads/prp/complex.hpp"
#include "workloads/prp/fixed.hpp"

namespace hone::mersenne {
namespace {

/// `z` times a constant, which is left for the next sum to apply in a fused multiply-add.
struct Term {
  Complex z;
  Fixed scale;
};
using Terms = std::vector<Term>;

Complex add_scaled(const Complex& a, const Complex& b, double factor) {
  if (factor == 1) return a + b;
  if (factor == -1) return a - b;
  return {fma(b.re, factor, a.re), fma(b.im, factor, a.im)};
}

Complex times_i(const Complex& z) { return {-z.im, z.re}; }

Complex value_of(const Term& term) {
  if (term.scale.units == Fixed::one) return term.z;
  return {term.z.re * term.scale.real(), term.z.im * term.scale.real()};
}

/// Multiplies by e^(-2πi k / n), as c (1 + i t) with |t| <= 1.
Term rotated(Term term, int k, int n) {
  const Root w = root_of_unity(k, n);
  const bool is_steep = std::abs(w.im.units) > std::abs(w.re.units);
  const Fixed along = is_steep ? w.im : w.re;
  const Fixed across = is_steep ? Fixed{-w.re.units} : w.im;
  Complex z = is_steep ? times_i(term.z) : term.z;
  if (along.units < 0) z = {-z.re, -z.im};
  if (across.units != 0) z = add_scaled(z, times_i(z), quotient(across, along));
  return {z, term.scale * Fixed{std::abs(along.units)}};
}

Terms transform_two(const Term& a, const Term& b) {
  const double ratio = quotient(b.scale, a.scale);
  return {{add_scaled(a.z, b.z, ratio), a.scale}, {add_scaled(a.z, b.z, -ratio), a.scale}};
}

/// Inputs j and n - j share their cosines, and so do outputs k and n - k.
Terms transform_odd_prime(const Terms& x) {
  const int n = static_cast<int>(x.size());
  const Complex first = value_of(x[0]);
  const auto sums =
      complexes(n / 2, [&](int j) { return value_of(x[j + 1]) + value_of(x[n - 1 - j]); });
  const auto differences =
      complexes(n / 2, [&](int j) { return value_of(x[j + 1]) - value_of(x[n - 1 - j]); });
  Terms result(n);
  result[0] = {std::accumulate(sums.begin(), sums.end(), first)};
  for (int k = 1; k <= n / 2; ++k) {
    const Fixed sine = root_of_unity(k, n).im;
    Complex even = first;
    Complex odd = differences[0];
    for (int j = 0; j < n / 2; ++j) {
      const Root w = root_of_unity((j + 1) * k, n);
      even = add_scaled(even, sums[j], w.re.real());
      if (j > 0) odd = add_scaled(odd, differences[j], quotient(w.im, sine));
    }
    result[k] = {add_scaled(even, times_i(odd), sine.real())};
    result[n - k] = {add_scaled(even, times_i(odd), -sine.real())};
  }
  return result;
}

/// The outer factor of a length: the whole power of its least prime, unless that is the length.
int outer_factor(int n) {
  int prime = 2;
  while (n % prime != 0) ++prime;
  int power = prime;
  while (n % (power * prime) == 0) power *= prime;
  return power < n ? power : n % 16 == 0 ? 4 : prime;
}

/// Good and Thomas's mapping for coprime factors, which needs no twiddles, else Cooley and Tukey's.
Terms transform(const Terms& x) {
  const int n = static_cast<int>(x.size());
  if (n == 1) return x;
  if (n == 2) return transform_two(x[0], x[1]);
  const int a = outer_factor(n);
  if (a == n) return transform_odd_prime(x);
  const int b = n / a;
  const bool coprime = std::gcd(a, b) == 1;

  std::vector<Terms> across(b);
  for (int i = 0; i < a; ++i) {
    Terms inner;
    inner.reserve(b);
    for (int j = 0; j < b; ++j) inner.push_back(x[((coprime ? b * i : i) + a * j) % n]);
    inner = transform(inner);
    for (int k = 0; k < b; ++k) across[k].push_back(rotated(inner[k], coprime ? 0 : i * k, n));
  }
  for (Terms& outer : across) outer = transform(outer);
  Terms result;
  result.reserve(n);
  for (int k = 0; k < n; ++k) result.push_back(across[k % b][coprime ? k % a : k / b]);
  return result;
}

void swap_parts(Complexes& x) {
  for (Complex& z : x) z = {z.im, z.re};
}

}  // namespace

Complexes complexes(int count, const std::function<Complex(int)>& make) {
  Complexes result;
  result.reserve(count);
  for (int i = 0; i < count; ++i) result.push_back(make(i));
  return result;
}

Complexes forward_butterfly(Complexes x, const Complexes& twiddles) {
  Terms terms;
  terms.reserve(x.size());
  for (std::size_t j = 0; j < x.size(); ++j) {
    terms.push_back({j == 0 || twiddles.empty() ? x[j] : x[j] * twiddles[j - 1]});
  }
  terms = transform(terms);
  return complexes(static_cast<int>(x.size()), [&](int k) { return value_of(terms[k]); });
}

Complexes inverse_butterfly(Complexes x, const Complexes& twiddles) {
  swap_parts(x);
  Complexes result = forward_butterfly(std::move(x));
  swap_parts(result);
  for (std::size_t j = 1; j < result.size() && !twiddles.empty(); ++j) {
    result[j] = result[j] * conjugate(twiddles[j - 1]);
  }
  return result;
}

}  // namespace hone::mersenne
