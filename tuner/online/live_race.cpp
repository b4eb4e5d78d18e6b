#include "tuner/online/live_race.hpp"

#include <algorithm>
#include <cmath>

#include "hone/dsl/error.hpp"
#include "support/clock.hpp"

namespace hone::detail {
namespace {

/// Where launches come fast, more rounds cost next to nothing, and tell closer times apart.
constexpr int least_live_rounds = 7, most_live_rounds = 50;
constexpr double live_race_seconds = 0.3;
/// The first does not count: its time depends on what another kernel has left in the cache.
constexpr int laps_in_a_row = 3;
/// A contender whose fastest lap is this much slower than the best median gets no more.
constexpr double clear_live_loss = 1.3;
constexpr double round_patience_seconds = 5;

double best_median(const std::vector<std::vector<double>>& laps) {
  double best = HUGE_VAL;
  for (const std::vector<double>& own : laps) best = std::min(best, Timing::of(own).median_us);
  return best;
}

}  // namespace

LiveRace::LiveRace(LiveProblem& live, LiveResources& resources, Allowance& allowance,
                   std::vector<std::shared_ptr<Contender>> field)
    : live_(live),
      resources_(resources),
      allowance_(allowance),
      field_(std::move(field)),
      laps_(field_.size()),
      start_(now()) {}

LiveRace::State LiveRace::advance() {
  try {
    if (round_.empty()) start_round();
    if (!live_.has_laps()) return now() < deadline_ ? State::running : State::given_up;
    if (!end_round()) return State::given_up;
  } catch (const DeviceError&) {
    // A caller's OpenCL queue need not record times.
    return State::given_up;
  }
  const int wanted = now() < start_ + live_race_seconds ? most_live_rounds : least_live_rounds;
  return ++rounds_ < wanted ? State::running : State::over;
}

void LiveRace::start_round() {
  const double limit = rounds_ == 0 ? 0 : clear_live_loss * best_median(laps_);
  std::vector<LiveProblem::Lap> wanted;
  for (std::size_t turn = 0; turn < field_.size(); ++turn) {
    const std::size_t i = (turn + rounds_) % field_.size();
    if (rounds_ > 0 && std::ranges::min(laps_[i]) > limit) continue;
    for (int lap = 0; lap < laps_in_a_row; ++lap) {
      wanted.push_back({field_[i], &resources_.stopwatch(wanted.size())});
      round_.emplace_back(i, wanted.back().stopwatch);
    }
  }
  deadline_ = now() + round_patience_seconds;
  live_.ask_for_laps(std::move(wanted));
}

bool LiveRace::end_round() {
  std::vector<double> taken;
  for (const auto& [i, stopwatch] : std::exchange(round_, {})) {
    const std::vector<double> lap = stopwatch->collect();
    if (lap.size() != 1 || !(lap[0] > 0)) return false;
    if (taken.size() % laps_in_a_row != 0) laps_[i].push_back(lap[0]);
    taken.push_back(lap[0]);
  }
  const double best = best_median(laps_);
  for (const double lap : taken) allowance_.charge(1e-6 * std::max(lap - best, 0.0));
  return true;
}

}  // namespace hone::detail
