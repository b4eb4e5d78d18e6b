#pragma once

// CSV as RFC 4180 has it, and as spreadsheets save it.

#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

/// Without its line end. A cell that a spreadsheet would take for a formula gets an apostrophe.
std::string csv_line(const std::vector<std::string>& cells, char separator = ',');

struct CsvRow {
  /// Where the row starts, from 1.
  int line = 0;
  std::vector<std::string> cells;
};

/// The rows that are not blank, with trimmed cells, less the apostrophes of `csv_line`. Throws
/// UsageError, starting with the line, for a quote that is never closed.
std::vector<CsvRow> parse_csv(std::string_view text, char separator);

}  // namespace hone::detail
