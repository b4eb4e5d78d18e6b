#pragma once

// The problems that files hold: those of tuned configs, and recorded ones.

#include "runtime/store/capture_file.hpp"
#include "runtime/store/tuned_file.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/ranges/range_tuning.hpp"

namespace hone::cli {

struct StoredCase {
  std::shared_ptr<const detail::TunedFile> file;
  const detail::TunedEntry* entry;
  /// Empty if this program's workloads do not take the problem. Then `error` says why.
  std::optional<Case> which;
  std::string error;
};

struct StoredFrontCase {
  std::shared_ptr<const detail::TunedFile> file;
  const detail::TunedFront* front;
  /// As in a StoredCase.
  std::optional<Case> which;
  std::string error;
};

struct StoredRangeCase {
  std::shared_ptr<const detail::TunedFile> file;
  const detail::TunedRange* tuned;
  /// Empty if none of this program's workloads has such a range. Then `error` says why.
  std::optional<Workload> workload;
  std::string error;
};

/// What a lookup can see of the invocation's workloads.
struct StoredConfigs {
  std::vector<std::shared_ptr<const detail::TunedFile>> files;
  std::vector<StoredCase> cases;
  std::vector<StoredRangeCase> ranges;
  std::vector<StoredFrontCase> fronts;
  /// By its path, why a file could not be read.
  std::map<std::string, std::string> unreadable;
};

/// Problems are completed for the device, or without one for that of their file.
StoredConfigs stored_configs(const Invocation& call, const std::optional<DeviceInfo>& device);

/// What `tune` has to do on one model of device.
struct Agenda {
  std::vector<detail::RangeTask> ranges;
  std::vector<Case> cases;
  /// Beside `cases`, if they are captured ones.
  std::vector<detail::CaptureFile> captures{};
};

/// The problems of the files and folders of --capture. With a subject, only its own.
Agenda captured(const Invocation& call, const DeviceInfo& device);

/// "--pareto time_us,energy_j" or "--objective energy_j".
std::string options_for(const detail::TunedFront& front);

/// For `tune --refresh`: what is stored for this device. If the options are those of fronts, it is
/// those alone.
Agenda stored_for(const Invocation& call, const DeviceInfo& device);

/// What is stored for the device with that name, or with that part of a name. Throws UsageError,
/// with the valid names, unless it is one other device's.
Agenda stored_for_other(const Invocation& call, const DeviceInfo& device, const std::string& name);

/// What becomes of a recorded problem whose workload the program lacks.
enum class Unknown : std::uint8_t { pass_over, refuse };

/// The problems of the --problems file, most frequent first. With a subject, only its own.
std::vector<Case> recorded_cases(const Invocation& call, const DeviceInfo& device, Unknown unknown,
                                 std::vector<double>* counts = nullptr);

}  // namespace hone::cli
