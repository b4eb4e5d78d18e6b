#include "tuner/search/pace.hpp"

#include <algorithm>
#include <cmath>

namespace hone::detail {

std::optional<std::size_t> expected_trials(std::optional<std::int64_t> budget,
                                           std::optional<double> seconds) {
  constexpr std::size_t many = 2000;
  if (budget) return static_cast<std::size_t>(*budget);
  return seconds ? std::optional(many) : std::nullopt;
}

std::int64_t most_in_flight(Capacity capacity, bool exhaustive, std::optional<std::int64_t> total) {
  // A strategy learns little from a budget that is all in flight at once.
  constexpr std::int64_t least_rounds = 8, in_flight_without_budget = 16;
  const std::int64_t window =
      exhaustive ? 2 * capacity.trials
      : total    ? std::clamp<std::int64_t>(*total / least_rounds, 2, capacity.trials + 1)
                 : std::min(capacity.trials + 1, in_flight_without_budget);
  // However little it learns, no device should stand still.
  return std::max(window, std::min(capacity.trials, 2 * capacity.devices));
}

void Pace::note(TrialSeconds trial, double elapsed) {
  // A search moves on to configs that are unlike its first ones.
  constexpr double memory = 0.9;
  ++results_;
  recent_ = {memory * recent_.compile + trial.compile, memory * recent_.device + trial.device};
  weight_ = memory * weight_ + 1;
  if (!setup_.seconds) return;
  time_is_short_ =
      !setup_.budget || double(*setup_.budget - results_) * share_of_clock(recent_) / weight_ >
                            *setup_.seconds - elapsed;
}

std::int64_t Pace::window() const {
  // The time cannot end a search before its first result, so no slow compile may hold that up.
  if (setup_.seconds && results_ == 0) return 1;
  if (!time_is_short_ || setup_.exhaustive || recent_.device <= 0) return setup_.most_in_flight;
  // A trial that only queues for a device could have been chosen later, knowing more. So a device
  // gets one to run, and as many to compile as it takes to have the next one ready.
  constexpr double margin = 2;
  const double each = 1 + std::max(margin * recent_.compile / recent_.device, 1.0);
  const double enough = std::ceil(each * double(setup_.capacity.devices));
  return enough < double(setup_.most_in_flight) ? std::int64_t(enough) : setup_.most_in_flight;
}

std::optional<double> Pace::charge(TrialSeconds trial) const {
  const double seconds = share_of_clock(trial);
  return time_is_short_ && seconds > 0 ? std::optional(seconds) : std::nullopt;
}

double Pace::share_of_clock(TrialSeconds trial) const {
  const auto [trials, devices] = setup_.capacity;
  const auto compiling =
      std::max<std::int64_t>(std::min(trials - devices, setup_.most_in_flight), 1);
  return trial.compile / double(compiling) +
         trial.device / double(std::max<std::int64_t>(devices, 1));
}

}  // namespace hone::detail
