#pragma once

// What has been timed over a range, and what is estimated from that. It knows nothing of devices.

#include <algorithm>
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

/// For each of these sizes, the share of the population's weight that is nearer to it than to the
/// others.
std::vector<double> nearest_shares(std::span<const Sample> population,
                                   std::span<const Sizes> sizes);

/// What a model knows of the configs before any is timed. So it knows of steps that lie between
/// samples, such as another wave of blocks.
class Guide {
 public:
  virtual ~Guide() = default;

  /// In any unit.
  virtual std::vector<double> times(const Sizes& sizes, std::span<const int> configs) = 0;
  /// Beside the sizes: how much of each one block takes, or 0 if blocks do not share it out. There
  /// are several where the kernel changes with the sizes that `times` has seen.
  virtual std::vector<Sizes> tiles_of(int config) = 0;
};

/// A config's loss on a problem is the logarithm of its time over the best that is known there. It
/// is infinite where the config is ruled out. Results are in the order of the configs.
class Losses {
 public:
  /// All larger losses count alike.
  static constexpr double most = 3;

  /// What a loss costs a choice. One large loss is worse than many small ones.
  static double cost(double loss) { return std::min(loss * (1 + std::min(loss, 1.0)), worst_cost); }
  static constexpr double worst_cost = 4 * most;

  /// The configs must outlive it. With a guide, the samples only correct what that expects.
  Losses(std::span<const Sample> samples, std::span<const int> configs, Guide* guide);

  /// At sizes where the same configs apply as on the sample. They are estimated from the samples
  /// nearby, and a config that was timed only further off is expected to do worse.
  [[nodiscard]] std::vector<double> near(const Sample& sample, const Sizes& sizes) const;
  /// As measured where they were.
  [[nodiscard]] std::vector<double> on(const Sample& sample) const;

 private:
  struct Row {
    std::vector<double> place;
    /// Its position among `rulings_`.
    std::size_t ruling = 0;
    /// The position of a config, and its loss less that which the guide expects.
    std::vector<std::pair<std::size_t, double>> losses;
  };
  [[nodiscard]] std::vector<char> ruling_of(const Sample& sample) const;
  [[nodiscard]] std::vector<double> guessed(const Sizes& sizes) const;

  std::span<const int> configs_;
  Guide* guide_;
  /// The different sets of configs that are ruled out.
  std::vector<std::vector<char>> rulings_;
  std::vector<Row> rows_;
};

}  // namespace hone::detail
