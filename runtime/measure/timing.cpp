#include <algorithm>
#include <numeric>

#include "hone/dsl/error.hpp"
#include "hone/runtime/options.hpp"

namespace hone {
namespace {

double quantile(const std::vector<double>& sorted, double share) {
  const double position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const double rest = position - static_cast<double>(below);
  return sorted[below] * (1 - rest) + sorted[std::min(below + 1, sorted.size() - 1)] * rest;
}

}  // namespace

Timing Timing::of(std::vector<double> samples_us) {
  if (samples_us.empty()) throw UsageError("a timing needs at least one sample");
  // The interquartile range of a normal distribution, in standard deviations.
  constexpr double normal_range = 1.349;
  std::ranges::sort(samples_us);
  return {.median_us = quantile(samples_us, 0.5),
          .best_us = samples_us.front(),
          .mean_us = std::reduce(samples_us.begin(), samples_us.end()) / double(samples_us.size()),
          .worst_us = samples_us.back(),
          .spread_us = (quantile(samples_us, 0.75) - quantile(samples_us, 0.25)) / normal_range,
          .repeats = static_cast<int>(samples_us.size())};
}

}  // namespace hone
