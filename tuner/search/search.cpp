#include "tuner/search/search.hpp"

#include <fmt/format.h>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "tuner/search/point_table.hpp"
#include "tuner/search/values.hpp"
#include "tuner/search/watch.hpp"

namespace hone::detail {
namespace {

// A strategy that only repeats itself has run out of ideas or of configs. While results are due it
// is simply asked again later, so it gets fewer chances then.
constexpr int repeats_before_ending = 200'000;
constexpr int repeats_before_waiting = 200;

}  // namespace

const NamedStrategy& find_strategy(std::string_view name, std::span<const NamedStrategy> own) {
  const auto spelling = [](std::string_view text) {
    std::string result = lower(trim(text));
    std::ranges::replace(result, '_', '-');
    return result;
  };
  std::vector<std::string> names;
  for (const std::span<const NamedStrategy> list : {own, std::span(built_in_strategies())}) {
    for (const NamedStrategy& strategy : list) {
      if (spelling(strategy.name) == spelling(name)) return strategy;
      names.push_back(strategy.name);
    }
  }
  throw UsageError(fmt::format("unknown strategy '{}'; valid strategies: {}", name, join(names)));
}

struct Search::State {
  struct Entry {
    /// The asks that wait for this point's result.
    std::size_t asks = 0;
    bool reported = false;
    std::optional<double> time;
  };

  Entry& entry(const Point& point) {
    const auto [number, is_new] = points.insert(point);
    return is_new ? entries.emplace_back() : entries[number];
  }

  SearchSetup setup;
  std::unique_ptr<Strategy> strategy;
  PointTable points;
  std::vector<Entry> entries;
  std::size_t in_flight = 0;
};

Search::Search(const NamedStrategy& strategy, const SearchSetup& setup)
    : state_(std::make_unique<State>(State{setup})) {
  // Built from our copy, so that a strategy may keep a reference to its setup.
  if (strategy.make) state_->strategy = strategy.make(state_->setup);
  if (!state_->strategy) {
    throw UsageError(fmt::format("the strategy '{}' makes no Strategy object", strategy.name));
  }
}

Search::~Search() = default;

std::optional<Point> Search::propose() {
  const int chances = state_->in_flight > 0 ? repeats_before_waiting : repeats_before_ending;
  for (int chance = 0; chance < chances; ++chance) {
    Watch::heed();
    std::optional<Point> point = state_->strategy->ask();
    if (!point) break;
    if (!state_->setup.space.valid(*point)) {
      state_->strategy->tell(*point, std::nullopt);
    } else if (State::Entry& entry = state_->entry(*point); entry.reported) {
      state_->strategy->tell(*point, entry.time);
    } else if (entry.asks++ == 0) {
      ++state_->in_flight;
      return point;
    }
  }
  return std::nullopt;
}

void Search::report(const Point& point, std::optional<double> time, std::optional<double> seconds) {
  if (!state_->setup.space.valid(point)) return;
  State::Entry& entry = state_->entry(point);
  if (entry.reported) return;
  entry.reported = true;
  entry.time = usable_time(time);
  if (entry.asks > 0) --state_->in_flight;
  if (usable_time(seconds)) state_->strategy->tell_seconds(point, *seconds);
  for (std::size_t i = 0; i < std::max<std::size_t>(entry.asks, 1); ++i) {
    state_->strategy->tell(point, entry.time);
  }
}

}  // namespace hone::detail
