#pragma once

#include "runtime/verify/host_data.hpp"
#include "tuner/protocol/protocol.hpp"

namespace hone::detail {

/// Plans to compile and to run.
struct Order {
  /// `task` is `probe` or one of those after it. It may also be `compile`, a hint
  /// that the plan will come soon, which gets no answer. Each plan has its `references` entry.
  /// With a `best_us`, a plan is timed only while it might beat that.
  BOOST_HANA_DEFINE_STRUCT(Order, (std::uint64_t, ticket), (Task, task),
                           (std::vector<PlanData>, plans), (std::vector<int>, references),
                           (bool, as_production), (double, best_us));
};

/// The seconds that a device stood waiting ahead of an order.
struct Waits {
  double setup = 0, compile = 0;
};

/// What became of an order.
struct Evaluation {
  /// `where` is the device's id, with its rank in a cluster.
  BOOST_HANA_DEFINE_STRUCT(Evaluation, (std::uint64_t, ticket), (Status, status),
                           (std::string, message), (std::vector<Timing>, timings),
                           (Resources, resources), (Effort, effort), (Waits, waits),
                           (std::string, where), (std::optional<std::size_t>, culprit));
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
};

}  // namespace hone::detail
