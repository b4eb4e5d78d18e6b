#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "hone/tuner/strategy.hpp"
#include "support/warn.hpp"
#include "tuner/search/pace.hpp"

namespace hone::detail {

/// Measured configs, as a space that can be searched with no device. The recorded configs are the
/// space, and it does not depend on their order.
class Recording {
 public:
  /// A time that is not positive and finite is a failure. A repeated config keeps its last result.
  /// The default is `default_config` if that was recorded, and otherwise the config with the lowest
  /// values. Throws UsageError if no config has a time or the configs differ in their parameters.
  /// `seconds` is empty, or beside `results`.
  explicit Recording(const std::vector<Prior::Result>& results, const Settings& default_config = {},
                     const std::vector<TrialSeconds>& seconds = {});

  [[nodiscard]] const SearchSpace& space() const;
  /// The time of a point, or nothing if it failed or was not recorded.
  [[nodiscard]] std::optional<double> time(const Point& point) const;
  [[nodiscard]] double best_time() const;
  /// How long a point's trial took. Zero where that was not recorded.
  [[nodiscard]] TrialSeconds seconds(const Point& point) const;
  /// Whether that was recorded for any point.
  [[nodiscard]] bool has_seconds() const;
  /// Every result, for use in a search of another space.
  [[nodiscard]] Prior prior() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// All that a Kernel Tuner cache, a T4 file or KTT's results say, in its order.
struct RecordedFile {
  struct Record : Prior::Result {
    /// The file's word for a failure, if it has one.
    std::string failure{};
    /// The times of the single runs, if it has them.
    std::vector<double> runs{};
    /// What it is ranked by: less is better. Nothing if it failed.
    std::optional<double> cost{};
    /// Zero where the file does not say.
    TrialSeconds seconds{};
  };

  /// Empty where the file does not say. Kernel Tuner's times are in milliseconds.
  std::string kernel, device, problem_size, time_unit;
  /// What the costs stand for. Empty if they are the times.
  std::string objective;
  std::vector<Record> records;
};

/// Reads what read_recording does, under the same rules.
RecordedFile read_recorded_file(const std::filesystem::path& path, const Warn& warnings = {});

/// Reads a Kernel Tuner cache, a T4 results file or KTT's JSON results, gzipped or not. Of a file
/// that was cut short it reads the complete records. Its times are the records' costs, and it warns
/// of an objective that it cannot use. Throws UsageError, naming the file and the cause, also for
/// more than 4 GiB of text or 2,000,000 records.
Recording read_recording(const std::filesystem::path& path, const Warn& warnings = {});

}  // namespace hone::detail
