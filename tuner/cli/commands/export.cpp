// hone export: a journal's trials for other tools.

#include "tuner/exchange/export.hpp"

#include <fmt/format.h>

#include "runtime/store/json.hpp"
#include "support/csv.hpp"
#include "support/file_kind.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/recordings.hpp"

namespace hone::cli {
namespace {

using detail::JournalSection;

/// The one that --tuning names, or else the latest of the only problem and device.
const JournalSection& chosen_section(const Invocation& call,
                                     const std::vector<JournalSection>& sections) {
  const auto title = [](const JournalSection& section) {
    const detail::Conditions& own = section.conditions;
    return fmt::format("{} {} on {}", own.workload, to_string(own.problem), own.device.name);
  };
  const auto named = std::ranges::find(sections, call.text("tuning"), &JournalSection::id);
  if (named != sections.end()) return *named;
  const auto is_like_first = [&](const JournalSection& section) {
    return title(section) == title(sections[0]);
  };
  if (!call.has("tuning") && std::ranges::all_of(sections, is_like_first)) {
    if (sections.size() > 1)
      detail::warn(
          fmt::format("{}: it holds {} tunings of this problem, and the latest is exported",
                      call.subject, sections.size()));
    return sections.back();
  }
  throw UsageError(fmt::format("{}: this format holds one tuning, so choose one with --tuning:{}",
                               call.subject,
                               detail::join(
                                   sections,
                                   [&](const JournalSection& section) {
                                     return "\n  " + section.id + "  " + title(section);
                                   },
                                   "")));
}

Table trial_table(const std::vector<JournalSection>& sections) {
  std::vector<std::string> names, metrics;
  for (const JournalSection& section : sections) {
    for (const detail::Trial& trial : section.trials) {
      for (const auto& item : trial.config) {
        if (std::ranges::count(names, item.name) == 0) names.push_back(item.name);
      }
      for (const auto& item : trial.metrics) {
        if (std::ranges::count(metrics, item.name) == 0) metrics.push_back(item.name);
      }
    }
  }
  Table table{detail::table_heading({"tuning", "workload", "problem", "device"}, names,
                                    {"status", "time_us", "spread_us", "repeats", "registers",
                                     "shared_bytes", "spill_bytes", "occupancy", "message"})};
  for (const std::string& name : metrics) table[0].push_back("metrics." + name);
  const auto cell = [](const auto& value) { return value ? fmt::format("{}", *value) : ""; };
  for (const JournalSection& section : sections) {
    const detail::Conditions& own = section.conditions;
    for (const detail::Trial& trial : latest_trials(section)) {
      auto& row = table.emplace_back(
          std::vector{section.id, own.workload, to_string(own.problem), own.device.name});
      for (const std::string& name : names)
        row.push_back(trial.config.find(name) != nullptr ? to_string(trial.config.at(name)) : "");
      const auto if_timed = [&](auto value) {
        return trial.time() ? fmt::format("{}", value) : "";
      };
      const detail::Resources& used = trial.resources;
      row.insert(row.end(), {std::string(to_string(trial.status)), cell(trial.time()),
                             if_timed(trial.timing.spread_us), if_timed(trial.timing.repeats),
                             cell(used.registers), cell(used.shared_bytes), cell(used.spill_bytes),
                             cell(used.occupancy), trial.message});
      for (const std::string& name : metrics) {
        const Setting* value = trial.metrics.find(name);
        row.push_back(value != nullptr ? to_string(*value) : "");
      }
    }
  }
  return table;
}

void export_journal(const Invocation& call) {
  const std::string format = call.one_of("format", {"t4", "kernel-tuner", "csv"}),
                    output = call.text("output");
  if (format.empty())
    throw UsageError("export needs --format; valid values: t4, kernel-tuner, csv");
  if (call.flag("json") && output.empty() && format == "csv")
    throw UsageError("CSV on stdout does not go with --json; give --output");
  if (!output.empty()) detail::check_may_replace(output, detail::FileKind::trials, {call.subject});
  std::vector<JournalSection> sections = sections_with_trials(call.subject);
  if (format != "csv" || call.has("tuning")) sections = {chosen_section(call, sections)};
  const std::string text =
      format == "csv" ? detail::join(
                            trial_table(sections),
                            [](const auto& row) { return detail::csv_line(row) + "\n"; }, "")
      : format == "t4" ? t4_results(sections[0])
                       : kernel_tuner_cache(sections[0]);
  if (output.empty()) return fmt::print("{}", text);
  detail::replace_file(output, text);
  std::size_t trials = 0;
  for (const JournalSection& section : sections) trials += latest_trials(section).size();
  print_receipt(output, call.flag("json")
                            ? detail::to_line({{"output", output}, {"trials", trials}})
                            : fmt::format("wrote {} trials to {}", trials, output));
}

}  // namespace

Command export_command() {
  return {"export",
          "Write a journal's trials for other tools",
          Command::Subject::file,
          {{"format", "t4|kernel-tuner|csv", "a T4 results file, a Kernel Tuner cache, or a table"},
           {"output", "FILE", "where to write (default: stdout)"},
           {"tuning", "ID", "which of the journal's tunings, if it holds several"}},
          export_journal};
}

}  // namespace hone::cli
