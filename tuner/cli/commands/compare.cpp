// hone compare: which problems changed between two sets of results, and whether that is noise.

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/research/results.hpp"

namespace hone::cli {
namespace {

using detail::Json;
using research::BenchRow;
using Rows = std::vector<BenchRow>;

constexpr double default_threshold = 0.02;
/// An uncertainty is this many standard errors.
constexpr double standard_errors = 3;

/// From "2" or "2%".
double threshold_of(const Invocation& call) {
  if (!call.has("threshold")) return default_threshold;
  std::string text(detail::trim(call.text("threshold")));
  if (text.ends_with('%')) text.pop_back();
  const double percent = std::get<double>(parse_setting("--threshold", text, 0.0));
  if (std::isfinite(percent) && percent >= 0) return percent / 100;
  throw UsageError(fmt::format("--threshold {}: valid values are 0 and up", text));
}

Rows rows_of_file(const std::string& path) {
  std::optional<Rows> rows = research::read_results(path);
  if (!rows) {
    throw UsageError(
        fmt::format("{}: there is no such file; to compare two labels, give --results FILE", path));
  }
  if (rows->empty()) throw UsageError(fmt::format("{}: holds no rows", path));
  return std::move(*rows);
}

/// As with a git revision, the start of a label will do if it is the start of no other.
Rows rows_of_label(Rows rows, const std::string& wanted, const std::string& path) {
  std::set<std::string> labels;
  for (const BenchRow& row : rows) labels.insert(row.label);
  std::set<std::string> fitting = labels;
  std::erase_if(fitting, [&](const std::string& label) {
    return labels.contains(wanted) ? label != wanted : !label.starts_with(wanted);
  });
  if (fitting.size() != 1) {
    throw UsageError(fmt::format("{}: the label '{}' is {}; valid labels: {:.1000}", path, wanted,
                                 fitting.empty() ? "unknown" : "ambiguous",
                                 detail::join(fitting.empty() ? labels : fitting)));
  }
  std::erase_if(rows, [&](const BenchRow& row) { return !fitting.contains(row.label); });
  return rows;
}

bool has_one_device(const Rows& rows) {
  return std::ranges::all_of(rows,
                             [&](const auto& row) { return row.conditions == rows[0].conditions; });
}

/// One problem's last row on each side.
struct Change {
  std::string title;
  const BenchRow *before = nullptr, *after = nullptr;

  [[nodiscard]] bool timed() const {
    return before != nullptr && after != nullptr && before->time_us > 0 && after->time_us;
  }
  [[nodiscard]] double ratio() const { return *after->time_us / *before->time_us; }
  [[nodiscard]] double uncertainty() const {
    return standard_errors * std::hypot(after->error_us, before->error_us * ratio()) /
           *before->time_us;
  }

  [[nodiscard]] std::string verdict(double threshold) const {
    if (after == nullptr) return "removed";
    if (!after->time_us) return "failed";
    if (before == nullptr || !before->time_us) return "new";
    if (!timed() || std::abs(ratio() - 1) <= std::max(threshold, uncertainty())) return "same";
    return ratio() > 1 ? "slower" : "faster";
  }
};

/// Rows of different devices are paired only if each side has no other.
std::vector<Change> pair_up(const Rows& before, const Rows& after) {
  const bool any_device = has_one_device(before) && has_one_device(after);
  if (any_device && before[0].conditions != after[0].conditions) {
    detail::warn(
        fmt::format("this compares {} with {}", before[0].conditions, after[0].conditions));
  }
  std::vector<Change> changes;
  std::map<std::string, std::size_t> positions;
  const auto change_of = [&](const BenchRow& row) -> Change& {
    const std::string on = any_device ? "" : " on " + row.conditions;
    const auto [position, is_new] = positions.try_emplace(row.problem_key() + on, changes.size());
    if (is_new) changes.push_back({row.title() + on});
    return changes[position->second];
  };
  for (const BenchRow& row : before) change_of(row).before = &row;
  for (const BenchRow& row : after) change_of(row).after = &row;
  if (std::ranges::none_of(changes, [](const Change& c) { return c.before && c.after; })) {
    throw UsageError(
        fmt::format("the two have no problem in common: the first has {}, and the second {}",
                    changes.front().title, changes.back().title));
  }
  return changes;
}

Json side_json(const BenchRow* row) {
  if (row == nullptr) return nullptr;
  return {{"label", row->label},
          {"time_us", row->time_us ? Json(*row->time_us) : Json()},
          {"error_us", row->time_us ? Json(row->error_us) : Json()}};
}

std::string side_text(const BenchRow* row) {
  return row != nullptr && row->time_us ? time_text(*row->time_us) : "";
}

void compare(const Invocation& call) {
  const auto& sides = call.files;
  if (sides.size() != 2) {
    throw UsageError(
        fmt::format("compare takes two files, or with --results two labels, not {}", sides.size()));
  }
  const double threshold = threshold_of(call);
  const auto rows_of = [&](const std::string& side) {
    const std::string path = call.text("results");
    return call.has("results") ? rows_of_label(rows_of_file(path), side, path) : rows_of_file(side);
  };
  const Rows before = rows_of(sides[0]), after = rows_of(sides[1]);

  Table table{{"problem", sides[0], sides[1], "change", "verdict"}};
  Json changes = Json::array();
  std::map<std::string, int> counts;
  for (const Change& change : pair_up(before, after)) {
    const std::string verdict = change.verdict(threshold);
    ++counts[verdict];
    const bool timed = change.timed();
    const bool new_config = timed && change.before->config != change.after->config;
    changes.push_back({{"problem", change.title},
                       {"before", side_json(change.before)},
                       {"after", side_json(change.after)},
                       {"change", timed ? Json(change.ratio() - 1) : Json()},
                       {"uncertainty", timed ? Json(change.uncertainty()) : Json()},
                       {"verdict", verdict}});
    table.push_back({change.title, side_text(change.before), side_text(change.after),
                     timed ? fmt::format("{:+.1f}% ± {:.1f}%", 100 * (change.ratio() - 1),
                                         100 * change.uncertainty())
                           : "",
                     verdict + (new_config ? " (another config)" : "")});
  }
  if (call.flag("json")) {
    print_json({{"threshold", threshold},
                {"slower", counts["slower"]},
                {"faster", counts["faster"]},
                {"failed", counts["failed"]},
                {"changes", changes}});
  } else {
    print_table(table);
  }
  if (counts["slower"] + counts["failed"] == 0) return;
  throw Reported(
      fmt::format("{} of {} problems slower by more than the noise and {:g}%{}", counts["slower"],
                  changes.size(), 100 * threshold,
                  counts["failed"] > 0 ? fmt::format(", and {} failed", counts["failed"]) : ""));
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Compare two files or labels of `bench`, and fail if the second is slower",
          Command::Subject::files,
          {{"results", "FILE", "the two words are labels in this file"},
           {"threshold", "PERCENT", "the slowdown that is let through (default: 2)"}},
          compare};
}

}  // namespace hone::cli
