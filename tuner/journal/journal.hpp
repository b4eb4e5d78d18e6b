#pragma once

// The append-only record of trials. docs/formats.md describes it.

#include <map>

#include "hone/dsl/device_info.hpp"
#include "hone/tuner/strategy.hpp"
#include "runtime/store/tuned_file.hpp"
#include "support/files.hpp"
#include "support/warn.hpp"
#include "tuner/protocol/protocol.hpp"

namespace hone::detail {

inline constexpr std::int64_t max_journal_bytes = std::int64_t{1} << 30;

/// The `inputs` of a problem that was timed for a range start with this.
inline constexpr std::string_view range_mark = "range ";

struct Trial {
  Settings config;
  std::string fingerprint;
  Status status = Status::ok;
  std::string message;
  Timing timing;
  bool general = false;
  /// The limit that a trial with the status `timeout` ran into.
  double timeout_seconds = 0;
  Resources resources;
  Effort effort;
  /// The id of the device that it ran on, with its rank in a cluster. Empty if it did not run.
  std::string where;
  /// Real numbers, besides the time.
  Settings metrics;
  /// Kept only for a caller who has functions that see them.
  std::vector<double> runs_us;

  /// Nothing for a failure.
  [[nodiscard]] std::optional<double> time() const {
    return status == Status::ok ? std::optional(timing.median_us) : std::nullopt;
  }
  /// `time_us`, and then the others. None for a failure.
  [[nodiscard]] Settings all_metrics() const;
};

/// All that a trial's result depends on, besides its config and plan.
struct Conditions {
  std::string workload;
  Settings problem;
  DeviceInfo device;
  std::string toolchain, driver, cache;
  /// A hash of the inputs, and of what the outputs are judged by.
  std::string inputs;
  /// Where a replay starts. It is no part of the id, and nor is the rest.
  Settings default_config;
  Work work;

  [[nodiscard]] std::string id() const;
};

/// The most that a device was seen to do. Each is 0 if it was not measured.
struct Peaks {
  double bytes_per_second = 0, f32_per_second = 0, f64_per_second = 0;
  /// Of its tensor cores, on 16-bit reals.
  double tensor_per_second = 0;
};

struct FinalRecord {
  Settings winner;
  std::vector<Trial> results;
  /// The winner's kernels. Empty if they are above 1 MiB.
  std::string source;
  Peaks peaks;
  /// Each without its text, which is the next that many bytes of `source`, and a line end.
  struct Kernel {
    KernelSource source;
    std::int64_t bytes = 0;
  };
  std::vector<Kernel> kernels;
  /// What was tuned for, if that was a metric, and the configs of the front if there were two.
  std::vector<Axis> axes;
  std::vector<Settings> front;

  void set_kernels(const std::vector<KernelSource>& whole);
  [[nodiscard]] std::vector<KernelSource> whole_kernels() const;
};

/// The outcome of tuning a range. It is filed under one of its problems.
struct RangeRecord {
  struct Problem {
    std::vector<std::int64_t> sizes;
    /// The position of the config that serves it, and that config's time if it was taken.
    int config = 0;
    std::optional<double> time_us;
    double best_us = 0;
    bool held_out = false;
  };

  TunedRange tuned;
  std::vector<Problem> problems;
  /// The line that it was read from.
  std::int64_t line = 0;
};

struct JournalSection {
  std::string id;
  Conditions conditions;
  std::vector<Trial> trials;
  std::vector<FinalRecord> finals;
  std::vector<RangeRecord> ranges;
};

struct JournalContents {
  std::vector<JournalSection> sections;
  /// For a warning: the first line that could not be read, its cause, and how many there are. Empty
  /// if there is none but one that a killed writer cut short.
  std::string damage;
};

/// Reads a journal's text, which may come in several pieces that each end with a line.
class JournalParser {
 public:
  /// The path is for messages.
  explicit JournalParser(std::string path = "") : path_(std::move(path)) {}

  /// Throws UsageError if it is not a journal, or a newer one.
  void add(std::string_view text);

  JournalContents contents;

 private:
  void add_record(std::string_view line);

  std::string path_, first_damage_;
  /// The position of each section, by its id.
  std::map<std::string, std::size_t> places_;
  bool has_header_ = false;
  std::int64_t lines_ = 0, damaged_ = 0;
};

/// Empty if there is no such file. Throws UsageError if it is not a journal, or a newer one.
JournalContents read_journal(const std::string& path);
/// The same for a file's text. The path is for messages.
JournalContents parse_journal(const std::string& path, std::string_view text);
/// Whether the file starts as a journal does.
bool is_journal(const std::string& path);

/// The trials as results for a strategy or a replay.
Prior prior_of(const JournalSection& section);

/// The file in the cache folder for this problem, or "" if there is no cache folder.
std::string default_journal(const std::string& workload, const Settings& problem,
                            const DeviceInfo& device);

/// The text of a journal that holds these.
std::string journal_text(const std::vector<JournalSection>& sections);

/// Follows the journal that a sweep adds to, and reads only what is new since the last time.
class JournalCache {
 public:
  /// As read_journal, but a pipe or a device holds nothing. The result lasts until the next call.
  const JournalContents& read(const std::string& path);

 private:
  std::string path_;
  JournalParser parser_;
  /// How far it has been read, and the bytes that end there.
  std::int64_t offset_ = 0;
  std::string tail_;
  /// The file that was read, or the stream, which stays open for its reader's sake.
  Descriptor file_;
};

/// Appends whole lines. It takes the file's lock and opens it by name for each, so that processes
/// can share a file, and `merge` can replace it meanwhile.
class JournalWriter {
 public:
  /// With an empty path it writes nothing. The file must be one that read_journal accepts. A
  /// failure to write throws Error, unless there is a `give_up`: that is told, and no more is
  /// written.
  JournalWriter(std::string path, const Conditions& conditions, bool section_exists,
                Warn give_up = {});

  void add(const Trial& trial);
  void add(const FinalRecord& final);
  void add(const RangeRecord& range);

 private:
  /// Warns if not, as for a config with a NaN.
  template <class Read>
  bool is_readable(const std::string& line, const Read& read) const;
  void append(const std::string& line);
  void write_line(const std::string& line);

  std::string path_, id_;
  /// The line that describes the tuning, and whether the file that was last written has it.
  std::string description_;
  bool is_described_;
  Warn give_up_;
  Descriptor file_;
};

}  // namespace hone::detail
