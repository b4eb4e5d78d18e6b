#include "tuner/search/replay.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "hone/dsl/error.hpp"
#include "tuner/search/search.hpp"

namespace hone::detail {
namespace {

void add_result(Replay& run, const Recording& recording, const Point& point) {
  if (const std::optional<double> time = recording.time(point))
    run.fraction_of_optimum = std::max(run.fraction_of_optimum, recording.best_time() / *time);
  run.configs.push_back(recording.space().description().config(point));
  run.progress.push_back(run.fraction_of_optimum);
}

/// Compilers and one device, each of which takes trials in the order that they become ready for it.
class SimulatedMachine {
 public:
  SimulatedMachine(const Recording& recording, std::int64_t compilers)
      : recording_(recording), compilers_(compilers) {}

  [[nodiscard]] double now() const { return now_; }
  [[nodiscard]] std::int64_t in_flight() const { return std::ssize(compiled_) + std::ssize(run_); }

  void start(Point point) {
    double begin = now_;
    if (std::ssize(compiler_free_) == compilers_)
      begin = std::max(begin, compiler_free_.extract(compiler_free_.begin()).value());
    const double end = begin + recording_.seconds(point).compile;
    compiler_free_.insert(end);
    compiled_.emplace(end, std::move(point));
  }

  /// Moves the clock to the next result, and gives its point. A trial must be in flight.
  Point next_result() {
    while (!compiled_.empty() && (run_.empty() || compiled_.begin()->first < run_.begin()->first)) {
      auto trial = compiled_.extract(compiled_.begin());
      // A config that did not compile does not queue for the device.
      if (const double seconds = recording_.seconds(trial.mapped()).device; seconds > 0)
        trial.key() = device_free_ = std::max(device_free_, trial.key()) + seconds;
      run_.insert(std::move(trial));
    }
    auto trial = run_.extract(run_.begin());
    now_ = trial.key();
    return std::move(trial.mapped());
  }

 private:
  const Recording& recording_;
  std::int64_t compilers_;
  double now_ = 0, device_free_ = 0;
  std::multiset<double> compiler_free_;
  /// The trials in flight, by when they will have been compiled or run.
  std::multimap<double, Point> compiled_, run_;
};

}  // namespace

Replay replay(const Recording& recording, const NamedStrategy& strategy,
              std::optional<std::size_t> budget, std::uint64_t seed,
              const std::vector<Prior>& priors, std::size_t in_flight) {
  if (in_flight == 0) throw UsageError("a replay needs at least 1 trial in flight");
  Search search(strategy, {recording.space(), seed, budget, priors});
  const std::size_t limit = std::min(budget.value_or(SIZE_MAX), recording.space().count());
  Replay run;
  std::deque<Point> waiting;
  while (true) {
    while (waiting.size() < in_flight && run.configs.size() + waiting.size() < limit) {
      std::optional<Point> point = search.propose();
      if (!point) break;
      waiting.push_back(std::move(*point));
    }
    if (waiting.empty()) return run;
    search.report(waiting.front(), recording.time(waiting.front()));
    add_result(run, recording, waiting.front());
    waiting.pop_front();
  }
}

Replay replay_on_clock(const Recording& recording, const NamedStrategy& strategy,
                       const ClockOptions& options, std::uint64_t seed,
                       const std::vector<Prior>& priors) {
  if (options.compilers < 1 || options.in_flight.value_or(1) < 1)
    throw UsageError("a replay needs at least 1 compiler and 1 trial in flight");
  if (!recording.has_seconds()) {
    throw UsageError(
        "the recording does not say how long its configs took to compile and to run, so it has no "
        "clock; limit the replay by a budget alone");
  }
  const auto size = static_cast<std::int64_t>(recording.space().count());
  const std::int64_t limit = std::min(options.budget.value_or(size), size);
  const auto total = options.budget ? std::optional(limit) : std::nullopt;
  const Capacity capacity{std::min(options.compilers, size) + 1, 1};
  Pace pace({options.seconds, total, capacity,
             options.in_flight.value_or(most_in_flight(capacity, strategy.exhaustive, total)),
             strategy.exhaustive});
  Search search(strategy, {recording.space(), seed,
                           expected_trials(options.budget, options.seconds), priors});
  SimulatedMachine machine(recording, options.compilers);
  const auto is_time_up = [&] { return options.seconds && machine.now() > *options.seconds; };
  Replay run;
  while (!is_time_up() && !(options.goal && run.fraction_of_optimum >= *options.goal)) {
    while (machine.in_flight() < std::min(pace.window(), limit - std::ssize(run.configs))) {
      std::optional<Point> point = search.propose();
      if (!point) break;
      machine.start(std::move(*point));
    }
    if (machine.in_flight() == 0) break;
    const Point point = machine.next_result();
    if (is_time_up() && !run.configs.empty()) {
      run.total_seconds = *options.seconds;
      break;
    }
    pace.note(recording.seconds(point), machine.now());
    search.report(point, recording.time(point), pace.charge(recording.seconds(point)));
    add_result(run, recording, point);
    run.seconds.push_back(run.total_seconds = machine.now());
  }
  return run;
}

}  // namespace hone::detail
