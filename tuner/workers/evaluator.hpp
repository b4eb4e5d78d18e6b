#pragma once

#include <list>

#include "runtime/execute/host_data.hpp"
#include "tuner/workers/compile_pool.hpp"

namespace hone::detail {

/// Thrown out of a wait when the caller has asked to stop.
class Stopped : public Error {
 public:
  Stopped() : Error("tuning was stopped before any config had been measured") {}
};

/// What became of a submitted plan.
struct Evaluation {
  std::size_t ticket = 0;
  Status status = Status::ok;
  std::string message;
  Timing timing;
};

/// Takes plans through the compile pool to the one measuring worker of a device, many at a time.
class Evaluator {
 public:
  struct Rules {
    CacheState cache = CacheState::cold;
    double timeout_seconds = 10;
    std::function<bool()> should_stop;
  };

  Evaluator(Context& context, int jobs);

  /// Starts on a problem. The data must live until `end`.
  void begin(const HostData& data, Rules rules);
  /// Drops what is in flight, and frees the device's copy of the data.
  void end() noexcept;

  /// Runs a plan, and takes its outputs as the expected ones. Throws Error if it fails.
  void run_reference(const PlanData& plan);
  /// Must come before the first `submit`, once the expected outputs are in the data.
  void expect(std::vector<Tolerance> tolerances);

  /// A plan that is `as_production` is timed in full, and any other only while it might be the
  /// best.
  void submit(std::size_t ticket, PlanData plan, bool as_production = false);
  [[nodiscard]] std::size_t in_flight() const { return waiting_.size() + (measuring_ ? 1 : 0); }
  /// How many plans it takes to keep the device busy.
  [[nodiscard]] int capacity() const { return pool_.capacity() + 1; }
  /// Moves the plans on, and returns what has finished. Throws Stopped.
  std::vector<Evaluation> poll(bool may_wait = true);
  void cancel();

  /// Times plans in turns, as production compiles them. Throws Error if one fails.
  std::vector<Timing> race(const std::vector<PlanData>& plans);

  /// The time to beat, or 0.
  double best_us = 0;
  double setup_seconds = 0, verify_seconds = 0, measure_seconds = 0;

 private:
  struct Waiting {
    std::size_t ticket;
    PlanData plan;
    bool as_production;
    std::vector<std::shared_ptr<const Compilation>> kernels;
  };

  Waiting compile(std::size_t ticket, PlanData plan, bool as_production);
  CompiledPlan compile_now(const PlanData& plan);
  void advance(std::vector<Evaluation>& finished);
  void collect(std::vector<Evaluation>& finished);
  void wait(bool may_sleep = true);
  Reply ask(const Request& message, double timeout_seconds, int attached = -1);
  void insist(const Request& message, std::string_view doing, int attached = -1);
  void start_worker();
  /// Returns once the worker is idle and has the problem's data.
  void ensure_worker();
  [[nodiscard]] Request request(Task task) const;

  Context& context_;
  CompilePool pool_;
  std::unique_ptr<WorkerProcess> worker_;
  /// Whether the worker has this problem's data.
  bool loaded_ = false;
  const HostData* data_ = nullptr;
  Rules rules_;
  std::vector<Tolerance> tolerances_;
  std::list<Waiting> waiting_;
  std::optional<std::size_t> measuring_;
};

}  // namespace hone::detail
