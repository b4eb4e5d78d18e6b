#include "tuner/ranges/choose.hpp"

#include <algorithm>
#include <numeric>

namespace hone::detail {
namespace {

/// A config must take this much off the mean loss to be worth its compile.
constexpr double least_mean_gain = 2e-4;

class ConfigChoice {
 public:
  ConfigChoice(std::span<const Sample> samples, std::span<const int> contenders, Guide* guide)
      : samples_(samples), count_(contenders.size()) {
    const Losses losses(samples, contenders, guide);
    for (const Sample& sample : samples) {
      rows_.push_back(losses.on(sample));
      for (double& loss : rows_.back()) loss = Losses::cost(loss);
      weight_ += sample.weight;
    }
  }

  /// The contender that lowers the mean loss of these most, and the loss with it.
  template <class Allowed>
  [[nodiscard]] std::pair<std::size_t, double> best_beside(const std::vector<std::size_t>& others,
                                                           const Allowed& is_allowed) const {
    std::vector<double> totals(count_);
    for (std::size_t s = 0; s < rows_.size(); ++s) {
      double now = Losses::worst_cost;
      for (const std::size_t other : others) now = std::min(now, rows_[s][other]);
      for (std::size_t c = 0; c < count_; ++c)
        totals[c] += samples_[s].weight * std::min(now, rows_[s][c]) / weight_;
    }
    for (std::size_t c = 0; c < count_; ++c) totals[c] = is_allowed(c) ? totals[c] : HUGE_VAL;
    const auto best = std::ranges::min_element(totals);
    return {best - totals.begin(), *best};
  }

 private:
  std::span<const Sample> samples_;
  std::size_t count_;
  std::vector<std::vector<double>> rows_;
  double weight_ = 0;
};

}  // namespace

std::vector<int> choose_configs(std::span<const Sample> samples, std::span<const int> contenders,
                                const IsGeneral& is_general, std::size_t most, Guide* guide) {
  if (contenders.empty() || samples.empty()) return {};
  const ConfigChoice choice(samples, contenders, guide);
  const bool has_general = std::ranges::any_of(contenders, is_general);
  const auto best_at = [&](std::size_t place, const std::vector<std::size_t>& others) {
    return choice.best_beside(others, [&](std::size_t c) {
      return place > 0 || !has_general || is_general(contenders[c]);
    });
  };
  std::vector<std::size_t> chosen;
  for (double loss = HUGE_VAL; chosen.size() < most;) {
    const auto [next, lower] = best_at(chosen.size(), chosen);
    if (lower > loss - least_mean_gain) break;
    chosen.push_back(next);
    loss = lower;
  }
  // The first ones were chosen to serve everything, which the later ones have made needless.
  for (std::size_t place = 0; place < chosen.size(); ++place) {
    std::vector<std::size_t> others = chosen;
    others.erase(others.begin() + std::ptrdiff_t(place));
    if (const std::size_t next = best_at(place, others).first;
        std::ranges::count(others, next) == 0)
      chosen[place] = next;
  }
  std::vector<int> configs;
  configs.reserve(chosen.size());
  for (const std::size_t c : chosen) configs.push_back(contenders[c]);
  return configs;
}

int selected(const Selector& selector, std::span<const int> configs, const Sample& sample) {
  for (const int position : selector.nodes[selector.select(sample.sizes)].configs) {
    if (!sample.rules_out(configs[position])) return configs[position];
  }
  return -1;
}

}  // namespace hone::detail
