#include "tuner/research/results.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/csv.hpp"
#include "support/file_lock.hpp"
#include "support/text.hpp"

namespace hone::research {
namespace {

using detail::Json;

constexpr std::string_view results_format = "hone-bench";
constexpr int results_version = 1;
constexpr std::array required_columns = {"label", "workload", "problem", "time_us", "error_us"};
/// Room for a title above the heading.
constexpr std::size_t heading_search_bytes = 8192;

bool holds_json(std::string_view text) {
  return detail::trim(detail::without_bom(text)).starts_with('{');
}

/// A value as CSV holds it, or "" if the row lacks it.
std::string cell_of(const Json& row, const std::string& key) {
  if (!detail::has(row, key.c_str())) return "";
  const Json& value = row[key];
  if (value.is_object()) return to_string(detail::settings_at(row, key.c_str()));
  return value.is_string() ? std::string(detail::trim(value.get_ref<const std::string&>()))
                           : detail::to_line(value);
}

std::optional<double> number_of(const Json& row, const std::string& key) {
  const std::string text = cell_of(row, key);
  if (text.empty()) return std::nullopt;
  const double value = std::get<double>(parse_setting(key, text, 0.0));
  if (std::isfinite(value) && value >= 0) return value;
  throw UsageError(fmt::format("{} is {}; valid values are 0 and up", key, text));
}

/// A CSV file's rows, and how it is laid out.
struct Sheet {
  char separator = ',';
  /// In lower case.
  std::vector<std::string> columns;
  std::vector<detail::CsvRow> rows;

  Sheet(std::string_view text, const std::string& name) {
    text = detail::without_bom(text);
    const std::string start = detail::lower(text.substr(0, heading_search_bytes));
    const std::size_t heading = start.find("time_us");
    const std::size_t from = start.find_last_of("\r\n", heading) + 1;
    const std::string line = start.substr(from, start.find_first_of("\r\n", heading) - from);
    separator =
        std::ranges::max({',', ';', '\t'}, {}, [&](char c) { return std::ranges::count(line, c); });
    try {
      if (heading != std::string::npos) rows = detail::parse_csv(text, separator);
    } catch (const UsageError& error) {
      throw UsageError(name + ":" + error.what());
    }
    const auto first = std::ranges::find_if(rows, is_heading);
    if (first != rows.end()) columns = names_of(*first);
    for (const char* column : required_columns) {
      if (std::ranges::count(columns, column) == 1) continue;
      throw UsageError(
          fmt::format("{}: expected the results of `hone bench`, with one column each "
                      "named {}",
                      name, detail::join(required_columns)));
    }
    rows.erase(rows.begin(), first);
    // Files may have been joined end to end.
    std::erase_if(rows, [&](const detail::CsvRow& row) { return names_of(row) == columns; });
  }

  static std::vector<std::string> names_of(const detail::CsvRow& row) {
    std::vector<std::string> names;
    names.reserve(row.cells.size());
    for (const std::string& cell : row.cells) names.push_back(detail::lower(cell));
    while (!names.empty() && names.back().empty()) names.pop_back();
    return names;
  }

  static bool is_heading(const detail::CsvRow& row) {
    return std::ranges::count(names_of(row), "time_us") > 0;
  }

