#pragma once

// The problems of one launcher, with how often each has been launched.

#include <unordered_map>

#include "runtime/launch/chooser.hpp"
#include "tuner/online/live_problem.hpp"

namespace hone::detail {

/// Safe to use from many threads.
class ProblemTable {
 public:
  struct Turn {
    LiveProblem* live = nullptr;
    std::int64_t launches = 0;
  };

  ProblemTable(std::shared_ptr<Chooser> of, std::int64_t min_launches)
      : chooser(std::move(of)), min_launches_(min_launches) {}

  const std::shared_ptr<Chooser> chooser;
  /// Set once the launcher has no more use for it.
  std::atomic<bool> is_abandoned = false;

  /// Counts a launch. Returns its problem if that has been launched often enough, and whether it
  /// has just become due for tuning.
  std::pair<LiveProblem*, bool> count(Device device, const ProblemKey& key, std::uint64_t hash);
  LiveProblem* find(Device device, const Settings& problem);

  /// The most launched of those that are due.
  Turn next();
  /// One that is not done is due again after as many launches as at first.
  void end_turn(LiveProblem& live, bool is_done);

 private:
  struct Seen {
    Device device;
    std::vector<std::uint64_t> words;
    std::int64_t launches = 0;
    std::unique_ptr<LiveProblem> live{};
    bool is_done = false;
  };

  /// Null for what cannot be tuned.
  [[nodiscard]] std::unique_ptr<LiveProblem> live_problem(Device device,
                                                          const ProblemKey& key) const;

  std::int64_t min_launches_;
  std::mutex mutex_;
  std::unordered_multimap<std::uint64_t, Seen> seen_;
  /// Those that have a problem, which stay for good.
  std::vector<Seen*> kept_;
};

}  // namespace hone::detail
