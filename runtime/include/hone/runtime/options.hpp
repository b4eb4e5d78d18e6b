#pragma once

// The plain data that goes in and out of a launcher.

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "hone/dsl/settings.hpp"

namespace hone {

/// How well the config that a lookup found fits. From the best down, they are `exact`, `stale`,
/// `range`, `nearest`, `other_device`, `distant` and `default_config`. `pinned` is the caller's own
/// choice.
enum class Match { exact, stale, nearest, other_device, default_config, pinned, range, distant };

/// "exact", "stale", "range", "nearest", "other-device", "distant", "default" or "pinned".
std::string_view to_string(Match match);

/// What a lookup found.
struct Choice {
  Match match = Match::default_config;
  Settings config;
  /// For people: where the config comes from, or what has changed since it was tuned.
  std::string note;
};

struct LaunchOptions {
  /// The caller's folder of tuned configs. Empty means HONE_CONFIGS, or else "tuned_configs".
  std::string configs;
  /// Whether to look in the configs that were installed with hone, after the caller's.
  bool installed_configs = true;
  /// Throw NotTuned for any match but `exact` and `pinned`.
  bool strict = false;
  /// Use this config. Parameters that it leaves out have their defaults.
  std::optional<Settings> pinned;
  /// Check each inexact match against the reference at its first launch, which then waits for the
  /// stream and throws WrongResult on a difference. Single stages are not checked.
  /// HONE_VERIFY=1 turns it on too.
  bool verify = false;
  /// A file in which to count the problems that had no exact match, for `hone tune --problems`.
  /// Empty means HONE_RECORD, or else none.
  std::string record;
  /// How many bound problems the launcher keeps. The one that has gone unused longest is dropped.
  std::size_t capacity = 256;
  /// Takes the warnings. If empty, they go to stderr.
  std::function<void(const std::string&)> warn;

  /// A bound on one of a front's metrics.
  struct Limit {
    std::string metric;
    /// How far it may be from its best on the front: 0.05 is 5%.
    std::optional<double> within{};
    /// Where no saved config is known to keep to this, the launcher throws NotTuned.
    std::optional<double> at_most{};
  };
  /// Take what was tuned for this, such as "energy_j", or the point of a front that is best in it.
  /// For a problem that has neither, the launcher warns and goes by the time, or in strict mode
  /// throws NotTuned. Empty means the time.
  std::string objective{};
  /// Take only a front's points that keep to these. The least energy within 5% of the best time is
  /// `.objective = "energy_j", .limits = {{.metric = "time_us", .within = 0.05}}`.
  std::vector<Limit> limits{};

  /// Saving the arguments of one launch of each problem, for `hone tune --capture`. That launch
  /// waits for its stream. One that is recorded into a graph is passed over.
  struct Capture {
    /// Empty means HONE_CAPTURE, or else no capture.
    std::string folder;
    /// The most that the folder's captures may hold together: HONE_CAPTURE_BYTES, or else 4 GiB.
    std::optional<std::int64_t> max_bytes{};
    /// How many launches of a problem to pass over first: HONE_CAPTURE_AFTER, or else none.
    std::optional<std::int64_t> after{};
  };
  Capture capture{};

  class Online;
  /// What `online_tuner` of <hone/tuner/online.hpp> returns, to tune while the program runs.
  std::shared_ptr<Online> online{};
};

/// Whether the device's last-level cache is emptied before each timed run.
enum class CacheState { cold, warm };

std::string_view to_string(CacheState state);

struct TimingOptions {
  int repeats = 21;
  /// By default cold on a GPU, and warm elsewhere.
  std::optional<CacheState> cache;
};

/// Times of a plan's main stage, taken on the device.
struct Timing {
  double median_us = 0, best_us = 0, mean_us = 0, worst_us = 0;
  /// A robust estimate of one run's standard deviation.
  double spread_us = 0;
  int repeats = 0;

  /// The summary of some runs' times, for a workload that does its own timing. Throws UsageError if
  /// there is none.
  static Timing of(std::vector<double> samples_us);
};

}  // namespace hone
