#pragma once

// What a report shows, whichever kind of file it comes from.

#include "tuner/journal/journal.hpp"

namespace hone::research {

/// One config's result.
struct Attempt {
  Settings config;
  /// "ok", or the kind of failure.
  std::string status;
  std::string message;
  std::optional<double> time_us, spread_us;
  detail::Resources resources;
  /// Real numbers, besides the time.
  Settings metrics{};
};

/// The search of one problem on one device. What its file does not say is empty.
struct Tuning {
  /// Equal for parts of one search.
  std::string id;
  std::string workload, problem, device;
  /// The toolchain and the like, for people.
  std::vector<std::string> details;
  /// In the order that they were tried. Of a config that was tried twice, the later result.
  std::vector<Attempt> trials;
  std::vector<Attempt> finalists;
  std::optional<Settings> winner, default_config;
  Work work;
  detail::Peaks peaks;
  /// "f32" or "f64", if the operations are of one of those.
  std::string arithmetic;
  std::string source;
  /// If it is set, this stands for the tuning of a range, and has no trials of its own.
  std::optional<detail::RangeRecord> range;

  /// What was tuned for, if that was a metric, and the configs of the front if there were two.
  std::vector<detail::Axis> axes;
  std::vector<Settings> front;
  /// The winner's if NVRTC has compiled them, and the architecture that it did that for.
  std::vector<detail::KernelSource> kernels;
  int architecture = 0;
  /// That of the winner's kernels, or why there is none.
  std::string ptx, ptx_note;

  /// Of the arithmetic that it uses. 0 if that is not known.
  [[nodiscard]] double arithmetic_peak() const;
  /// The final's result for the config, else the search's, else null. Failures do not count.
  [[nodiscard]] const Attempt* timed(const Settings& config) const;
  /// The final's winner, else the fastest trial, else null.
  [[nodiscard]] const Attempt* best() const;
};

/// Reads journals, Kernel Tuner caches, T4 files and KTT's results. Throws UsageError with the path
/// and the cause, also for a file with no trial.
std::vector<Tuning> read_tunings(const std::vector<std::string>& paths);

}  // namespace hone::research
