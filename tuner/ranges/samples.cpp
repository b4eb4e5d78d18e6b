#include "tuner/ranges/samples.hpp"

#include <algorithm>
#include <bit>

namespace hone::detail {
namespace {

/// It falls steeply, since a config that is good on one problem may be poor two octaves away.
double nearness(double squares) {
  constexpr double blur = 0.5;
  const double inverse = 1 / (squares + blur), square = inverse * inverse;
  return square * square * inverse;
}

}  // namespace

double Sample::best_time() const {
  double best = HUGE_VAL;
  for (const auto& [config, time] : times) best = std::min(best, time);
  return best;
}

std::vector<double> place_of(const Sizes& sizes) {
  constexpr double per_factor_of_two = 0.15;
  constexpr std::uint64_t widest_alignment = 32;
  std::vector<double> place{0};
  for (const std::int64_t size : sizes) {
    place.push_back(std::log2(double(size)));
    place[0] += place.back() / 2;
    place.push_back(per_factor_of_two * std::countr_zero(std::uint64_t(size) | widest_alignment));
  }
  return place;
}

double squares_between(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

Losses::Losses(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    const double best = sample.best_time();
    for (const auto& [config, time] : sample.times) {
      if (std::isfinite(time))
        measured_[config].emplace_back(places_.size(), std::min(std::log(time / best), most));
    }
    places_.push_back(place_of(sample.sizes));
  }
}

std::vector<double> Losses::estimate(const Sizes& sizes, std::span<const int> configs) const {
  // The guess counts as much as a sample that is three octaves away.
  const double guess = 0.5, guess_weight = nearness(3 * 3);
  const std::vector<double> place = place_of(sizes);
  std::vector<double> weights, losses;
  weights.reserve(places_.size());
  for (const auto& other : places_) weights.push_back(nearness(squares_between(place, other)));
  for (const int config : configs) {
    double sum = guess * guess_weight, total = guess_weight;
    if (const auto found = measured_.find(config); found != measured_.end()) {
      for (const auto& [sample, loss] : found->second) {
        sum += weights[sample] * loss;
        total += weights[sample];
      }
    }
    losses.push_back(sum / total);
  }
  return losses;
}

std::vector<double> Losses::on(const Sample& sample, std::span<const int> configs) const {
  std::vector<double> losses = estimate(sample.sizes, configs);
  const double best = sample.best_time();
  for (std::size_t i = 0; i < configs.size(); ++i) {
    const auto found = sample.times.find(configs[i]);
    if (found == sample.times.end()) continue;
    losses[i] =
        std::isinf(found->second) ? HUGE_VAL : std::min(std::log(found->second / best), most);
  }
  return losses;
}

}  // namespace hone::detail
