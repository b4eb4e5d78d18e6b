#pragma once

#include <sys/types.h>

#include <atomic>

#include "hone/detail/binder.hpp"
#include "runtime/launch/lookup.hpp"
#include "runtime/launch/traced_plans.hpp"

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

  Catalog catalog;

  /// The arguments may be empty, to assume that they are aligned and apart. The symbols are those
  /// of a tile kernel's launch, and by default the problem's own.
  Found find(Context& context, const Settings& problem, RawArguments arguments,
             std::span<const std::int64_t> symbols = {});
  /// For what is about to be launched. It warns of the first inexact match of each kind.
  void announce(const Settings& problem, const Found& found);
  /// Only the first is passed on.
  void warn_of_capture(const std::string& message);
  /// Counts what was dropped for lack of room, and warns once if that goes on.
  void note_eviction(const std::string& advice);

  // For a workload whose sizes are symbols.
  struct Fitting {
    std::shared_ptr<TracedPlan> traced;
    /// The values of its formulas.
    std::vector<std::int64_t> numbers;
  };
  /// False for good once the functions of a map or a reduce have traced otherwise than at first.
  bool may_reuse_plans(const DeviceInfo& device);
  ConfigPlans& plans_of(const Context& context, const Settings& config);
  /// The config's plan for these symbols. It is traced if none serves them, or if `afresh`.
  Fitting fit(Context& context, const Settings& problem, const Settings& config,
              std::span<const std::int64_t> symbols, bool afresh = false);

  /// Where to count the launches of a problem, or null if they are not recorded.
  Counter* counter(const Settings& problem);
  void save_record();

 private:
  struct Miss {
    Settings problem;
    Counter count = 0;
  };

  std::atomic<unsigned> announced_ = 0;
  std::atomic<bool> has_warned_of_space_ = false, has_warned_of_wish_ = false,
                    has_warned_of_capture_ = false;
  std::atomic<bool> functions_vary_ = false;
  std::atomic<std::size_t> evictions_ = 0;
  /// The process whose launches are counted. A forked child has a copy of the counts.
  std::atomic<pid_t> counting_process_ = 0;
  std::mutex mutex_;
  std::string functions_digest_;
  std::map<std::string, Miss> misses_;
  std::map<std::pair<const Context*, std::string>, ConfigPlans> plans_;
};

}  // namespace hone::detail
