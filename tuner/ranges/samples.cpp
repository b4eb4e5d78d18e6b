#include "tuner/ranges/samples.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

namespace hone::detail {
namespace {

/// It falls steeply, since a config that is good on one problem may be poor two octaves away.
double nearness(double squares) {
  const double inverse = 1 / squares, square = inverse * inverse;
  return square * square * inverse;
}

/// The octaves at which one sample would have this nearness.
double reach_of(double weight) { return std::pow(weight, -0.1); }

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

std::vector<double> nearest_shares(std::span<const Sample> population,
                                   std::span<const Sizes> sizes) {
  std::vector<std::vector<double>> places(sizes.size());
  std::ranges::transform(sizes, places.begin(), place_of);
  double total = 0;
  for (const Sample& own : population) total += own.weight;
  std::vector<double> shares(sizes.size());
  for (const Sample& own : population) {
    const std::vector<double> place = place_of(own.sizes);
    const auto nearest = std::ranges::min_element(
        places, {}, [&](const auto& other) { return squares_between(place, other); });
    if (nearest != places.end()) shares[nearest - places.begin()] += own.weight / total;
  }
  return shares;
}

Losses::Losses(std::span<const Sample> samples, std::span<const int> configs, Guide* guide)
    : configs_(configs), guide_(guide) {
  for (const Sample& sample : samples) {
    const std::vector<char> ruling = ruling_of(sample);
    const auto known = std::ranges::find(rulings_, ruling);
    Row& row =
        rows_.emplace_back(Row{place_of(sample.sizes), std::size_t(known - rulings_.begin()), {}});
    if (known == rulings_.end()) rulings_.push_back(ruling);
    const double best = sample.best_time();
    const std::vector<double> guesses = guessed(sample.sizes);
    for (std::size_t c = 0; c < configs.size(); ++c) {
      const auto time = sample.times.find(configs[c]);
      if (time != sample.times.end() && std::isfinite(time->second))
        row.losses.emplace_back(c, std::min(std::log(time->second / best), most) - guesses[c]);
    }
  }
}

std::vector<double> Losses::guessed(const Sizes& sizes) const {
  if (guide_ == nullptr || configs_.empty()) return std::vector<double>(configs_.size());
  std::vector<double> losses = guide_->times(sizes, configs_);
  const double best = std::ranges::min(losses);
  for (double& loss : losses)
    loss = std::isfinite(loss) ? std::min(std::log(loss / best), most) : most;
  return losses;
}

std::vector<char> Losses::ruling_of(const Sample& sample) const {
  std::vector<char> ruling;
  ruling.reserve(configs_.size());
  for (const int config : configs_) ruling.push_back(sample.rules_out(config) ? 1 : 0);
  return ruling;
}

std::vector<double> Losses::near(const Sample& sample, const Sizes& sizes) const {
  // Where other configs apply, losses are against another best, so such a sample counts as far off.
  constexpr double squares_if_all_differ = 6;
  // What is added for each octave past the nearest samples, and for being far from any.
  constexpr double per_octave = 0.1, per_square = 0.01, free_octaves = 1.5;
  // A guide may expect a config to beat what was best on the samples around.
  constexpr double least_loss = -0.3;
  // The errors of a guide change more slowly than the losses do.
  const double blur = guide_ != nullptr ? 2.2 : 0.7;
  const std::size_t count = configs_.size();
  const std::vector<char> ruling = ruling_of(sample);
  std::vector<double> apart;
  for (const std::vector<char>& other : rulings_) {
    const int differing = std::transform_reduce(ruling.begin(), ruling.end(), other.begin(), 0,
                                                std::plus(), std::not_equal_to());
    apart.push_back(squares_if_all_differ * differing / double(count));
  }
  const std::vector<double> place = place_of(sizes);
  std::vector<double> losses(count), weights(count);
  double total = 0;
  for (const Row& row : rows_) {
    const double weight = nearness(squares_between(place, row.place) + apart[row.ruling] + blur);
    total += row.losses.empty() ? 0 : weight;
    for (const auto& [c, loss] : row.losses) {
      losses[c] += weight * loss;
      weights[c] += weight;
    }
  }
  const std::vector<double> guesses = guessed(sizes);
  const double least_reach = reach_of(total);
  for (std::size_t c = 0; c < count; ++c) {
    if (ruling[c] != 0 || weights[c] == 0) {
      losses[c] = ruling[c] != 0 ? HUGE_VAL : most;
      continue;
    }
    const double reach = reach_of(weights[c]);
    const double doubt = per_octave * (reach - least_reach) +
                         per_square * std::pow(std::max(reach - free_octaves, 0.0), 2);
    losses[c] = std::clamp(guesses[c] + losses[c] / weights[c] + doubt, least_loss, most);
  }
  return losses;
}

std::vector<double> Losses::on(const Sample& sample) const {
  std::vector<double> losses = near(sample, sample.sizes);
  const double best = sample.best_time();
  for (std::size_t c = 0; c < configs_.size(); ++c) {
    const auto time = sample.times.find(configs_[c]);
    if (time != sample.times.end() && std::isfinite(time->second))
      losses[c] = std::min(std::log(time->second / best), most);
  }
  return losses;
}

}  // namespace hone::detail
