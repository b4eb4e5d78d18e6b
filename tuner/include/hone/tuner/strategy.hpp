#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hone/tuner/search_space.hpp"

namespace hone {

/// Results from another device or problem. Its configs need not be in the searched space, and only
/// the ratios of its times mean anything.
struct Prior {
  struct Result {
    Settings config;
    /// Empty if the config failed.
    std::optional<double> time;
  };
  std::vector<Result> results;
};

/// What a strategy is built from.
struct SearchSetup {
  SearchSpace space;
  std::uint64_t seed = 0;
  /// About how many trials there will be. A hint only: the caller enforces the budget. Empty if the
  /// strategy should end the search itself.
  std::optional<std::size_t> expected_trials;
  /// The most relevant first.
  std::vector<Prior> priors;
  /// Those that its NamedStrategy lists, if the caller has set them.
  Settings options{};
};

/// Proposes configs and is told their results. Several may be in flight, and results may come in
/// any order, also for valid points that it never proposed.
class Strategy {
 public:
  virtual ~Strategy() = default;
  /// The next point to try. Nothing means "not before more results" while some are in flight, and
  /// ends the search when none are. Repeated and invalid points cost no trial: they are answered at
  /// once, with the earlier result or a failure.
  virtual std::optional<Point> ask() = 0;
  /// The result of a point: its time, or nothing if it failed.
  virtual void tell(const Point& point, std::optional<double> time) = 0;
  /// How much of the time limit a point used up: its compile time divided among the trials that can
  /// compile at once, plus its time on a device divided among the devices. It comes just before the
  /// point's result, and only while the time is set to end the search before the budget does.
  virtual void tell_seconds(const Point& /*point*/, double /*seconds*/) {}
};

/// A strategy that can be chosen by name.
struct NamedStrategy {
  std::string name;
  std::string summary;
  std::function<std::unique_ptr<Strategy>(const SearchSetup&)> make;
  /// Whether it proposes every config whatever the results, so that any number may be in flight.
  bool exhaustive = false;
  /// The names of the options that it reads. Others are refused.
  std::vector<std::string> options{};
};

/// The strategies that come with hone, "auto" first.
const std::vector<NamedStrategy>& built_in_strategies();

}  // namespace hone
