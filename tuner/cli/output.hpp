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

/// "12.34 µs", "1.234 ms" or "1.234 s".
std::string time_text(double microseconds);

}  // namespace hone::cli
