#include "tuner/journal/records.hpp"

#include "runtime/store/tuned_json.hpp"

#include <cmath>

#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t longest_message = 2000;
constexpr std::size_t longest_source = 1 << 20;

double number_or_zero(const Json& object, const char* key) {
  return has(object, key) ? number_at(object, key) : 0;
}

std::optional<std::int64_t> optional_integer(const Json& object, const char* key) {
  return has(object, key) ? std::optional(integer_at(object, key)) : std::nullopt;
}

void add_seconds(Json& record, const char* key, double seconds) {
  if (seconds > 0) record[key] = std::round(seconds * 1e6) / 1e6;
}

}  // namespace

Settings Trial::all_metrics() const {
  if (status != Status::ok) return {};
  Settings all{{"time_us", timing.median_us}};
  for (const auto& [name, value] : metrics) all.set(name, value);
  return all;
}

void FinalRecord::set_kernels(const std::vector<KernelSource>& whole) {
  source = join(whole, [](const KernelSource& own) { return own.text; }, "\n");
  for (const KernelSource& own : whole)
    kernels.push_back(
        {{own.name, "", own.options, own.hand_written, own.include_paths}, std::ssize(own.text)});
}

std::vector<KernelSource> FinalRecord::whole_kernels() const {
  std::vector<KernelSource> whole;
  std::string_view rest = source;
  for (const auto& [kernel, bytes] : kernels) {
    whole.emplace_back(kernel).text = rest.substr(0, bytes);
    rest.remove_prefix(std::min(whole.back().text.size() + 1, rest.size()));
  }
  return whole;
}

Json metrics_json(const Settings& metrics) {
  Json object = Json::object();
  for (const auto& [name, value] : metrics) {
    const double number = std::get<double>(value);
    object[name] = name == "time_us"       ? microseconds(number)
                   : std::isfinite(number) ? Json(number)
                                           : Json();
  }
  return object;
}

Settings metrics_in(const Json& record) {
  Settings metrics;
  if (!has(record, "metrics")) return metrics;
  const Json& object = member(record, "metrics");
  if (!object.is_object()) throw UsageError("'metrics' must be an object");
  for (const auto& [name, value] : object.items())
    metrics.set(name, value.is_null() ? std::nan("") : number_at(object, name.c_str()));
  return metrics;
}

Settings without_time(const Settings& metrics) {
  Settings rest;
  for (const auto& [name, value] : metrics) {
    if (name != "time_us") rest.set(name, value);
  }
  return rest;
}

std::string journal_header() {
  return to_line({{"format", journal_format}, {"version", journal_version}}) + "\n";
}

std::string journal_line(const char* kind, const std::string& id, const Json& fields) {
  Json record{{"kind", kind}, {"tuning", id}};
  record.update(fields);
  return to_line(record) + "\n";
}

Json to_json(const Conditions& conditions) {
  return {{"workload", conditions.workload},      {"problem", to_json(conditions.problem)},
          {"device", to_json(conditions.device)}, {"toolchain", conditions.toolchain},
          {"driver", conditions.driver},          {"cache", conditions.cache},
          {"inputs", conditions.inputs},          {"default", to_json(conditions.default_config)},
          {"bytes", conditions.work.bytes},       {"operations", conditions.work.operations}};
}

Conditions conditions_of(const Json& record) {
  return {text_at(record, "workload"),
          settings_at(record, "problem"),
          device_at(record, "device"),
          text_at(record, "toolchain"),
          text_at(record, "driver"),
          text_at(record, "cache"),
          text_at(record, "inputs"),
          settings_at(record, "default"),
          {number_or_zero(record, "bytes"), number_or_zero(record, "operations")}};
}

Json to_json(const Trial& trial) {
  Json record{{"config", to_json(trial.config)},
              {"fingerprint", trial.fingerprint},
              {"status", to_string(trial.status)}};
  if (trial.status == Status::ok) {
    record["time_us"] = microseconds(trial.timing.median_us);
    record["spread_us"] = microseconds(trial.timing.spread_us);
    record["repeats"] = trial.timing.repeats;
    record["general"] = trial.general;
    record["metrics"] = metrics_json(trial.all_metrics());
    for (const double run : trial.runs_us) record["runs_us"].push_back(microseconds(run));
  } else {
    record["message"] = trial.message.substr(0, longest_message);
    if (trial.status == Status::timeout) record["timeout_s"] = trial.timeout_seconds;
  }
  const Resources& resources = trial.resources;
  if (resources.registers) record["registers"] = *resources.registers;
  if (resources.shared_bytes) record["shared_bytes"] = *resources.shared_bytes;
  if (resources.spill_bytes) record["spill_bytes"] = *resources.spill_bytes;
  if (resources.occupancy) record["occupancy"] = *resources.occupancy;
  add_seconds(record, "compile_s", trial.effort.compile_seconds);
  add_seconds(record, "verify_s", trial.effort.verify_seconds);
  add_seconds(record, "measure_s", trial.effort.measure_seconds);
  add_seconds(record, "started", trial.effort.started);
  add_seconds(record, "ended", trial.effort.ended);
  if (!trial.where.empty()) record["on"] = trial.where;
  return record;
}

