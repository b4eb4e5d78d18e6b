#pragma once

// Complex numbers on the device, and small transforms of them in registers.

#include "hone/dsl.hpp"

namespace hone::mersenne {

using Real = Value<double>;

struct Complex {
  Real re, im;
};
using Complexes = std::vector<Complex>;

inline Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
inline Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
inline Complex operator*(const Complex& a, const Complex& b) {
  return {fma(a.re, b.re, -(a.im * b.im)), fma(a.re, b.im, a.im * b.re)};
}
inline Complex conjugate(const Complex& z) { return {z.re, -z.im}; }
inline Complex square(const Complex& z) {
  return {fma(z.re, z.re, -(z.im * z.im)), (z.re + z.re) * z.im};
}

/// `a * b + c`.
inline Complex multiply_add(const Complex& a, const Complex& b, const Complex& c) {
  return {fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
}

/// Memory holds a complex number as two reals, and `index` counts complex numbers.
inline Complex load_complex(const ConstMemory<double>& memory, const Index& index,
                            Cache cache = Cache::normal) {
  const Values<double> parts = memory.load(2 * index, 2, cache);
  return {parts[0], parts[1]};
}

inline void store_complex(const Memory<double>& memory, const Index& index, const Complex& z,
                          Cache cache = Cache::normal) {
  memory.store(2 * index, {z.re, z.im}, cache);
}

/// `make(0)` to `make(count - 1)`.
Complexes complexes(int count, const std::function<Complex(int)>& make);

/// The transform of `x`, after each x[j] from x[1] on is multiplied by twiddles[j - 1], if there
/// are any. The length has no prime factor above 7.
Complexes forward_butterfly(Complexes x, const Complexes& twiddles = {});

/// Undoes `forward_butterfly`, but for a factor of the length.
Complexes inverse_butterfly(Complexes x, const Complexes& twiddles = {});

}  // namespace hone::mersenne
