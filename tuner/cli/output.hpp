#pragma once

// How commands print.

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "hone/dsl/error.hpp"

namespace hone::cli {

/// A failure whose command has printed its JSON object already.
class Reported : public Error {
 public:
  explicit Reported(const std::string& message, int exit_status = 1)
      : Error(message), status(exit_status) {}
  int status;
};

/// The first row is the heading.
using Table = std::vector<std::vector<std::string>>;

/// In aligned columns.
void print_table(const Table& table);
/// A cell that a spreadsheet would take for a formula gets an apostrophe ahead of it.
void print_csv(const Table& table);

void print_json(const nlohmann::ordered_json& object);
/// The one object of a list, or the list under "results".
void print_results(const nlohmann::ordered_json& results);
void print_error_as_json(const std::string& message);

/// Tells what a command has written to `output`: on stdout, unless the output itself went there.
void print_receipt(const std::string& output, const std::string& line);

/// Before a command. A closed stdout or stderr stays unwritable, and no file can take its place.
/// A write past `ulimit -f` fails as on a full disk, and does not end the process.
void prepare_output();
/// After a command. Throws Error if anything that it printed on stdout was lost.
void finish_output();

/// "12.34 µs", "1.234 ms" or "1.234 s".
std::string time_text(double microseconds);

}  // namespace hone::cli
