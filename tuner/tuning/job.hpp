#pragma once

#include <map>

#include "hone/tuner/tune.hpp"
#include "tuner/evaluate/evaluator.hpp"
#include "tuner/journal/journal.hpp"

namespace hone::detail {

/// Thrown out of a wait when the caller has asked to stop.
class Stopped : public Error {
 public:
  Stopped() : Error("tuning was stopped before any config had been measured") {}
};

/// What each config's outputs are compared with.
struct References {
  /// The number of the reference for any config that `by_values` does not serve.
  int common = no_reference;
  /// The parameters that change the answer, and the reference for each combination of their values.
  std::vector<std::size_t> parameters;
  std::map<Point, int> by_values;
  /// By number. There is none for a host reference.
  std::vector<PlanData> plans;
  /// The config of each plan. Empty for the workload's own `reference_plan`.
  std::vector<Settings> configs;
  /// Beside `configs`: the others that might have served, the nearest first.
  std::vector<std::vector<Point>> nearby;
  /// The configs that have been seen to run in the search for these.
  std::vector<Point> working;

  [[nodiscard]] Point values_of(const Point& point) const;
  /// Nothing if no config with this one's values runs.
  [[nodiscard]] std::optional<int> of(const Point& point) const;
};

/// What the steps of tuning one problem share.
class Job {
 public:
  const Workload& workload;
  Settings problem;
  const DeviceInfo& device;
  const TuneOptions& options;
  DynamicSpace space;
  Evaluator& evaluator;
  References references{};
  /// Summed over the devices.
  TuneSeconds seconds{};
  std::uint64_t tickets = 0;
  /// Gives a config's plan in place of a trace of its own, if it is set.
  std::function<PlanData(const Settings& config)> planner{};
  /// Those of the options' observers that work here.
  std::vector<std::string> observers{};
  /// By an observer that has failed, a sentence that says why.
  std::map<std::string, std::string> unobserved{};
  /// Whether a race is held in the launches of a running program.
  bool is_live = false;

  /// Starts a trial. Without a plan, it has failed already: it does not trace, or does not fit.
  [[nodiscard]] std::pair<Trial, std::optional<PlanData>> trace(const Point& point) const;
  /// An order for one config's plan, with a new ticket.
  Order order(Task task, const Point& point, PlanData plan, bool as_production);
  /// An order to verify a plan against that reference, and not to time it.
  static Order verification(PlanData plan, int reference, const Runs& runs);
  /// An order to take these observers of a config that works.
  Order observation(const Settings& config, std::vector<std::string> taken, bool as_production);
  /// Gives a trial what has come of that.
  void record_observation(Trial& trial, const Evaluation& evaluation) const;
  /// Warns of the first failure of each observer. Throws UsageError for a misuse.
  void note(const std::vector<Unobserved>& missing);
  /// Gives a trial its verdict: the worker's, and then that of the workload's judge.
  void judge(Trial& trial, const Evaluation& evaluation) const;
  /// Gives it the time of one of the evaluation's plans, and the metrics that follow from that.
  void set_time(Trial& trial, const Evaluation& evaluation, std::size_t plan) const;
  /// Does both, and completes it.
  void record(Trial& trial, const Evaluation& evaluation) const;
  /// What is minimised: the objective, or else the time. Nothing for a failure.
  [[nodiscard]] std::optional<double> cost(const Trial& trial) const;

  /// Throws Stopped if the caller has asked to stop.
  void check_stop() const;
  /// The orders that have finished. Throws Stopped, and UsageError for a kernel that no config
  /// mends.
  std::vector<Evaluation> poll(bool may_wait = true);
  /// Gives the orders new tickets, waits for them, and returns their evaluations in their order.
  std::vector<Evaluation> evaluate(std::vector<Order> orders);

  void warn(const std::string& message) const;
};

}  // namespace hone::detail
