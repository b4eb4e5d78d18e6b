#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "hone/tuner/strategy.hpp"

namespace hone::detail {

/// The strategy of that name among the user's own and the built-in ones. Throws UsageError with the
/// valid names.
const NamedStrategy& find_strategy(std::string_view name, std::span<const NamedStrategy> own);

/// Runs a strategy for a live tuning or a replay, and shields the caller from its repeats.
class Search {
 public:
  Search(const NamedStrategy& strategy, const SearchSetup& setup);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search();

  /// A valid point that was neither proposed nor reported before. Nothing means "wait for a result"
  /// while proposed points are unreported, and otherwise that the search is over.
  std::optional<Point> propose();
  /// Reports a result, also for a point that was not proposed. Points outside the space and second
  /// reports are ignored. `seconds` is for Strategy::tell_seconds, as Pace::charge gives it.
  void report(const Point& point, std::optional<double> time,
              std::optional<double> seconds = std::nullopt);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hone::detail
