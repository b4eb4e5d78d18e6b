#include "tuner/cli/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "runtime/store/json.hpp"
#include "support/csv.hpp"
#include "support/output_file.hpp"
#include "support/warn.hpp"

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

void print_error_as_json(const std::string& message) {
  // It must not throw: the error may be that stdout cannot be written.
  std::puts(detail::to_line({{"error", message}}).c_str());
}

void print_receipt(const std::string& output, const std::string& line) {
  detail::is_stdout(output) ? detail::say(line + "\n") : fmt::print("{}\n", line);
}

void prepare_output() {
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // The lowest free number is the one that is given out.
    if (fcntl(standard, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

void finish_output() {
  if (std::fflush(stdout) != 0) throw Error(detail::write_failure("stdout"));
  if (std::ferror(stdout) != 0) throw Error("stdout: cannot be written");
}

std::string time_text(double microseconds) {
  if (microseconds < 1e3) return fmt::format("{:.2f} µs", microseconds);
  return microseconds < 1e6 ? fmt::format("{:.3f} ms", microseconds / 1e3)
                            : fmt::format("{:.3f} s", microseconds / 1e6);
}

}  // namespace hone::cli
