#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <istream>
#include <nlohmann/json.hpp>

#include "hone/dsl/error.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"
#include "tuner/search/json_text.hpp"
#include "tuner/search/recording.hpp"

namespace hone::detail {
namespace {

// Ordered, so that a config keeps the order of the file's parameters.
using Json = nlohmann::ordered_json;
using Event = Json::parse_event_t;

constexpr std::size_t most_records = 2'000'000;
constexpr int deepest_nesting = 64;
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

/// Text names a failure, unless it is a quoted number.
std::optional<double> time_of(const Json& value) {
  double time = 0;
  if (value.is_number()) {
    time = value.get<double>();
  } else if (value.is_string()) {
    const std::string_view text = trim(value.get_ref<const std::string&>());
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), time);
    if (error != std::errc{}) return std::nullopt;
    if (end != text.data() + text.size()) {
      throw UsageError(fmt::format("the time '{}' is neither a number nor a failure", text));
    }
  } else if (value.is_array()) {
    for (const Json& run : value) {
      const auto one = time_of(run);
      if (!one) return std::nullopt;
      time += *one / static_cast<double>(value.size());
    }
  } else if (!value.is_null()) {
    throw UsageError(fmt::format("expected a time, found {:.60}", value.dump()));
  }
  return time > 0 && time < failure_mark ? std::optional(time) : std::nullopt;
}

const Json* member(const Json& object, std::string_view name) {
  const auto found = object.find(name);
  return found == object.end() ? nullptr : &*found;
}

