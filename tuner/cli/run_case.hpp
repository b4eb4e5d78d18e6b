#pragma once

// Running one problem as `hone run` does.

#include "hone/runtime/run.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cluster/distributor.hpp"

namespace hone::cli {

struct Outcome {
  Choice choice;
  Timing timing;
  Work work;
  /// Empty if the result is right.
  std::string mismatch;
  /// False if outputs were not compared, as the caller or the entry asked.
  bool checked = true;
  /// False if the workload has done the timing itself.
  bool is_measured = false;
  std::vector<std::pair<std::string, Run::Result>> results;
  /// As in a TuneResult, if it is measured.
  std::string reference;
  std::optional<Settings> reference_config;
  std::vector<std::string> compared;
  Settings scalars;

  /// In units of 10^9 bytes a second.
  [[nodiscard]] double rate(double time_us) const {
    return time_us > 0 ? work.bytes / time_us / 1e3 : 0;
  }
};

struct RunSettings {
  /// Without one, all tasks run on the stream.
  detail::Distributor* distributor = nullptr;
  bool verify = true;
  /// In place of the entry's or the workload's.
  std::optional<Tolerance> tolerance;
  std::optional<Settings> reference_config;
};

/// From --repeats and --cache.
TimingOptions timing_options(const Invocation& call, const DeviceInfo& device);

/// Through the workload's own `run` if it has one.
Outcome run_case(const Case& which, const Stream& stream, const LaunchOptions& options,
                 const TimingOptions& timing, const RunSettings& settings = {});

}  // namespace hone::cli
