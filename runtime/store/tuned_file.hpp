#pragma once

// The files under tuned_configs/. docs/formats.md describes them.

#include <optional>

#include "hone/dsl/workload.hpp"
#include "hone/runtime/options.hpp"

namespace hone::detail {

struct TunedConfig {
  Settings config;
  double time_us = 0;
  double spread_us = 0;
  std::string fingerprint;
  /// The config whose outputs it was checked against, if that was not the default.
  std::optional<Settings> reference_config;
};

/// How an entry was found.
struct Provenance {
  std::string toolchain, driver, strategy, cache;
  /// What results were checked against: "host", "plan", "default" or "none".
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
};

struct TunedEntry {
  Settings problem;
  TunedConfig best;
  /// The best config that bakes nothing in and takes any alignment, if one worked.
  std::optional<TunedConfig> general;
  std::optional<double> default_time_us;
  Provenance found;
};

struct TunedFile {
  /// For messages.
  std::string path;
  std::string workload;
  DeviceInfo device;
  std::vector<TunedEntry> entries;

  [[nodiscard]] const TunedEntry* find(const Settings& problem) const;
};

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
void check_can_save(const std::string& path, const std::string& workload, const DeviceInfo& device);
/// Adds the entry, or replaces that of its problem. The rest of the file is kept as it is.
void save_entry(const std::string& path, const std::string& workload, const DeviceInfo& device,
                const TunedEntry& entry);
void save_entries(const std::string& path, const std::string& workload, const DeviceInfo& device,
                  const std::vector<TunedEntry>& entries);

}  // namespace hone::detail
