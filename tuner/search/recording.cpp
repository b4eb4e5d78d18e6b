#include "tuner/search/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "tuner/search/point_table.hpp"
#include "tuner/search/values.hpp"

namespace hone::detail {
namespace {

/// Numbers come first, in increasing order, and 2 is the same value as 2.0.
struct ValueOrder {
  bool operator()(const Setting& a, const Setting& b) const {
    if (a.index() == b.index()) return a < b;
    const auto x = number_of(a);
    const auto y = number_of(b);
    return x && y ? *x < *y : x.has_value();
  }
};
using Positions = std::map<Setting, std::uint32_t, ValueOrder>;

void check_config(const Settings& config, const Settings& first) {
  const auto is_shared = [&](const auto& item) { return first.find(item.name) != nullptr; };
  if (config.size() != first.size() || !std::ranges::all_of(config, is_shared)) {
    throw UsageError(fmt::format("the config {{{}}} does not have the parameters of the first: {}",
                                 to_string(config), join_names(first)));
  }
  for (const auto& [name, value] : config) {
    if (!std::isfinite(number_of(value).value_or(0))) {
      throw UsageError(fmt::format("{}={} is not a finite number", name, to_string(value)));
    }
  }
}

}  // namespace

struct Recording::State {
  SearchSpace space;
  PointTable points;
  std::vector<std::optional<double>> times;
  double best_time = 0;
  std::vector<TrialSeconds> seconds;
};

Recording::Recording(const std::vector<Prior::Result>& results, const Settings& default_config,
                     const std::vector<TrialSeconds>& seconds) {
  if (results.empty()) throw UsageError("no configs were recorded");
  const Settings& first = results.front().config;
  for (const Prior::Result& result : results) check_config(result.config, first);

  DynamicSpace description;
  std::vector<Point> points(results.size());
  for (const Settings::Item& item : first) {
    Positions positions;
    for (const Prior::Result& result : results) positions.try_emplace(result.config.at(item.name));
    Parameter parameter{item.name};
    for (auto& [value, position] : positions) {
      position = static_cast<std::uint32_t>(parameter.values.size());
      parameter.values.push_back(value);
    }
    description.parameters.push_back(std::move(parameter));
    for (std::size_t i = 0; i < results.size(); ++i) {
      points[i].push_back(positions.at(results[i].config.at(item.name)));
    }
  }

  PointTable table;
  std::vector<std::optional<double>> times;
  std::vector<TrialSeconds> spent;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::size_t number = table.insert(points[i]).first;
    times.resize(table.size());
    times[number] = usable_time(results[i].time);
    spent.resize(table.size());
    if (i < seconds.size()) {
      spent[number] = {usable_time(seconds[i].compile).value_or(0),
                       usable_time(seconds[i].device).value_or(0)};
    }
  }
  double best = HUGE_VAL;
  for (const auto& time : times) best = std::min(best, time.value_or(best));
  if (best == HUGE_VAL) {
    throw UsageError(fmt::format("none of the {} recorded configs has a time", table.size()));
  }

  // A file in order of time must not give its winner away.
  std::ranges::sort(points);
  const auto given = description.find(default_config);
  const Point& start = given && table.contains(*given) ? *given : points.front();
  for (std::size_t i = 0; i < start.size(); ++i) description.parameters[i].default_index = start[i];
  state_ =
      std::make_shared<State>(State{SearchSpace(std::move(description.parameters), points),
                                    std::move(table), std::move(times), best, std::move(spent)});
}

const SearchSpace& Recording::space() const { return state_->space; }

std::optional<double> Recording::time(const Point& point) const {
  const auto number = state_->points.find(point);
  return number ? state_->times[*number] : std::nullopt;
}

double Recording::best_time() const { return state_->best_time; }

TrialSeconds Recording::seconds(const Point& point) const {
  const auto number = state_->points.find(point);
  return number ? state_->seconds[*number] : TrialSeconds{};
}

bool Recording::has_seconds() const {
  return std::ranges::any_of(state_->seconds,
                             [](TrialSeconds s) { return s.compile + s.device > 0; });
}

Prior Recording::prior() const {
  Prior prior;
  space().for_each([&](const Point& point) {
    prior.results.push_back({space().description().config(point), time(point)});
    return true;
  });
  return prior;
}

}  // namespace hone::detail
