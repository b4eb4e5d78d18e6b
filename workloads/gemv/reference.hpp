#pragma once

// GEMV's data for tuning, and its product on the host.

#include <algorithm>
#include <cmath>

#include "hone/gemv.hpp"

namespace hone::detail {

template <class T>
void fill_with_small_integers(std::span<T> values) {
  parallel_for(std::ssize(values), [&](std::int64_t begin, std::int64_t end) {
    for (auto i = begin; i < end; ++i) values[i] = T(random_bits(values.size(), i) % 17) - 8;
  });
}

template <class T>
void gemv_inputs(const GemvProblem& p, std::span<T> a, [[maybe_unused]] std::span<T> x) {
  if constexpr (std::is_integral_v<T>) {
    fill_with_small_integers(a);
    fill_with_small_integers(x);
  } else if (!a.empty()) {
    // A kernel that reads the padding gives itself away.
    for (std::int64_t row = 1; row < p.rows; ++row) {
      std::fill_n(&a[(row - 1) * p.stride + p.cols], p.stride - p.cols,
                  T(std::numeric_limits<gemv_sum_t<T>>::quiet_NaN()));
    }
  }
}

/// For sums of `terms` terms, whose squares add up to at most `squares`.
template <class T>
Tolerance gemv_tolerance(double terms, double squares) {
  // Rounding errors add up like a random walk. This is several deviations of the worst order, one
  // term after another, whether the terms cancel (absolute) or not (relative).
  const double error = std::numeric_limits<gemv_sum_t<T>>::epsilon() * (16 + std::sqrt(terms));
  // Two sums that are that close may still round to neighbours in a shorter type.
  const Tolerance last_place = std::is_same_v<T, f16>    ? Tolerance{0x1p-24, 0x1p-10}
                               : std::is_same_v<T, bf16> ? Tolerance{0x1p-133, 0x1p-7}
                                                         : Tolerance{};
  return {error * std::sqrt(squares) + last_place.absolute, error + last_place.relative};
}

template <class T>
Tolerance gemv_reference(const GemvProblem& p, std::span<T> y, std::span<const T> a,
                         std::span<const T> x, gemv_sum_t<T> alpha, gemv_sum_t<T> beta) {
  using Sum = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
  const auto wide = [](T value) { return Sum(gemv_sum_t<T>(value)); };
  std::vector<double> squares(y.size());
  parallel_for(std::ssize(y), [&](std::int64_t begin, std::int64_t end) {
    // Local sums: neighbouring threads would otherwise fight over a cache line.
    std::vector<Sum> own(end - begin);
    std::vector<double> own_squares(end - begin);
    const auto add = [&](std::int64_t output, Sum term) {
      own[output - begin] += term;
      own_squares[output - begin] += double(term) * double(term);
    };
    const std::int64_t end_row = alpha == 0 ? 0 : p.transpose ? p.rows : end;
    for (auto row = p.transpose ? 0 : begin; row < end_row; ++row) {
      for (auto col = p.transpose ? begin : 0; col < (p.transpose ? end : p.cols); ++col) {
        add(p.transpose ? col : row,
            wide(a[row * p.stride + col]) * wide(x[p.transpose ? row : col]) * alpha);
      }
    }
    for (auto i = begin; i < end; ++i) {
      if (beta != 0) add(i, wide(y[i]) * beta);
      y[i] = T(gemv_sum_t<T>(own[i - begin]));
      squares[i] = std::isfinite(own_squares[i - begin]) ? own_squares[i - begin] : 0;
    }
  });
  return y.empty() ? Tolerance{} : gemv_tolerance<T>(double(x.size()), std::ranges::max(squares));
}

}  // namespace hone::detail
