// hone run: looks a problem up as production does, verifies it and times it.

#include <fmt/format.h>
#include <set>

#include "dsl/describe/workload.hpp"
#include "runtime/store/json.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/cli/checks_text.hpp"
#include "tuner/cli/kernel_guard.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/run_case.hpp"
#include "tuner/cli/shared_options.hpp"
#include "tuner/cli/tune_options.hpp"

namespace hone::cli {
namespace {

using detail::Json;

Json result_json(const Outcome& outcome) {
  Json object = Json::object();
  for (const auto& [name, value] : outcome.results) {
    object[name] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  return object;
}

Json json_of(const Case& which, const Outcome& outcome, const Device& device, CacheState cache) {
  const Timing& timing = outcome.timing;
  const bool verified = outcome.mismatch.empty();
  Json result{{"workload", which.workload.name()},
              {"problem", detail::to_json(which.problem)},
              {"device", device.info().name},
              {"match", to_string(outcome.choice.match)},
              {"note", outcome.choice.note},
              {"config", detail::to_json(outcome.choice.config)},
              {"time_us", verified ? detail::microseconds(timing.median_us) : Json()},
              {"verified", verified && outcome.checked},
              {"result", result_json(outcome)}};
  if (outcome.is_measured) {
    result["reference"] = outcome.reference;
    result["reference_config"] =
        outcome.reference_config ? detail::to_json(*outcome.reference_config) : Json();
    result["compared"] = outcome.compared;
    result["scalars"] = detail::to_json(outcome.scalars);
  }
  if (!verified) {
    result["error"] = outcome.mismatch;
    return result;
  }
  result["spread_us"] = detail::microseconds(timing.spread_us);
  result["cache"] = to_string(cache);
  result["gb_per_s"] = {{"best", outcome.rate(timing.best_us)},
                        {"mean", outcome.rate(timing.mean_us)},
                        {"worst", outcome.rate(timing.worst_us)}};
  return result;
}

/// Whether the workload has timed itself, and not as the options say.
bool is_own_run(const std::vector<Outcome>& outcomes) {
  return std::ranges::none_of(outcomes, &Outcome::is_measured);
}

/// The fields of the first problem are the columns.
Table table_of(const std::vector<Case>& cases, const std::vector<Outcome>& outcomes, bool csv) {
  const bool has_rates = csv || !is_own_run(outcomes);
  Table table(1);
  for (const auto& field : cases.front().problem) table[0].push_back(field.name);
  auto headings =
      csv ? std::vector<std::string>{"match",         "verified",       "time_us", "best_gb_per_s",
                                     "mean_gb_per_s", "worst_gb_per_s", "config"}
          : std::vector<std::string>{"match",     "verified",   "median", "best GB/s",
                                     "mean GB/s", "worst GB/s", "config"};
  if (!has_rates)
    std::erase_if(headings, [](const std::string& heading) { return heading.ends_with("GB/s"); });
  table[0].insert(table[0].end(), headings.begin(), headings.end());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Outcome& outcome = outcomes[i];
    const Timing& timing = outcome.timing;
    const bool verified = outcome.mismatch.empty();
    auto& row = table.emplace_back();
    for (const auto& field : cases.front().problem) {
      const Setting* value = cases[i].problem.find(field.name);
      row.push_back(value != nullptr ? to_string(*value) : "");
    }
    row.emplace_back(to_string(outcome.choice.match));
    row.emplace_back(verified && outcome.checked ? "true" : "false");
    row.push_back(!verified ? ""
                  : csv     ? fmt::format("{:.3f}", timing.median_us)
                            : time_text(timing.median_us));
    for (const double time : {timing.best_us, timing.mean_us, timing.worst_us}) {
      if (has_rates) row.push_back(verified ? fmt::format("{:.1f}", outcome.rate(time)) : "");
    }
    row.push_back(to_string(outcome.choice.config));
  }
  return table;
}

/// Each line once. A workload's own reference goes without saying.
void print_checks(const std::vector<Outcome>& outcomes) {
  std::set<std::string> lines;
  for (const Outcome& outcome : outcomes) {
    if (outcome.reference_config)
      lines.insert(checks_text(outcome.reference, outcome.reference_config, outcome.compared));
    if (!outcome.scalars.empty()) lines.insert(scalars_text(outcome.scalars));
  }
  for (const std::string& line : lines) fmt::print("{}\n", line);
}

/// The part of a rank other than 0, which prints nothing.
void assist(const std::vector<Case>& cases, LaunchOptions options, const TimingOptions& timing,
            const RunSettings& settings) {
  options.warn = [](const std::string&) {};
  while (const auto number = settings.distributor->next_problem()) {
    try {
      const Outcome outcome =
          run_case(cases.at(*number), settings.distributor->stream(), options, timing, settings);
      if (!outcome.mismatch.empty()) throw WrongResult(outcome.mismatch);
    } catch (const detail::Distributor::PartIsDone&) {
      continue;
    }
  }
}

/// From "time_us=5%" or "time_us=0.05".
std::pair<std::string, double> bound_in(const std::string& option, const std::string& text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos)
    throw UsageError(fmt::format("--{}: expected METRIC=NUMBER, found '{}'", option, text));
  std::string_view number = detail::trim(std::string_view(text).substr(equals + 1));
  const bool is_percent = number.ends_with('%');
  number.remove_suffix(is_percent ? 1 : 0);
  return {std::string(detail::trim(text.substr(0, equals))),
          std::get<double>(parse_setting("--" + option, number, 0.0)) / (is_percent ? 100 : 1)};
}

LaunchOptions run_options(const Invocation& call) {
  LaunchOptions options = call.launch_options();
  options.objective = detail::trim(call.text("objective"));
  for (const std::string option : {"within", "at-most"}) {
    for (const std::string& text : call.all(option)) {
      const auto [metric, bound] = bound_in(option, text);
      LaunchOptions::Limit& limit = options.limits.emplace_back(LaunchOptions::Limit{metric});
      (option == "within" ? limit.within : limit.at_most) = bound;
    }
  }
  return options;
}

void run(const Invocation& call) {
  if (call.flag("json") && call.flag("csv")) throw UsageError("give --json or --csv, not both");
  detail::Distributor distributor(call.text("device"));
  const RunSettings settings{&distributor, !call.flag("no-verify"), tolerance_of(call),
                             reference_config_of(call)};
  const Stream& stream = distributor.stream();
  const Device device = stream.device();
  const TimingOptions timing = timing_options(call, device.info());
  const std::vector<Case> cases = call.cases(device.info());

  if (!distributor.leads()) return assist(cases, run_options(call), timing, settings);
  for (const std::string& note : call.notes) detail::warn(note);

  std::vector<Outcome> outcomes;
  Json results = Json::array();
  std::string mismatches;
  for (const Case& which : cases) {
    distributor.start_problem(outcomes.size());
    const KernelGuard guard(call.flag("json") || call.flag("csv"), call.flag("json"));
    const Outcome& outcome =
        outcomes.emplace_back(run_case(which, stream, run_options(call), timing, settings));
    results.push_back(json_of(which, outcome, device, *timing.cache));
    if (!outcome.mismatch.empty())
      mismatches += (mismatches.empty() ? "" : "\n") + outcome.mismatch;
  }

  if (call.flag("json")) {
    print_results(results);
  } else if (call.flag("csv")) {
    print_csv(table_of(cases, outcomes, true));
  } else {
    const std::string method =
        fmt::format(", {} runs with a {} cache; 1 GB/s is 10^9 bytes a second", timing.repeats,
                    to_string(*timing.cache));
    fmt::print("{} on {} ({}){}\n", call.subject, device.info().name, device.id(),
               is_own_run(outcomes) ? "" : method);
    print_table(table_of(cases, outcomes, false));
    print_checks(outcomes);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      if (outcomes[i].results.empty()) continue;
      if (cases.size() > 1)
        fmt::print("{}\n", detail::describe(cases[i].workload, cases[i].problem));
      const Json result = result_json(outcomes[i]);
      for (const auto& [name, value] : result.items()) {
        fmt::print("{}: {}\n", name,
                   value.is_string() ? value.get<std::string>() : detail::to_line(value));
      }
    }
  }
  if (!mismatches.empty()) throw Reported("wrong result: " + mismatches);
}

}  // namespace

Command run_command() {
  return {"run",
          "Run a problem with its best known config, verify it and time it",
          Command::Subject::workload,
          {config_option(),
           strict_option(),
           {"objective", "METRIC", "take what was tuned for this, or a front's best in it"},
           {"within", "METRIC=5%", "of a front, only what is this near the best in a metric"},
           {"at-most", "METRIC=X", "of a front, only what keeps to this bound"},
           cache_option(),
           {"repeats", "N", "the number of timed runs (default: 21)"},
           tolerance_option(),
           reference_config_option(),
           no_verify_option(),
           csv_option()},
          run};
}

}  // namespace hone::cli
