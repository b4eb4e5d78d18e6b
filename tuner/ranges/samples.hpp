#pragma once

// What has been timed over a range, and what is estimated from that. It knows nothing of devices.

#include <cmath>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace hone::detail {

using Sizes = std::vector<std::int64_t>;

/// One problem of a range. Configs go by number.
struct Sample {
  Sizes sizes;
  double weight = 1;
  /// In microseconds. Infinite for a config that does not apply or has failed.
  std::map<int, double> times;

  /// Infinite if there is none.
  [[nodiscard]] double best_time() const;
  [[nodiscard]] bool rules_out(int config) const {
    const auto found = times.find(config);
    return found != times.end() && std::isinf(found->second);
  }
};

/// Where a problem lies: by octaves of its sizes, of their product and of their alignment.
std::vector<double> place_of(const Sizes& sizes);
double squares_between(const std::vector<double>& a, const std::vector<double>& b);
inline double squared_distance(const Sizes& a, const Sizes& b) {
  return squares_between(place_of(a), place_of(b));
}

/// A config's loss on a problem is the logarithm of its time over the best that is known there.
class Losses {
 public:
  /// All larger losses count alike, so that they do not swamp the estimates nearby.
  static constexpr double most = 1.2;

  explicit Losses(std::span<const Sample> samples);

  /// From the samples nearby on which each was timed. Far from any, it is expected to do badly.
  [[nodiscard]] std::vector<double> estimate(const Sizes& sizes,
                                             std::span<const int> configs) const;
  /// As measured where they were, and infinite where they are ruled out.
  [[nodiscard]] std::vector<double> on(const Sample& sample, std::span<const int> configs) const;

 private:
  std::vector<std::vector<double>> places_;
  /// By config: the position of a sample, and the loss there.
  std::map<int, std::vector<std::pair<std::size_t, double>>> measured_;
};

}  // namespace hone::detail
