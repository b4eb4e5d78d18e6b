#pragma once

// The append-only record of trials. docs/formats.md describes it.

#include "hone/dsl/device_info.hpp"
#include "hone/tuner/strategy.hpp"
#include "runtime/store/files.hpp"
#include "tuner/workers/protocol.hpp"

namespace hone::detail {

struct Trial {
  Settings config;
  std::string fingerprint;
  Status status = Status::ok;
  std::string message;
  Timing timing;
  bool general = false;
  /// The limit that a trial with the status `timeout` ran into.
  double timeout_seconds = 0;

  /// As a strategy is told it: nothing for a failure.
  [[nodiscard]] std::optional<double> time() const {
    return status == Status::ok ? std::optional(timing.median_us) : std::nullopt;
  }
};

/// All that a trial's result depends on, besides its config and plan.
struct Conditions {
  std::string workload;
  Settings problem;
  DeviceInfo device;
  std::string toolchain, driver, cache;
  /// A hash of the inputs, and of what the outputs are judged by.
  std::string inputs;
  /// Where a replay starts. It is no part of the id.
  Settings default_config;

  [[nodiscard]] std::string id() const;
};

struct JournalSection {
  std::string id;
  Conditions conditions;
  std::vector<Trial> trials;
};

struct JournalContents {
  std::vector<JournalSection> sections;
  /// For a warning: the first line that could not be read, its cause, and how many there are. Empty
  /// if there is none but one that a killed writer cut short.
  std::string damage;
};

/// Empty if there is no such file. Throws UsageError if it is not a journal, or a newer one.
JournalContents read_journal(const std::string& path);
/// Whether the file starts as a journal does.
bool is_journal(const std::string& path);

/// The trials as results for a strategy or a replay.
Prior prior_of(const JournalSection& section);

/// The file in the cache folder for this problem, or "" if there is no cache folder.
std::string default_journal(const std::string& workload, const Settings& problem,
                            const DeviceInfo& device);

/// Appends whole lines, each with one write, so that processes can share a file.
class JournalWriter {
 public:
  /// With an empty path it writes nothing. The file must be one that read_journal accepts.
  JournalWriter(std::string path, const Conditions& conditions, bool section_exists);

  void add(const Trial& trial);
  void add_final(const std::vector<Trial>& finalists, const Settings& winner);

 private:
  void append(const std::string& text);

  std::string path_, id_;
  Descriptor file_;
};

}  // namespace hone::detail
