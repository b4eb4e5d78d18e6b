#include <fmt/format.h>

#include <istream>

#include "hone/dsl/error.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"
#include "tuner/search/json_text.hpp"
#include "tuner/search/recorded_results.hpp"

namespace hone::detail {
namespace {

using Event = Json::parse_event_t;

constexpr std::size_t most_records = 2'000'000;
constexpr int deepest_nesting = 64;

/// Takes each record as the parser completes it and then drops it, so memory follows the number of
/// configs and not the file's size, and a file that is cut short has given all that it holds.
class Reader {
 public:
  bool on_event(int depth, Event event, const Json& value) {
    if (depth > deepest_nesting) throw UsageError("its JSON is nested more than 64 levels deep");
    if (depth == 1 && event == Event::key) {
      section_ = lower(value.get<std::string>());
      known_format_ = known_format_ || in_records();
      return in_records() || section_.starts_with("tune_params") || section_ == "kernel_name" ||
             section_ == "device_name" || section_ == "problem_size" || section_ == "metadata" ||
             section_ == "objective";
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

  RecordedFile finish(const Warn& warnings) {
    if (!known_format_) {
      throw UsageError(
          "expected a Kernel Tuner cache (with 'cache'), a T4 file (with 'results') or KTT's "
          "results (with 'Results')");
    }
    if (!early_.empty() && names_.empty()) {
      throw UsageError("it has no 'tune_params_keys' to name the parameters");
    }
    for (std::size_t i = 0; i < early_.size(); ++i) take(early_[i], i + 1, true);
    return std::move(results_).finish(std::move(file_), warnings);
  }

 private:
  [[nodiscard]] bool in_records() const { return section_ == "cache" || section_ == "results"; }

  void take_heading(const Json& value) {
    if (section_ == "kernel_name") file_.kernel = recorded_text(&value);
    if (section_ == "device_name") file_.device = recorded_text(&value);
    if (section_ == "problem_size") file_.problem_size = recorded_text(&value);
    if (section_ == "objective") results_.add_objectives(value);
    if (section_ != "metadata" || !value.is_object()) return;
    for (const auto& item : value.items()) {
      if (lower(item.key()) == "timeunit") file_.time_unit = trim(recorded_text(&item.value()));
      if (lower(item.key()) == "device") file_.device = recorded_text(&item.value());
    }
  }

  void take_names(const Json& value) {
    if (section_ == "tune_params_keys" && value.is_array()) {
      names_.clear();
      for (const Json& name : value) names_.push_back(recorded_text(&name));
    } else if (section_ == "tune_params" && value.is_object() && names_.empty()) {
      for (auto item = value.begin(); item != value.end(); ++item) names_.push_back(item.key());
    }
  }

  void take(const Json& record, std::size_t number, bool from_cache) {
    reading(fmt::format("record {}", number), [&] {
      if (!record.is_object()) throw UsageError("it is not an object");
      from_cache ? results_.add_cached(record, names_) : results_.add_result(record);
    });
  }

  std::string section_;
  bool known_format_ = false;
  std::size_t records_ = 0;
  std::vector<std::string> names_;
  /// Records that came before the parameters' names, as they do in a file with sorted keys.
  std::vector<Json> early_;
  RecordedFile file_;
  RecordedResults results_;
};

RecordedFile read_results(const std::filesystem::path& path, const Warn& warnings) {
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
  return reader.finish(
      [&](const std::string& note) { warn(warnings, path.string() + ": " + note); });
}

}  // namespace

RecordedFile read_recorded_file(const std::filesystem::path& path, const Warn& warnings) {
  return reading(path, [&] { return read_results(path, warnings); });
}

Recording read_recording(const std::filesystem::path& path, const Warn& warnings) {
  std::vector<Prior::Result> results;
  std::vector<TrialSeconds> seconds;
  for (RecordedFile::Record& record : read_recorded_file(path, warnings).records) {
    results.push_back({std::move(record.config), record.cost});
    seconds.push_back(record.seconds);
  }
  return reading(path, [&] { return Recording(results, {}, seconds); });
}

}  // namespace hone::detail