  /// Where commas do not part the cells, they are the decimal mark of a time.
  [[nodiscard]] Json object_of(const detail::CsvRow& row) const {
    if (names_of(row).size() > columns.size()) {
      throw UsageError(
          fmt::format("expected {} cells, found {}", columns.size(), names_of(row).size()));
    }
    Json object = Json::object();
    for (std::size_t i = 0; i < std::min(columns.size(), row.cells.size()); ++i) {
      std::string cell = row.cells[i];
      if (separator != ',' && columns[i].ends_with("_us")) std::ranges::replace(cell, ',', '.');
      object[columns[i]] = cell;
    }
    if (number_of(object, "version").value_or(1) > results_version) {
      throw UsageError(fmt::format("version {} is from a newer hone, and this one reads up to {}",
                                   cell_of(object, "version"), results_version));
    }
    return object;
  }
};

Json parse_document(std::string_view text, const std::string& name) {
  return detail::reading(name, [&] {
    Json document = detail::parse_json(text);
    detail::check_format(document, results_format, results_version);
    detail::array_at(document, "rows");
    return document;
  });
}

std::string with_json_row(const std::string& text, const std::string& path, const Json& row) {
  Json document = text.empty() ? Json{{"format", results_format}, {"version", results_version}}
                               : parse_document(text, path);
  document["rows"].push_back(row);
  return detail::to_document(document, "rows");
}

std::string line_of(Json row, const std::vector<std::string>& columns, char separator) {
  row["version"] = results_version;
  std::vector<std::string> cells;
  cells.reserve(columns.size());
  for (const std::string& column : columns) cells.push_back(cell_of(row, column));
  return detail::csv_line(cells, separator);
}

std::string with_csv_row(const std::string& text, const std::string& path, const Json& row) {
  if (text.empty()) return results_csv(Json::array({row}));
  const Sheet sheet(text, path);
  const char* line_end = text.find("\r\n") != std::string::npos ? "\r\n" : "\n";
  return text + (text.ends_with('\n') ? "" : line_end) +
         line_of(row, sheet.columns, sheet.separator) + line_end;
}

}  // namespace

std::string BenchRow::problem_key() const {
  std::vector<std::string> fields = detail::split(detail::lower(problem), ',');
  std::ranges::sort(fields);
  return detail::lower(workload) + " " + detail::join(fields);
}

std::string BenchRow::title() const {
  return problem.empty() ? workload
                         : workload + " " + detail::join(detail::split(problem, ','), " ");
}

BenchRow bench_row(const Json& row) {
  if (!row.is_object()) throw UsageError("it is not an object");
  std::vector<std::string> conditions{cell_of(row, "device"),
                                      detail::lower(cell_of(row, "backend")),
                                      detail::lower(cell_of(row, "cache"))};
  std::erase(conditions, "");
  BenchRow result{cell_of(row, "label"),    cell_of(row, "workload"), cell_of(row, "problem"),
                  detail::join(conditions), cell_of(row, "config"),   number_of(row, "time_us")};
  if (result.label.empty()) throw UsageError("it has no label");
  if (result.workload.empty()) throw UsageError("it has no workload");
  if (!result.time_us) return result;
  const std::optional<double> error = number_of(row, "error_us");
  if (!error) throw UsageError("it has a time_us and no error_us");
  result.error_us = *error;
  return result;
}

std::vector<BenchRow> parse_results(std::string_view text, const std::string& name) {
  std::vector<BenchRow> rows;
  if (detail::trim(detail::without_bom(text)).empty()) return rows;
  if (holds_json(text)) {
    const Json document = parse_document(text, name);
    for (const Json& row : document["rows"]) {
      const std::string place = fmt::format("{}: row {}", name, rows.size() + 1);
      rows.push_back(detail::reading(place, [&] { return bench_row(row); }));
    }
    return rows;
  }
  const Sheet sheet(text, name);
  for (const detail::CsvRow& row : sheet.rows) {
    const std::string place = fmt::format("{}:{}", name, row.line);
    rows.push_back(detail::reading(place, [&] { return bench_row(sheet.object_of(row)); }));
  }
  return rows;
}

std::optional<std::vector<BenchRow>> read_results(const std::string& path) {
  const auto text = detail::read_file(path, detail::max_json_file_bytes);
  return text ? std::optional(parse_results(*text, path)) : std::nullopt;
}

std::string results_csv(const Json& rows) {
  std::vector<std::string> columns;
  for (const auto& item : rows[0].items()) columns.push_back(item.key());
  columns.emplace_back("version");
  std::string text = detail::csv_line(columns) + "\n";
  for (const Json& row : rows) text += line_of(row, columns, ',') + "\n";
  return text;
}

void append_result(const std::string& path, const Json& row) {
  const detail::FileLock lock(path);
  std::string text = detail::read_to_update(path, detail::max_json_file_bytes).value_or("");
  if (detail::trim(detail::without_bom(text)).empty()) text.clear();
  const bool is_json = text.empty() ? detail::lower(path).ends_with(".json") : holds_json(text);
  text = is_json ? with_json_row(text, path, row) : with_csv_row(text, path, row);
  detail::check_size(path, std::ssize(text), detail::max_json_file_bytes);
  parse_results(text, path + ": is left as it is, since it could not be read with the new row");
  detail::replace_file(path, text);
}

}  // namespace hone::research
