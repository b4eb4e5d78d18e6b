#include "runtime/store/tuned_json.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view tuned_format = "hone-tuned-configs";
constexpr int tuned_version = 1;

std::string text_or_empty(const Json& object, const char* key) {
  return has(object, key) ? text_at(object, key) : "";
}

TunedConfig tuned_config_of(const Json& object) {
  return {settings_at(object, "config"),
          number_at(object, "time_us"),
          number_at(object, "spread_us"),
          text_at(object, "fingerprint"),
          has(object, "reference_config") ? std::optional(settings_at(object, "reference_config"))
                                          : std::nullopt,
          text_or_empty(object, "reference_fingerprint")};
}

TunedConfig config_at(const Json& entry, const char* key) {
  const Json& object = member(entry, key);
  return reading(key, [&] { return tuned_config_of(object); });
}

TunedFront::Point point_of(const Json& object, const std::vector<Axis>& axes) {
  TunedFront::Point point{tuned_config_of(object)};
  const Json& metrics = member(object, "metrics");
  for (const Axis& axis : axes)
    point.metrics.set(axis.metric, number_at(metrics, axis.metric.c_str()));
  for (const auto& [name, value] : metrics.items())
    point.metrics.set(name, number_at(metrics, name.c_str()));
  if (has(object, "launch")) point.launch = to_line(member(object, "launch"));
  return point;
}

std::optional<Tolerance> tolerance_in(const Json& found) {
  if (!has(found, "tolerance")) return std::nullopt;
  const Json& tolerance = member(found, "tolerance");
  return Tolerance{number_at(tolerance, "absolute"), number_at(tolerance, "relative")};
}

Json config_json(const TunedConfig& tuned) {
  Json object{{"config", to_json(tuned.config)},
              {"time_us", microseconds(tuned.time_us)},
              {"spread_us", microseconds(tuned.spread_us)},
              {"fingerprint", tuned.fingerprint}};
  if (tuned.reference_config) object["reference_config"] = to_json(*tuned.reference_config);
  if (!tuned.reference_fingerprint.empty())
    object["reference_fingerprint"] = tuned.reference_fingerprint;
  return object;
}

}  // namespace

Provenance provenance_of(const Json& found) {
  return {
      .toolchain = text_at(found, "toolchain"),
      .driver = text_at(found, "driver"),
      .strategy = text_at(found, "strategy"),
      .cache = text_at(found, "cache"),
      .reference = text_at(found, "reference"),
      .budget = has(found, "budget") ? std::optional(integer_at(found, "budget")) : std::nullopt,
      .trials = integer_at(found, "trials"),
      .seed = integer_at(found, "seed"),
      .date = text_at(found, "date"),
      .final = !has(found, "final") || boolean_at(found, "final"),
      .tolerance = tolerance_in(found),
      .reference_per = has(found, "reference_per") ? split(text_at(found, "reference_per"), ',')
                                                   : std::vector<std::string>{},
      .objective = text_or_empty(found, "objective"),
      .verified_on =
          has(found, "verified_on") ? texts_at(found, "verified_on") : std::vector<std::string>{}};
}

TunedEntry entry_of(const Json& object) {
  TunedEntry entry{.problem = settings_at(object, "problem"),
                   .best = config_at(object, "best"),
                   .found = provenance_of(member(object, "found"))};
  if (has(object, "general")) entry.general = config_at(object, "general");
  if (has(object, "default_time_us")) entry.default_time_us = number_at(object, "default_time_us");
  if (has(object, "launch")) entry.launch = to_line(member(object, "launch"));
  return entry;
}

std::vector<Axis> axes_at(const Json& object) {
  std::vector<Axis> axes;
  for (const Json& axis : array_at(object, "objectives"))
    axes.push_back(
        {text_at(axis, "metric"), has(axis, "maximize") && boolean_at(axis, "maximize")});
  if (axes.empty() || axes.size() > 2)
    throw UsageError("'objectives' must name one or two metrics");
  return axes;
}

TunedFront front_of(const Json& object) {
  TunedFront front{
      settings_at(object, "problem"), axes_at(object), {}, provenance_of(member(object, "found"))};
  for (const Json& point : array_at(object, "points")) {
    front.points.push_back(reading(fmt::format("point {}", front.points.size() + 1),
                                   [&] { return point_of(point, front.axes); }));
  }
  if (front.points.empty()) throw UsageError("'points' is empty");
  return front;
}

WithdrawnEntry withdrawn_of(const Json& object) {
  return {entry_of(object), text_at(object, "reason"), text_at(object, "date")};
}

TunedFile tuned_file_of(const std::string& path, const Json& document) {
  check_format(document, tuned_format, tuned_version);
  TunedFile file{path, text_at(document, "workload"), device_at(document, "device")};
  const auto read_list = [&](const char* key, const char* noun, auto& list, const auto& read) {
    for (const Json& object : array_at(document, key))
      list.push_back(
          reading(fmt::format("{} {}", noun, list.size() + 1), [&] { return read(object); }));
  };
  read_list("entries", "entry", file.entries, entry_of);
  if (has(document, "withdrawn"))
    read_list("withdrawn", "withdrawn entry", file.withdrawn, withdrawn_of);
  if (has(document, "ranges")) read_list("ranges", "range", file.ranges, range_of);
  if (has(document, "fronts")) read_list("fronts", "front", file.fronts, front_of);
  return file;
}

Json to_json(const Provenance& found) {
  Json object{{"toolchain", found.toolchain},
              {"driver", found.driver},
              {"strategy", found.strategy},
              {"budget", found.budget ? Json(*found.budget) : Json()},
              {"trials", found.trials},
              {"seed", found.seed},
              {"cache", found.cache},
              {"reference", found.reference},
              {"date", found.date}};
  if (!found.final) object["final"] = false;
  if (found.tolerance)
    object["tolerance"] = {{"absolute", found.tolerance->absolute},
                           {"relative", found.tolerance->relative}};
  if (!found.reference_per.empty()) object["reference_per"] = join(found.reference_per, ",");
  if (!found.objective.empty()) object["objective"] = found.objective;
  if (!found.verified_on.empty()) object["verified_on"] = found.verified_on;
  return object;
}

Json to_json(const TunedEntry& entry) {
  Json object{
      {"problem", to_json(entry.problem)},
      {"best", config_json(entry.best)},
      {"general", entry.general ? config_json(*entry.general) : Json()},
      {"default_time_us", entry.default_time_us ? microseconds(*entry.default_time_us) : Json()},
      {"found", to_json(entry.found)}};
  if (!entry.launch.empty()) object["launch"] = parse_json(entry.launch);
  return object;
}

Json to_json(const std::vector<Axis>& axes) {
  Json list = Json::array();
  for (const auto& [metric, maximize] : axes)
    list.push_back({{"metric", metric}, {"maximize", maximize}});
  return list;
}

Json to_json(const TunedFront& front) {
  Json points = Json::array();
  for (const auto& [tuned, metrics, launch] : front.points) {
    Json& point = points.emplace_back(config_json(tuned));
    point["metrics"] = to_json(metrics);
    if (!launch.empty()) point["launch"] = parse_json(launch);
  }
  return {{"problem", to_json(front.problem)},
          {"objectives", to_json(front.axes)},
          {"points", points},
          {"found", to_json(front.found)}};
}

Json new_tuned_json(const std::string& workload, const DeviceInfo& device) {
  return {{"format", tuned_format},
          {"version", tuned_version},
          {"workload", workload},
          {"device", to_json(device)},
          {"entries", Json::array()}};
}

}  // namespace hone::detail
