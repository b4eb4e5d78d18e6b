#include "tuner/exchange/export.hpp"

#include <fmt/chrono.h>

#include <map>
#include <set>

#include "hone/dsl/error.hpp"
#include "runtime/source/program_text.hpp"
#include "runtime/store/json.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/journal/records.hpp"

namespace hone::detail {
namespace {

double milliseconds(const Trial& trial) { return trial.timing.median_us / 1000; }

std::string timestamp(const Trial& trial) {
  constexpr double year_9999 = 2.5e11;
  const double seconds = std::clamp(trial.effort.started, 0.0, year_9999);
  const auto whole = static_cast<std::time_t>(seconds);
  return fmt::format("{:%Y-%m-%d %H:%M:%S}.{:06}+00:00", fmt::gmtime(whole),
                     static_cast<int>((seconds - double(whole)) * 1e6));
}

Json times_of(const Trial& trial) {
  return trial.status == Status::ok ? Json::array({milliseconds(trial)}) : Json::array();
}

/// As Python prints it.
std::string python_text(const Setting& value) {
  if (const bool* flag = std::get_if<bool>(&value)) return *flag ? "True" : "False";
  return std::holds_alternative<double>(value) ? as_code(value) : hone::to_string(value);
}

/// Kernel Tuner's name for a failure.
const char* failure_word(Status status) {
  return status == Status::compile ? "CompilationFailedConfig" : "RuntimeFailedConfig";
}

/// Each parameter that any trial has, with its values.
std::vector<std::pair<std::string, std::set<Setting>>> parameters_of(
    const std::vector<Trial>& trials) {
  std::vector<std::pair<std::string, std::set<Setting>>> all;
  for (const Trial& trial : trials) {
    for (const Settings::Item& item : trial.config) {
      auto found =
          std::ranges::find_if(all, [&](const auto& known) { return known.first == item.name; });
      if (found == all.end()) found = all.insert(found, {item.name, {}});
      found->second.insert(item.value);
    }
  }
  return all;
}

}  // namespace

std::vector<Trial> latest_trials(const JournalSection& section) {
  std::vector<Trial> trials;
  std::map<std::string, std::size_t> places;
  for (const Trial& trial : section.trials) {
    const auto [place, is_new] = places.try_emplace(to_string(trial.config), trials.size());
    (is_new ? trials.emplace_back() : trials[place->second]) = trial;
  }
  return trials;
}

std::string t4_results(const JournalSection& section) {
  static constexpr std::array invalidities = {"correct", "compile", "runtime",
                                              "runtime", "timeout", "correctness"};
  const Conditions& conditions = section.conditions;
  Json results = Json::array();
  for (const Trial& trial : latest_trials(section)) {
    const bool is_ok = trial.status == Status::ok;
    Json& result = results.emplace_back(
        Json{{"configuration", to_json(trial.config)},
             {"times",
              {{"compilation_time", 1000 * trial.effort.compile_seconds},
               {"runtimes", times_of(trial)},
               {"validation", 1000 * trial.effort.verify_seconds}}},
             {"invalidity", invalidities.at(static_cast<int>(trial.status))},
             {"correctness", is_ok ? 1 : 0},
             {"measurements", Json::array({{{"name", "time"},
                                            {"value", is_ok ? Json(milliseconds(trial))
                                                            : Json(failure_word(trial.status))},
                                            {"unit", "ms"}}})},
             {"objectives", Json::array({"time"})}});
    const Json metrics = metrics_json(trial.metrics);
    for (const auto& [name, value] : metrics.items()) {
      if (!value.is_null())
        result["measurements"].push_back({{"name", name}, {"value", value}, {"unit", ""}});
    }
    if (trial.effort.started > 0) result["timestamp"] = timestamp(trial);
  }
  return to_document({{"schema_version", "1.0.0"},
                      {"metadata",
                       {{"timeunit", "milliseconds"},
                        {"workload", conditions.workload},
                        {"problem", to_json(conditions.problem)},
                        {"device", conditions.device.name}}},
                      {"results", results}},
                     "results");
}

std::string kernel_tuner_cache(const JournalSection& section) {
  const std::vector<Trial> trials = latest_trials(section);
  const auto parameters = parameters_of(trials);
  Json head{{"device_name", section.conditions.device.name},
            {"kernel_name", section.conditions.workload},
            {"tune_params_keys", Json::array()},
            {"tune_params", Json::object()},
            {"objective", "time"}};
  for (const auto& [name, values] : parameters) {
    head["tune_params_keys"].push_back(name);
    for (const Setting& value : values) head["tune_params"][name].push_back(to_json(value));
  }

  std::vector<std::string> lines;
  for (const Trial& trial : trials) {
    // One from before a parameter was added has no place in the table.
    if (trial.config.size() != parameters.size()) continue;
    const Json results({{"time", trial.status == Status::ok ? Json(milliseconds(trial))
                                                            : Json(failure_word(trial.status))},
                        {"times", times_of(trial)},
                        {"compile_time", 1000 * trial.effort.compile_seconds},
                        {"verification_time", 1000 * trial.effort.verify_seconds},
                        {"benchmark_time", 1000 * trial.effort.measure_seconds},
                        {"strategy_time", 0},
                        {"framework_time", 0},
                        {"timestamp", timestamp(trial)}});
    for (const auto& [name, value] : trial.config) {
      if (!results.contains(name) && name != "__error__") continue;
      throw UsageError(fmt::format(
          "the parameter '{}' has the name of a result in a Kernel Tuner cache; rename it, or use "
          "--format t4",
          name));
    }
    Json record = to_json(trial.config);
    record.update(metrics_json(trial.metrics));
    record.update(results);
    const std::string key = join(
        parameters,
        [&](const auto& parameter) { return python_text(trial.config.at(parameter.first)); }, ",");
    lines.push_back(to_line(key) + ": " + to_line(record));
  }
  // Kernel Tuner takes a file for closed only if it ends in just this way.
  std::string text = to_line(head);
  text.back() = ',';
  return text + "\n\"cache\": {\n" + join(lines, ",\n") + "}\n}";
}

std::vector<std::string> table_heading(std::vector<std::string> before,
                                       const std::vector<std::string>& parameters,
                                       const std::vector<std::string>& after) {
  std::set<std::string> own(before.begin(), before.end());
  own.insert(after.begin(), after.end());
  for (const std::string& name : parameters) {
    before.push_back(own.contains(name) ? "config." + name : name);
    if (before.back() == name) continue;
    warn(fmt::format(
        "the table has a column '{0}' of its own, so the parameter is under 'config.{0}'", name));
  }
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

}  // namespace hone::detail
