#pragma once

#include <sys/types.h>

#include <atomic>

#include "hone/detail/binder.hpp"
#include "runtime/launch/loaded_plans.hpp"
#include "runtime/launch/lookup.hpp"

namespace hone::detail {

/// What a launcher's bindings share for as long as its options stay the same.
class Chooser {
 public:
  using Counter = std::atomic<std::int64_t>;

  Chooser(Workload chosen_for, LaunchOptions given);
  Chooser(const Chooser&) = delete;
  Chooser& operator=(const Chooser&) = delete;
  ~Chooser();

  const Workload workload;
  const LaunchOptions options;

  /// The arguments may be empty, to assume that they are aligned and apart.
  Found find(Context& context, const Settings& problem, RawArguments arguments,
             bool needs_plan = true);
  /// Warns of the first inexact match of each kind.
  void announce(const Settings& problem, const Choice& choice);

  /// For a workload whose sizes are symbols.
  LoadedPlans loaded_plans;

  /// Where to count the launches of a problem, or null if they are not recorded.
  Counter* counter(const Settings& problem);
  void save_record();

 private:
  struct Miss {
    Settings problem;
    Counter count = 0;
  };

  Catalog catalog_;
  std::atomic<unsigned> announced_ = 0;
  /// The process whose launches are counted. A forked child has a copy of the counts.
  std::atomic<pid_t> counting_process_ = 0;
  std::mutex mutex_;
  std::map<std::string, Miss> misses_;
};

}  // namespace hone::detail
