#pragma once

// Tuning while the application runs. Link hone::tuner.

#include "hone/tuner/tune.hpp"

namespace hone {

struct OnlineOptions {
  /// The most of the passing time that tuning may take from the device, above 0 and up to 1. It
  /// covers the workers' turns on the device, and what slower candidates lose in live launches.
  double share = 0.1;
  /// A problem is tuned once it has been launched this often.
  std::int64_t min_launches = 16;
  /// A problem whose buffers hold more is left alone, since the device needs room for several
  /// copies of them. By default it is a sixteenth of the device's memory.
  std::optional<std::int64_t> max_bytes;

  // For each problem, as in TuneOptions. `seconds` counts the pauses too.
  std::optional<std::int64_t> budget;
  std::optional<double> seconds;
  std::string strategy = "auto";
  std::uint64_t seed = 0;
  std::optional<Tolerance> tolerance;
  std::optional<Settings> reference_config;
  /// A candidate that hangs competes for the device this long.
  double timeout_seconds = 2;
  /// The number of compiling processes. 0 means one for every two cores.
  int jobs = 0;

  // These and the launcher's `warn` are called on the tuning thread, and must not throw.
  /// Is told whenever another config takes over a problem's launches.
  std::function<void(const Settings& problem, const Choice& choice)> on_takeover;
  /// Is told when a problem's tuning has ended. There is no result if it has failed, and the
  /// launcher's `warn` has then been told why.
  std::function<void(const Settings& problem, const std::optional<TuneResult>& result)> on_end;
};

/// The value of `LaunchOptions::online`. Launchers that are given the same one share its thread,
/// its workers and its share of the time.
using OnlineTuner = std::shared_ptr<LaunchOptions::Online>;

/// Tunes the problems that have no exact match, one at a time, the most launched first. Workers
/// compile and verify candidates on a copy of one launch's arguments. Those that may be faster are
/// then timed in the program's own launches, which never wait for them. The best takes over, and is
/// saved in the launcher's folder. So the rounding of results may change from one launch to the
/// next. A Bound and a captured graph keep the config that they have.
///
/// It works with no other MPI rank. It stops when the launcher ends or `main` returns, and starts
/// over when the launcher is configured anew. Throws UsageError for an option that is out of range.
/// A launcher refuses it together with `pinned`, `strict`, `objective` or `limits`.
[[nodiscard]] OnlineTuner online_tuner(OnlineOptions options = {});

}  // namespace hone