std::optional<double> t4_time(const Json& record) {
  const Json* correctness = member(record, "correctness");
  if (correctness != nullptr && (*correctness == 0 || *correctness == false)) return std::nullopt;
  if (const Json* invalidity = member(record, "invalidity")) {
    constexpr std::array failures = {"timeout", "compile", "runtime", "correctness", "constraints"};
    const std::string word = lower(trim(to_string(setting_of(*invalidity))));
    if (std::ranges::count(failures, word) > 0) return std::nullopt;
    if (word != "correct") {
      throw UsageError(fmt::format("unknown invalidity '{:.60}'; valid values: correct, {}", word,
                                   join(failures)));
    }
  }
  if (const Json* measurements = member(record, "measurements")) {
    for (const Json& measurement : *measurements) {
      const Json* name = member(measurement, "name");
      const Json* value = member(measurement, "value");
      if (name != nullptr && value != nullptr && lower(to_string(setting_of(*name))) == "time") {
        return time_of(*value);
      }
    }
  }
  const Json* times = member(record, "times");
  const Json* runtimes = times != nullptr ? member(*times, "runtimes") : nullptr;
  if (runtimes == nullptr) throw UsageError("it has no measurement named 'time' and no 'runtimes'");
  return time_of(*runtimes);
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

std::string text_of(const Json* value) {
  return value != nullptr && !value->is_null() ? to_string(setting_of(*value)) : "";
}

/// Takes each record as the parser completes it and then drops it, so memory follows the number of
/// configs and not the file's size, and a file that is cut short has given all that it holds.
class Reader {
 public:
  bool on_event(int depth, Event event, const Json& value) {
    if (depth > deepest_nesting) throw UsageError("its JSON is nested more than 64 levels deep");
    if (depth == 1 && event == Event::key) {
      section_ = value.get<std::string>();
      known_format_ = known_format_ || in_records();
      return in_records() || section_.starts_with("tune_params") || section_ == "kernel_name" ||
             section_ == "device_name" || section_ == "problem_size" || section_ == "metadata";
    }
    if (depth == 1 && event != Event::array_start && event != Event::object_start)
      take_heading(value);
    if (depth == 1 && (event == Event::array_end || event == Event::object_end)) take_names(value);
    if (depth < 2 || !in_records()) return true;
    if (depth > 2 ||
        (event != Event::object_end && event != Event::value && event != Event::array_start)) {
      return true;
    }
    if (++records_ > most_records) throw UsageError("it holds more than 2,000,000 records");
    if (section_ == "cache" && names_.empty() && value.is_object()) {
      early_.push_back(value);
    } else {
      take(value, records_, section_ == "cache");
    }
    return false;
  }

  RecordedFile finish() {
    if (!known_format_) {
      throw UsageError(
          "expected a Kernel Tuner cache (with 'cache') or a T4 file (with 'results')");
    }
    if (!early_.empty() && names_.empty()) {
      throw UsageError("it has no 'tune_params_keys' to name the parameters");
    }
    for (std::size_t i = 0; i < early_.size(); ++i) take(early_[i], i + 1, true);
    return std::move(file_);
  }

 private:
  [[nodiscard]] bool in_records() const { return section_ == "cache" || section_ == "results"; }

  void take_heading(const Json& value) {
    if (section_ == "kernel_name") file_.kernel = text_of(&value);
    if (section_ == "device_name") file_.device = text_of(&value);
    if (section_ == "problem_size") file_.problem_size = text_of(&value);
    if (section_ == "metadata") file_.time_unit = text_of(member(value, "timeunit"));
  }

  void take_names(const Json& value) {
    if (section_ == "tune_params_keys" && value.is_array()) {
      names_.clear();
      for (const Json& name : value) names_.push_back(to_string(setting_of(name)));
    } else if (section_ == "tune_params" && value.is_object() && names_.empty()) {
      for (auto item = value.begin(); item != value.end(); ++item) names_.push_back(item.key());
    }
  }

  void take(const Json& record, std::size_t number, bool from_cache) {
    reading(fmt::format("record {}", number), [&] {
      if (!record.is_object()) throw UsageError("it is not an object");
      file_.records.push_back(from_cache ? cache_result(record) : t4_result(record));
    });
  }

  [[nodiscard]] RecordedFile::Record cache_result(const Json& record) const {
    RecordedFile::Record result;
    for (const std::string& name : names_) {
      const Json* value = member(record, name);
      if (value == nullptr) throw UsageError(fmt::format("it has no value for '{}'", name));
      result.config.set(name, setting_of(*value));
    }
    // A failure is named under the objective, which need not be the time, or under "__error__".
    const Json* time = member(record, "time");
    if (time != nullptr && !record.contains("__error__")) result.time = time_of(*time);
    if (result.time) {
      result.runs = runs_of(member(record, "times"));
    } else if (const Json* cause = record.contains("__error__") ? &record["__error__"] : time;
               cause != nullptr && cause->is_string()) {
      result.failure = text_of(cause);
    }
    return result;
  }

  static RecordedFile::Record t4_result(const Json& record) {
    const Json* config = member(record, "configuration");
    if (config == nullptr || !config->is_object()) throw UsageError("it has no 'configuration'");
    RecordedFile::Record result{{{}, t4_time(record)}};
    if (!result.time) {
      result.failure = text_of(member(record, "invalidity"));
    } else if (const Json* times = member(record, "times")) {
      result.runs = runs_of(member(*times, "runtimes"));
    }
    for (auto item = config->begin(); item != config->end(); ++item) {
      result.config.set(item.key(), setting_of(item.value()));
    }
    return result;
  }

  std::string section_;
  bool known_format_ = false;
  std::size_t records_ = 0;
  std::vector<std::string> names_;
  /// Records that came before the parameters' names, as they do in a file with sorted keys.
  std::vector<Json> early_;
  RecordedFile file_;
};

RecordedFile read_results(const std::filesystem::path& path) {
  JsonText text(path);
  std::istream stream(&text);
  Reader reader;
  try {
    const Json rest = Json::parse(stream, [&](int depth, Event event, const Json& value) {
      return reader.on_event(depth, event, value);
    });
  } catch (const Json::exception& error) {
    if (!text.ends_here()) {
      const std::string_view message = error.what();
      throw UsageError(
          fmt::format("it is not valid JSON: {:.200}", message.substr(message.find(' ') + 1)));
    }
  }
  return reader.finish();
}

}  // namespace

RecordedFile read_recorded_file(const std::filesystem::path& path) {
  return reading(path, [&] { return read_results(path); });
}

Recording read_recording(const std::filesystem::path& path) {
  std::vector<Prior::Result> results;
  for (RecordedFile::Record& record : read_recorded_file(path).records) {
    results.push_back({std::move(record.config), record.time});
  }
  return reading(path, [&] { return Recording(results); });
}

}  // namespace hone::detail
