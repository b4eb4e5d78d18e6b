#pragma once

// How long a search takes on a simulated clock to come close to the optimum.

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "tuner/search/replay.hpp"
#include "tuner/search/search.hpp"

namespace hone::bench {

/// A mean over seeds, and the square of its standard error.
struct Mean {
  double value = 0, variance = 0;

  static Mean of(std::span<const double> samples) {
    const auto count = static_cast<double>(samples.size());
    Mean mean;
    for (const double sample : samples) mean.value += sample / count;
    for (const double sample : samples)
      mean.variance += std::pow(sample - mean.value, 2) / count / std::max(count - 1, 1.0);
    return mean;
  }
};

/// A table with a row for each space.
class ClockTable {
 public:
  static constexpr auto label = "auto on the clock, 16 compilers";

  ClockTable() {
    fmt::print("\nSeconds until 0.95 of the optimum: {}\n\n", label);
    fmt::print("| space | seconds | standard error | trials |\n| --- | --- | --- | --- |\n");
  }

  /// No run is cut short: each has a time limit that it cannot reach, and goes on to the goal.
  void add(const std::string& name, const detail::Recording& recording, std::uint64_t first_seed,
           std::size_t seeds) {
    const detail::ClockOptions options{.compilers = 16, .seconds = 1e9, .goal = 0.95};
    std::vector<double> seconds;
    double trials = 0;
    for (std::size_t i = 0; i < seeds; ++i) {
      const detail::Replay run = detail::replay_on_clock(
          recording, detail::find_strategy("auto", {}), options, first_seed + i);
      seconds.push_back(run.total_seconds);
      trials += static_cast<double>(run.configs.size()) / static_cast<double>(seeds);
    }
    const Mean mean = Mean::of(seconds);
    fmt::print("| {} | {:.2f} | {:.2f} | {:.0f} |\n", name, mean.value, std::sqrt(mean.variance),
               trials);
    std::fflush(stdout);
    logs_.value += std::log(mean.value);
    logs_.variance += mean.variance / (mean.value * mean.value);
    ++spaces_;
  }

  void finish() const {
    const double mean = std::exp(logs_.value / spaces_);
    fmt::print("| geometric mean | {:.2f} | {:.2f} | |\n", mean,
               mean * std::sqrt(logs_.variance) / spaces_);
  }

 private:
  Mean logs_;
  double spaces_ = 0;
};

}  // namespace hone::bench
