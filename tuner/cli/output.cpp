#include "tuner/cli/output.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/store/json.hpp"
#include "support/csv.hpp"

namespace hone::cli {
namespace {

/// In characters, not in bytes of UTF-8.
std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

void print_table(const Table& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (const auto& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line.append(row[i]).append(widths[i] - width_of(row[i]) + 2, ' ');
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_csv(const Table& table) {
  for (const auto& row : table) fmt::print("{}\n", detail::csv_line(row));
}

void print_json(const detail::Json& object) { fmt::print("{}\n", detail::to_line(object)); }

void print_results(const detail::Json& results) {
  print_json(results.size() == 1 ? results[0] : detail::Json{{"results", results}});
}

void print_error_as_json(const std::string& message) { print_json({{"error", message}}); }

std::string time_text(double microseconds) {
  if (microseconds < 1e3) return fmt::format("{:.2f} µs", microseconds);
  return microseconds < 1e6 ? fmt::format("{:.3f} ms", microseconds / 1e3)
                            : fmt::format("{:.3f} s", microseconds / 1e6);
}

}  // namespace hone::cli
