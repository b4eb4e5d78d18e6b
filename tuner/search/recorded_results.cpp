#include "tuner/search/recorded_results.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <numeric>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "tuner/search/measures.hpp"

namespace hone::detail {
namespace {

/// What old versions of Kernel Tuner wrote as the time of a config that failed.
constexpr double failure_mark = 1e20;

Setting setting_of(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return value.get<double>();
  const bool fits = !value.is_number_unsigned() || value.get<std::uint64_t>() <= INT64_MAX;
  if (value.is_number() && fits) return value.get<std::int64_t>();
  return value.dump();
}

/// Text names a failure, unless it is a quoted number. A list gives its mean.
std::optional<double> amount_of(const Json* value, std::string_view what) {
  if (value == nullptr || value->is_null() || value->empty()) return std::nullopt;
  if (value->is_number()) return value->get<double>();
  double amount = 0;
  if (value->is_array()) {
    for (const Json& run : *value) {
      const auto one = amount_of(&run, what);
      if (!one || *one <= 0 || *one >= failure_mark) return one;
      amount += *one / static_cast<double>(value->size());
    }
    return amount;
  }
  if (!value->is_string())
    throw UsageError(fmt::format("expected a {}, found {:.60}", what, value->dump()));
  const std::string_view text = trim(value->get_ref<const std::string&>());
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  if (error != std::errc{}) return std::nullopt;
  if (end == text.data() + text.size()) return amount;
  throw UsageError(fmt::format("the {} '{}' is neither a number nor a failure", what, text));
}

std::optional<double> time_of(const Json* value) {
  const auto time = amount_of(value, "time");
  return time && *time > 0 && *time < failure_mark ? time : std::nullopt;
}

/// The numbers of a list of runs, or none.
std::vector<double> runs_of(const Json* list) {
  std::vector<double> runs;
  if (list == nullptr || !list->is_array()) return runs;
  for (const Json& run : *list) {
    if (run.is_number()) runs.push_back(run.get<double>());
  }
  return runs;
}

/// The number under `name`, or the sum of a list. It only serves a replay's clock, so anything else
/// is 0 and no error.
double duration_at(const Json& object, std::string_view name) {
  const Json* value = recorded_member(object, name);
  if (value != nullptr && value->is_number()) return value->get<double>();
  const std::vector<double> runs = runs_of(value);
  return std::accumulate(runs.begin(), runs.end(), 0.0);
}

std::string word_at(const Json& object, std::string_view name) {
  return lower(trim(recorded_text(recorded_member(object, name))));
}

/// The word under `key` if it is one of the failures, and "" if it is `success` or absent.
std::string failure_at(const Json& record, std::string_view key, std::string_view success,
                       std::initializer_list<std::string> failures) {
  const std::string word = word_at(record, key);
  if (word.empty() || word == lower(success)) return "";
  const auto* found = std::ranges::find(failures, word, lower);
  if (found != failures.end()) return *found;
  throw UsageError(fmt::format("unknown {} '{:.60}'; valid values: {}, {}", key,
                               recorded_text(recorded_member(record, key)), success,
                               join(failures)));
}

const Json* measurement_named(const Json& record, std::string_view name) {
  const Json* all = recorded_member(record, "measurements");
  if (all == nullptr) return nullptr;
  for (const Json& one : *all) {
    if (one.contains("value") && word_at(one, "name") == lower(name)) return &one;
  }
  return nullptr;
}

std::vector<std::string> objective_names(const Json* given) {
  std::vector<std::string> names;
  if (given == nullptr) return names;
  // A lone string is gone through like a list of one.
  for (const Json& name : *given) names.emplace_back(trim(recorded_text(&name)));
  std::erase(names, "");
  return names;
}

}  // namespace

std::string recorded_text(const Json* value) {
  return value != nullptr && !value->is_null() ? to_string(setting_of(*value)) : "";
}

const Json* recorded_member(const Json& object, std::string_view name) {
  const auto found = object.find(name);
  return found == object.end() ? nullptr : &*found;
}

void RecordedResults::add_objectives(const Json& names) {
  for (const std::string& name : objective_names(&names))
    objectives_.insert(names_the_time(name) ? "time" : name);
}

void RecordedResults::add_cached(const Json& record, const std::vector<std::string>& parameters) {
  Entry& entry = entries_.emplace_back();
  for (const std::string& name : parameters) {
    const Json* value = recorded_member(record, name);
    if (value == nullptr) throw UsageError(fmt::format("it has no value for '{}'", name));
    if (name == "time") throw UsageError("'time' is both a parameter and the measured time");
    entry.record.config.set(name, setting_of(*value));
  }
  const double runs =
      duration_at(record, record.contains("benchmark_time") ? "benchmark_time" : "times");
  entry.record.seconds = {duration_at(record, "compile_time"),
                          duration_at(record, "verification_time") + runs};
  // A failure is named under the objective, which need not be the time, or under "__error__".
  const Json* time = recorded_member(record, "time");
  const Json* objective =
      objectives_.size() == 1 ? recorded_member(record, *objectives_.begin()) : nullptr;
  const Json* error = recorded_member(record, "__error__");
  for (const Json* cause : {error, time, objective}) {
    if (cause == nullptr || (cause != error && (!cause->is_string() || amount_of(cause, "time"))))
      continue;
    entry.record.failure = recorded_text(cause);
    return;
  }
  entry.record.time = time_of(time);
  if (entry.record.time) entry.record.runs = runs_of(recorded_member(record, "times"));
  if (entry.record.time || time == nullptr) entry.objective = amount_of(objective, "measurement");
}

void RecordedResults::add_result(const Json& record) {
  record.contains("Configuration") ? add_ktt(record) : add_t4(record);
}

void RecordedResults::add_t4(const Json& record) {
  const Json* config = recorded_member(record, "configuration");
  if (config == nullptr || !config->is_object()) throw UsageError("it has no 'configuration'");
  Entry& entry = entries_.emplace_back();
  RecordedFile::Record& result = entry.record;
  for (const auto& item : config->items()) result.config.set(item.key(), setting_of(item.value()));
  const Json* times = recorded_member(record, "times");
  if (times != nullptr) {
    // The schema has the first name, and published files the second.
    result.seconds = {duration_at(*times, times->contains("compilation_time") ? "compilation_time"
                                                                              : "compilation"),
                      duration_at(*times, "validation") + duration_at(*times, "runtimes")};
  }
  const Json* correctness = recorded_member(record, "correctness");
  if (correctness != nullptr && (*correctness == 0 || *correctness == false)) {
    const std::string word = word_at(record, "invalidity");
    result.failure = word.empty() || word == "correct" ? "correctness" : word;
    return;
  }
  result.failure = failure_at(record, "invalidity", "correct",
                              {"timeout", "compile", "runtime", "correctness", "constraints"});
  if (!result.failure.empty()) return;

  const Json* measured = measurement_named(record, "time");
  if (measured == nullptr) measured = measurement_named(record, "TotalDuration");
  const std::vector<std::string> names = objective_names(recorded_member(record, "objectives"));
  for (const std::string& name : names) {
    const Json* own = measurement_named(record, name);
    const std::string unit = own != nullptr ? recorded_text(recorded_member(*own, "unit")) : "";
    const bool is_time = names_the_time(name) || (names.size() == 1 && microseconds_in(unit));
    objectives_.insert(is_time ? "time" : name);
    if (own == nullptr) continue;
    if (is_time) {
      measured = own;
    } else {
      entry.objective = amount_of(&(*own)["value"], "measurement");
      entry.objective_unit = unit;
    }
  }
  const Json* runtimes = times != nullptr ? recorded_member(*times, "runtimes") : nullptr;
  const Json* time = measured != nullptr ? &(*measured)["value"] : runtimes;
  if (time == nullptr && !entry.objective)
    throw UsageError("it has no measurement named 'time' and no 'runtimes'");
  result.time = time_of(time);
  if (result.time) result.runs = runs_of(runtimes);
  if (!result.time && time != nullptr && time->is_string()) result.failure = recorded_text(time);
  if (measured != nullptr)
    entry.time_unit = trim(recorded_text(recorded_member(*measured, "unit")));
}

void RecordedResults::add_ktt(const Json& record) {
  RecordedFile::Record& result = entries_.emplace_back().record;
  for (const Json& pair : record["Configuration"]) {
    if (!pair.contains("Name") || !pair.contains("Value"))
      throw UsageError("its 'Configuration' must be a list of a 'Name' and a 'Value' each");
    result.config.set(recorded_text(&pair["Name"]), setting_of(pair["Value"]));
  }
  const std::string kernel = recorded_text(recorded_member(record, "KernelName"));
  if (kernel_.empty()) kernel_ = kernel;
  if (!kernel.empty() && kernel != kernel_) {
    throw UsageError(
        fmt::format("it is of the kernel '{:.60}', and those before it are of '{:.60}'; "
                    "save each kernel's results in a file of its own",
                    kernel, kernel_));
  }
  result.failure = failure_at(
      record, "Status", "Ok",
      {"ComputationFailed", "ValidationFailed", "CompilationFailed", "DeviceLimitsExceeded"});
  if (!result.failure.empty()) return;
  if (!record.contains("TotalDuration")) throw UsageError("it has no 'TotalDuration'");
  result.time = time_of(&record["TotalDuration"]);
}

/// Times in one unit stay as they are, and those in several go to milliseconds. Runs have no unit
/// of their own: they are in the file's, or else in that of their record's time.
void RecordedResults::settle_units(RecordedFile& file) {
  const std::string stated = file.time_unit;
  std::set<std::string> units;
  for (Entry& entry : entries_) {
    if (entry.time_unit.empty()) entry.time_unit = stated;
    if (entry.record.time) units.insert(entry.time_unit);
  }
  file.time_unit = units.size() == 1 ? *units.begin() : "ms";
  const auto factor = [&](const std::string& unit) {
    return unit == file.time_unit ? 1 : microseconds_per(unit) / microseconds_per(file.time_unit);
  };
  for (auto& [record, unit, objective_unit, objective] : entries_) {
    // Until here they were in the unit of the runs.
    const double to_seconds =
        microseconds_in(stated).value_or(microseconds_in(unit).value_or(1e3)) / 1e6;
    record.seconds = {record.seconds.compile * to_seconds, record.seconds.device * to_seconds};
    if (!record.time) continue;
    *record.time *= factor(unit);
    for (double& run : record.runs) run *= factor(microseconds_in(stated) ? stated : unit);
  }
}

std::string RecordedResults::rank_by_objective() {
  if (objectives_.size() > 1) return "hone ranks by one alone";
  const std::optional<bool> maximize = is_maximized(*objectives_.begin());
  if (!maximize) return "the file does not say whether more or less of it is better";
  std::set<std::string> units;
  for (const Entry& entry : entries_) {
    if (!entry.record.time && !entry.objective) continue;
    if (entry.objective.value_or(0) <= 0) return "not every config that ran has a value above 0";
    if (units.insert(entry.objective_unit); units.size() > 1)
      return fmt::format("its units differ ({:.60})", join(units));
  }
  for (Entry& entry : entries_) {
    if (entry.objective && *entry.objective < failure_mark)
      entry.record.cost = *maximize ? 1 / *entry.objective : *entry.objective;
  }
  return "";
}

RecordedFile RecordedResults::finish(RecordedFile heading, const Warn& warnings) && {
  if (heading.kernel.empty()) heading.kernel = kernel_;
  settle_units(heading);
  if (objectives_.size() > objectives_.count("time")) {
    if (const std::string obstacle = rank_by_objective(); obstacle.empty()) {
      heading.objective = *objectives_.begin();
    } else {
      warn(warnings, fmt::format("its objective is {:.200}, but {}, so configs are ranked by time",
                                 join(objectives_, " and "), obstacle));
    }
  }
  for (Entry& entry : entries_) {
    if (heading.objective.empty()) entry.record.cost = entry.record.time;
    heading.records.push_back(std::move(entry.record));
  }
  return heading;
}

}  // namespace hone::detail
