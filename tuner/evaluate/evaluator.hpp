#pragma once

#include "runtime/verify/host_data.hpp"
#include "tuner/protocol/protocol.hpp"

namespace hone::detail {

/// Plans to compile and to run.
struct Order {
  std::uint64_t ticket = 0;
  /// `probe` or one of those after it. Or `compile`, a hint that the plan will come soon, which
  /// gets no answer.
  Task task{};
  std::vector<PlanData> plans;
  /// One for each plan.
  std::vector<int> references;
  bool as_production = false;
  /// If it is above 0, a plan is timed only while it might beat that.
  double best_us = 0;
  /// As in a Request.
  Runs runs;
  std::vector<int> returned;
  /// Of a hint: the compilers go on past the `end` of a problem, until `cancel` or `wake`.
  bool is_for_later_problem = false;
  std::vector<std::string> observers;
  /// Of a single plan, beside a running program.
  Settings config;
  /// Whether it goes ahead of the orders that wait.
  bool is_urgent = false;
};

/// The seconds that a device stood waiting ahead of an order.
struct Waits {
  double setup = 0, compile = 0;
};

/// What became of an order.
struct Evaluation {
  std::uint64_t ticket = 0;
  Status status = Status::ok;
  std::string message;
  std::vector<Timing> timings;
  Resources resources;
  Effort effort;
  Waits waits;
  /// The device's id, with its rank in a cluster.
  std::string where;
  std::optional<std::size_t> culprit;
  Survey survey;
  /// Whether the failure is that of the reference plan. On the usual data, that throws instead.
  bool reference_failed = false;
  /// Beside `timings`.
  std::vector<std::vector<double>> runs_us;
  /// As in a Reply.
  std::vector<std::string> outputs;
  Observed observed;
};

/// Carries out orders on devices of one model, many at a time and in any order. Only `poll` waits.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  [[nodiscard]] virtual int devices() const = 0;
  /// How many orders it takes to keep them busy.
  [[nodiscard]] virtual int capacity() const = 0;

  /// Starts the workers, so that they open their devices while the caller makes the inputs.
  virtual void wake() = 0;
  /// Starts on a problem. The data must live until `end`.
  virtual void begin(const HostData& data, const Rules& rules) = 0;
  /// The plans that orders name as their references, by position. Each has been seen to run.
  virtual void set_references(const std::vector<PlanData>& plans) = 0;
  virtual void submit(Order order) = 0;
  /// Moves the orders on, and returns what has finished. It waits for up to `seconds` if nothing
  /// has. Throws Error if it cannot go on.
  virtual std::vector<Evaluation> poll(double seconds) = 0;
  /// Drops what is in flight.
  virtual void cancel() = 0;
  /// Does that too, and frees the devices' copies of the data.
  virtual void end() noexcept = 0;
  /// After a call's last problem: lets go of a device that only one process at a time can have.
  virtual void rest() {}
};

}  // namespace hone::detail
