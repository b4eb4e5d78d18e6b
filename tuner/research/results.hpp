#pragma once

// The file of `hone bench`, as CSV or JSON. docs/research.md describes it.

#include "hone/dsl/settings.hpp"
#include "runtime/store/json.hpp"

namespace hone::research {

/// What `--pivot` and `compare` take from a row.
struct BenchRow {
  std::string label, workload;
  /// "name=value,name=value".
  std::string problem;
  /// The device, its back end and the state of its cache, for people.
  std::string conditions;
  std::string config;
  /// Nothing if the run failed.
  std::optional<double> time_us;
  /// The standard error of the time.
  double error_us = 0;

  /// Equal for rows of one problem, whatever the order and the case of its fields.
  [[nodiscard]] std::string problem_key() const;
  /// "gemv type=f32 rows=851 ...".
  [[nodiscard]] std::string title() const;
};

/// From a row with the file's keys. Throws UsageError with the key and the cause.
BenchRow bench_row(const detail::Json& row);

/// Text that starts as an object is JSON, and any other is CSV. Throws UsageError with `name`, the
/// place and the cause.
std::vector<BenchRow> parse_results(std::string_view text, const std::string& name);

/// Nothing if there is no such file.
std::optional<std::vector<BenchRow>> read_results(const std::string& path);

/// The text of a new CSV file with these rows, of which there is at least one.
std::string results_csv(const detail::Json& rows);

/// Adds a row in the file's own form, and keeps the rest. A new file is JSON if it is named *.json.
/// Safe across processes. Throws UsageError if the result could not be read again.
void append_result(const std::string& path, const detail::Json& row);

}  // namespace hone::research
