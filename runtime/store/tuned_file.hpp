#pragma once

// The files under tuned_configs/. docs/formats.md describes them.

#include <optional>

#include "hone/dsl/workload.hpp"
#include "hone/runtime/options.hpp"
#include "runtime/store/selector.hpp"

namespace hone::detail {

struct TunedConfig {
  Settings config;
  double time_us = 0;
  double spread_us = 0;
  std::string fingerprint;
  /// The config whose outputs it was checked against, if that was not the default.
  std::optional<Settings> reference_config;
  /// The fingerprint of what its outputs were checked against. Empty if it is not known.
  std::string reference_fingerprint;
};

/// How an entry was found.
struct Provenance {
  std::string toolchain, driver, strategy, cache;
  /// What results were checked against: "host", "plan", "default", "config" or "none".
  std::string reference;
  std::optional<std::int64_t> budget;
  std::int64_t trials = 0;
  std::int64_t seed = 0;
  std::string date;
  /// False if the search was stopped, and the entry is only its best so far.
  bool final = true;
  /// The caller's own, if it overrode the workload's.
  std::optional<Tolerance> tolerance;
  /// The parameters that had a reference for each value.
  std::vector<std::string> reference_per;
  /// What was minimised, if it was not the time.
  std::string objective;
  /// As in a TuneResult. Empty also if it is not known.
  std::vector<std::string> verified_on;

  /// If so, the config may need such data, and a failure on hone's own proves nothing.
  [[nodiscard]] bool is_on_given_data() const {
    return !verified_on.empty() && verified_on.front() == "given";
  }
};

struct TunedEntry {
  Settings problem;
  TunedConfig best;
  /// The best config that bakes nothing in and takes any alignment, if one worked.
  std::optional<TunedConfig> general;
  std::optional<double> default_time_us;
  Provenance found;
  /// As `WorkloadModel::portable_launch` gives it for the best config.
  std::string launch;

  /// An entry whose best is this one's general config. Its withdrawal takes that config alone.
  [[nodiscard]] TunedEntry of_general() const { return {problem, general.value(), {}, {}, found}; }
};

/// An entry that was found wrong.
struct WithdrawnEntry {
  TunedEntry entry;
  std::string reason, date;

  /// Whether the other has this problem, best config and fingerprint, and was not found later.
  [[nodiscard]] bool covers(const TunedEntry& other) const;
};

/// A metric that was tuned for.
struct Axis {
  std::string metric;
  bool maximize = false;
};

/// What stands beside a problem's own entry: the configs that no other beats in both of two
/// metrics, or the one that is best in an observer's metric.
struct TunedFront {
  struct Point {
    TunedConfig tuned;
    /// Real numbers, the axes among them.
    Settings metrics;
    /// As in a TunedEntry.
    std::string launch;
  };

  Settings problem;
  std::vector<Axis> axes;
  /// The best in the first axis comes first.
  std::vector<Point> points;
  Provenance found;

  [[nodiscard]] TunedEntry entry_of(const Point& point) const {
    return {problem, point.tuned, {}, {}, found, point.launch};
  }
};

struct RangeConfig {
  Settings config;
  /// Sizes at which it was verified, and the `code_fingerprint` of its plan there.
  std::vector<std::int64_t> at;
  std::string fingerprint;
};

/// A range's config that was found wrong.
struct WithdrawnConfig {
  RangeConfig config;
  std::string reason;
};

/// How a selector did on problems that it was not fitted to, as shares of the best speed known.
struct HeldOut {
  std::int64_t problems = 0;
  double mean = 0, worst = 0;
};

struct TunedRange {
  /// Its `problem` has the tags, and every field that is not among its sizes.
  SizeRange range;
  std::vector<RangeConfig> configs;
  Selector selector;
  std::optional<HeldOut> held_out;
  Provenance found;
  /// As in a TunedConfig, at the sizes of the first config.
  std::string reference_fingerprint;
  /// They may still be among its configs, and then no lookup takes them.
  std::vector<WithdrawnConfig> withdrawn;

  [[nodiscard]] bool has_withdrawn(const RangeConfig& config) const;
  /// Those of a leaf of the selector that are not withdrawn, in their order.
  [[nodiscard]] std::vector<const RangeConfig*> configs_at(std::size_t leaf) const;
};

struct TunedFile {
  /// For messages.
  std::string path;
  std::string workload;
  DeviceInfo device;
  std::vector<TunedEntry> entries;
  std::vector<WithdrawnEntry> withdrawn;
  std::vector<TunedRange> ranges;
  std::vector<TunedFront> fronts;

  [[nodiscard]] const TunedEntry* find(const Settings& problem) const;
  /// The one that holds the same problems.
  [[nodiscard]] const TunedRange* find(const SizeRange& range) const;
  /// The one with these metrics, in any order and direction.
  [[nodiscard]] const TunedFront* find(const Settings& problem, std::span<const Axis> axes) const;
  /// The record that covers the entry, which may be another file's. Null if there is none.
  [[nodiscard]] const WithdrawnEntry* withdrawal_of(const TunedEntry& entry) const;
};

class TunedFileCache;

/// Equal for equal settings, and for no others.
std::string key_of(const Settings& settings);
/// Equal for whole ranges that hold the same problems.
std::string key_of(const SizeRange& range);
/// Equal for fronts of one problem with the same metrics.
std::string key_of(const TunedFront& front);
/// Equal for entries with the same problem, best config and fingerprint.
std::string result_key(const TunedEntry& entry);

/// Whether two descriptions are of one model of device, on one back end.
bool same_model(const DeviceInfo& a, const DeviceInfo& b);

/// Any text as one harmless component of a path.
std::string path_component(std::string_view text);
/// The file's name for a device, without ".json".
std::string device_slug(const DeviceInfo& device);
std::string tuned_file_path(const std::string& folder, const std::string& workload,
                            const DeviceInfo& device);

/// Throws UsageError with the path and the cause.
TunedFile parse_tuned_file(const std::string& path, std::string_view text);
/// Nothing if there is no such file.
std::optional<TunedFile> read_tuned_file(const std::string& path);

/// Throws UsageError if `save_entry` would: the file is damaged, newer, another's, or read-only.
void check_can_save(const std::string& path, const std::string& workload, const DeviceInfo& device,
                    TunedFileCache* cache = nullptr);
/// Adds the entry, or replaces that of its problem, and drops any record of the same result. The
/// rest of the file is kept as it is. Throws UsageError if the result could not be read again.
void save_entry(const std::string& path, const std::string& workload, const DeviceInfo& device,
                const TunedEntry& entry, TunedFileCache* cache = nullptr);
/// Adds the range, or replaces the one that holds the same problems, under the same rules.
void save_range(const std::string& path, const std::string& workload, const DeviceInfo& device,
                const TunedRange& range, TunedFileCache* cache = nullptr);
/// Likewise for a front.
void save_front(const std::string& path, const std::string& workload, const DeviceInfo& device,
                const TunedFront& front, TunedFileCache* cache = nullptr);
/// Records the entry as withdrawn, whether or not the file has it. If the record covers the file's
/// entry of that problem, that entry goes.
void withdraw_entry(const std::string& path, const std::string& workload, const DeviceInfo& device,
                    const TunedEntry& entry, const std::string& reason);

}  // namespace hone::detail