Trial trial_of(const Json& record) {
  Trial trial{settings_at(record, "config"), text_at(record, "fingerprint")};
  const auto* const status =
      std::ranges::find(status_names, lower(trim(text_at(record, "status"))));
  if (status == status_names.end())
    throw UsageError("unknown status; valid values: " + join(status_names));
  trial.status = static_cast<Status>(status - status_names.begin());
  trial.resources = {optional_integer(record, "registers"),
                     optional_integer(record, "shared_bytes"),
                     optional_integer(record, "spill_bytes"), std::nullopt};
  if (has(record, "occupancy")) trial.resources.occupancy = number_at(record, "occupancy");
  trial.effort = {number_or_zero(record, "compile_s"), number_or_zero(record, "verify_s"),
                  number_or_zero(record, "measure_s"), number_or_zero(record, "started"),
                  number_or_zero(record, "ended")};
  if (has(record, "on")) trial.where = text_at(record, "on");
  if (trial.status != Status::ok) {
    trial.message = text_at(record, "message");
    if (trial.status == Status::timeout) trial.timeout_seconds = number_at(record, "timeout_s");
    return trial;
  }
  trial.timing.median_us = number_at(record, "time_us");
  trial.timing.spread_us = number_at(record, "spread_us");
  trial.timing.repeats = static_cast<int>(integer_at(record, "repeats"));
  trial.general = boolean_at(record, "general");
  trial.metrics = without_time(metrics_in(record));
  if (has(record, "runs_us")) {
    for (const Json& run : array_at(record, "runs_us")) {
      if (!run.is_number()) throw UsageError("'runs_us' must be a list of numbers");
      trial.runs_us.push_back(run);
    }
  }
  // Times are kept in whole nanoseconds.
  if (trial.timing.median_us < 0.001) throw UsageError("the time is not positive");
  return trial;
}

Json to_json(const Peaks& peaks) {
  Json object{{"bytes_per_s", std::round(peaks.bytes_per_second)},
              {"f32_per_s", std::round(peaks.f32_per_second)},
              {"f64_per_s", std::round(peaks.f64_per_second)}};
  if (peaks.tensor_per_second > 0) object["tensor_per_s"] = std::round(peaks.tensor_per_second);
  return object;
}

Peaks peaks_of(const Json& object) {
  return {number_at(object, "bytes_per_s"), number_at(object, "f32_per_s"),
          number_at(object, "f64_per_s"),
          has(object, "tensor_per_s") ? number_at(object, "tensor_per_s") : 0};
}

Json to_json(const FinalRecord& final) {
  Json record{{"winner", to_json(final.winner)},
              {"results", Json::array()},
              {"peaks", to_json(final.peaks)}};
  for (const Trial& trial : final.results) record["results"].push_back(to_json(trial));
  if (!final.axes.empty()) record["objectives"] = to_json(final.axes);
  for (const Settings& config : final.front) record["front"].push_back(to_json(config));
  if (final.source.empty() || final.source.size() > longest_source) return record;
  record["source"] = final.source;
  for (const auto& [kernel, bytes] : final.kernels) {
    record["kernels"].push_back({{"name", kernel.name},
                                 {"bytes", bytes},
                                 {"options", kernel.options},
                                 {"hand_written", kernel.hand_written},
                                 {"include_paths", kernel.include_paths}});
  }
  return record;
}

FinalRecord final_of(const Json& record) {
  FinalRecord final{settings_at(record, "winner")};
  for (const Json& result : array_at(record, "results")) final.results.push_back(trial_of(result));
  if (has(record, "source")) final.source = text_at(record, "source");
  if (has(record, "peaks")) final.peaks = peaks_of(member(record, "peaks"));
  if (has(record, "objectives")) final.axes = axes_at(record);
  for (const Json& config : has(record, "front") ? array_at(record, "front") : Json::array())
    final.front.push_back(settings_at({{"front", config}}, "front"));
  for (const Json& own : has(record, "kernels") ? array_at(record, "kernels") : Json::array()) {
    final.kernels.push_back({{text_at(own, "name"), "", texts_at(own, "options"),
                              boolean_at(own, "hand_written"), texts_at(own, "include_paths")},
                             integer_at(own, "bytes")});
  }
  return final;
}

Json to_json(const RangeRecord& range) {
  Json problems = Json::array();
  for (const RangeRecord::Problem& own : range.problems) {
    problems.push_back({{"sizes", own.sizes},
                        {"config", own.config},
                        {"time_us", own.time_us ? microseconds(*own.time_us) : Json()},
                        {"best_us", microseconds(own.best_us)},
                        {"held_out", own.held_out}});
  }
  return {{"range", to_json(range.tuned)}, {"problems", problems}};
}

RangeRecord range_record_of(const Json& record) {
  RangeRecord range{range_of(member(record, "range"))};
  for (const Json& own : array_at(record, "problems")) {
    const std::vector<std::int64_t> sizes = integers_of(array_at(own, "sizes"), "size");
    const std::int64_t config = integer_at(own, "config");
    if (sizes.size() != range.tuned.range.sizes.size() || config < 0 ||
        config >= std::ssize(range.tuned.configs))
      throw UsageError("a problem's sizes or config are not those of its range");
    range.problems.push_back(
        {sizes, int(config),
         has(own, "time_us") ? std::optional(number_at(own, "time_us")) : std::nullopt,
         number_at(own, "best_us"), boolean_at(own, "held_out")});
  }
  return range;
}

}  // namespace hone::detail
