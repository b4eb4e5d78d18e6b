#include "support/csv.hpp"

#include <fmt/format.h>

#include "hone/detail/error.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

/// Apostrophes of the text's own are passed over, so that the one that is added can be told apart.
bool starts_like_a_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' ");
  return first != std::string_view::npos && text.find_first_of("=+-@\t\r") == first;
}

/// Takes one cell off the front of the text, and leaves the character that ended it.
std::string take_cell(std::string_view& text, char separator, int& line) {
  std::string cell;
  if (const std::size_t first = text.find_first_not_of(' ');
      first != std::string_view::npos && text[first] == '"') {
    text.remove_prefix(first);
    while (text.starts_with('"')) {
      const std::size_t end = text.find('"', 1);
      if (end == std::string_view::npos)
        throw UsageError(fmt::format("{}: a quote is never closed", line));
      // Of a doubled quote, one stays.
      cell += text.substr(1, text.substr(end + 1).starts_with('"') ? end : end - 1);
      text.remove_prefix(end + 1);
    }
    line += static_cast<int>(std::ranges::count(cell, '\n'));
  }
  const std::size_t end =
      std::min(text.find_first_of(std::string{separator, '\r', '\n'}), text.size());
  cell += text.substr(0, end);
  text.remove_prefix(end);
  const std::string_view trimmed = trim(cell);
  return std::string(trimmed.substr(trimmed.starts_with('\'') && starts_like_a_formula(trimmed)));
}

}  // namespace

std::string csv_line(const std::vector<std::string>& cells, char separator) {
  const auto escaped = [&](std::string text) {
    if (starts_like_a_formula(text)) text.insert(0, "'");
    // A spreadsheet may split at any of these, and so start a formula in the middle of a cell.
    if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
    std::string quoted = "\"";
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + "\"";
  };
  return join(cells, escaped, std::string_view(&separator, 1));
}

std::vector<CsvRow> parse_csv(std::string_view text, char separator) {
  std::vector<CsvRow> rows;
  for (int line = 1; !text.empty(); ++line) {
    CsvRow row{line, {}};
    row.cells.push_back(take_cell(text, separator, line));
    while (text.starts_with(separator)) {
      text.remove_prefix(1);
      row.cells.push_back(take_cell(text, separator, line));
    }
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace hone::detail
