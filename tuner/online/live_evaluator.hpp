#pragma once

#include <cmath>
#include <map>

#include "tuner/evaluate/evaluator.hpp"
#include "tuner/online/live_race.hpp"

namespace hone::detail {

/// Has the workers verify and time each trial. One that is their fastest so far is verified far
/// harder, and then challenges the config that serves the program, in the program's own launches.
/// The final's race is held there too.
class LiveEvaluator final : public Evaluator {
 public:
  struct Entrant {
    Settings config;
    PlanData plan;
  };
  /// Is told of a challenger that has won, and with null when that has since failed a test.
  using NewLeader = std::function<void(const Entrant*)>;

  LiveEvaluator(Evaluator& workers, LiveProblem& live, LiveResources& resources,
                Allowance& allowance, PlanData incumbent, NewLeader new_leader)
      : workers_(workers),
        live_(live),
        resources_(resources),
        allowance_(allowance),
        incumbent_(std::move(incumbent)),
        new_leader_(std::move(new_leader)) {}

  [[nodiscard]] const std::optional<Entrant>& leader() const { return leader_; }

  [[nodiscard]] int devices() const override { return 1; }
  [[nodiscard]] int capacity() const override;
  void wake() override { workers_.wake(); }
  void begin(const HostData& data, const Rules& rules) override;
  void set_references(const std::vector<PlanData>& plans) override {
    workers_.set_references(plans);
  }
  void submit(Order order) override;
  std::vector<Evaluation> poll(double seconds) override;
  void cancel() override;
  void end() noexcept override;

 private:
  struct Sent {
    Order order;
    /// A challenger's trial, which the search gets only once it has passed the harder test.
    std::optional<Evaluation> first;
  };

  void send(Order order);
  /// Nothing if it is held back.
  std::optional<Evaluation> take(Evaluation evaluation);
  [[nodiscard]] double time_to_beat() const;
  void disqualify(const PlanData& plan);
  /// False if there is no room for them.
  bool start_race(std::span<const PlanData> plans);
  void advance_duel();
  std::optional<Evaluation> advance_final();

  Evaluator& workers_;
  LiveProblem& live_;
  LiveResources& resources_;
  Allowance& allowance_;
  PlanData incumbent_;
  NewLeader new_leader_;

  bool has_challengers_ = false;
  /// By their tickets.
  std::map<std::uint64_t, Sent> sent_;
  double best_us_ = HUGE_VAL;
  /// A faster one takes the place of `next_`.
  std::optional<Entrant> leader_, in_duel_, next_;
  std::optional<Order> final_;
  std::optional<LiveRace> race_;
};

}  // namespace hone::detail
