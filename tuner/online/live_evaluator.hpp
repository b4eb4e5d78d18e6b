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
  /// Is told of a challenger that has won.
  using Winner = std::function<void(const Settings& config, std::shared_ptr<Contender>)>;

  LiveEvaluator(Evaluator& workers, LiveProblem& live, LiveResources& resources,
                Allowance& allowance, std::shared_ptr<Contender> incumbent, Winner winner)
      : workers_(workers),
        live_(live),
        resources_(resources),
        allowance_(allowance),
        leader_(std::move(incumbent)),
        winner_(std::move(winner)) {}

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
  struct Challenger {
    Order order;
    /// Its trial's, which the search gets only once it has passed the harder test.
    std::optional<Evaluation> first;
  };

  /// Nothing if it is held back.
  std::optional<Evaluation> take(Evaluation evaluation);
  [[nodiscard]] double time_to_beat() const;
  void start_race(const std::vector<PlanData>& plans,
                  std::vector<std::shared_ptr<Contender>> field);
  void advance_duel();
  std::optional<Evaluation> advance_final();

  Evaluator& workers_;
  LiveProblem& live_;
  LiveResources& resources_;
  Allowance& allowance_;
  std::shared_ptr<Contender> leader_;
  Winner winner_;

  bool has_challengers_ = false;
  /// The search's trials in flight, by their tickets.
  std::map<std::uint64_t, Challenger> trials_;
  double best_us_ = HUGE_VAL;
  /// The one in the race, and the one that is next. A faster one takes the place of that.
  std::optional<Order> duel_, next_duel_, final_;
  std::optional<LiveRace> race_;
};

}  // namespace hone::detail
