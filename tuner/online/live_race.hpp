#pragma once

// Timing contenders in turns, in the program's own launches.

#include "tuner/evaluate/allowance.hpp"
#include "tuner/online/live_resources.hpp"

namespace hone::detail {

class LiveRace {
 public:
  enum class State : std::uint8_t { running, over, given_up };

  LiveRace(LiveProblem& live, LiveResources& resources, Allowance& allowance,
           std::vector<std::shared_ptr<Contender>> field);
  LiveRace(const LiveRace&) = delete;
  LiveRace& operator=(const LiveRace&) = delete;
  ~LiveRace() { live_.end_laps(); }

  /// Moves it on. It is given up if launches that suit the field stay away, or cannot be timed.
  State advance();
  /// The µs of each contender's laps.
  [[nodiscard]] const std::vector<std::vector<double>>& laps() const { return laps_; }

 private:
  void start_round();
  bool end_round();

  LiveProblem& live_;
  LiveResources& resources_;
  Allowance& allowance_;
  std::vector<std::shared_ptr<Contender>> field_;
  std::vector<std::vector<double>> laps_;
  double start_;
  /// Of the round in progress: whose each lap is, and what times it.
  std::vector<std::pair<std::size_t, Stopwatch*>> round_;
  int rounds_ = 0;
  double deadline_ = 0;
};

}  // namespace hone::detail
