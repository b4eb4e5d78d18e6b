#include "tuner/tuning/result_json.hpp"

#include "tuner/journal/records.hpp"

namespace hone::detail {
namespace {

constexpr std::array<std::pair<const char*, std::int64_t Failures::*>, 5> failure_keys{
    {{"compile", &Failures::compile},
     {"launch", &Failures::launch},
     {"crash", &Failures::crash},
     {"timeout", &Failures::timeout},
     {"wrong", &Failures::wrong}}};

constexpr std::array<std::pair<const char*, double TuneSeconds::*>, 7> seconds_keys{
    {{"setup", &TuneSeconds::setup},
     {"compile", &TuneSeconds::compile},
     {"verify", &TuneSeconds::verify},
     {"measure", &TuneSeconds::measure},
     {"search", &TuneSeconds::search},
     {"idle", &TuneSeconds::idle},
     {"final", &TuneSeconds::final}}};

Json measured_json(const std::optional<Measured>& measured) {
  if (!measured || measured->time_us == 0) return nullptr;
  return {{"config", to_json(measured->config)},
          {"time_us", microseconds(measured->time_us)},
          {"spread_us", microseconds(measured->spread_us)},
          {"metrics", metrics_json(measured->metrics)}};
}

Measured measured_of(const Json& own) {
  return {settings_at(own, "config"), number_at(own, "time_us"), number_at(own, "spread_us"),
          metrics_in(own)};
}

std::optional<Measured> measured_at(const Json& object, const char* key) {
  return has(object, key) ? std::optional(measured_of(member(object, key))) : std::nullopt;
}

}  // namespace

Json to_json(const Failures& failed) {
  Json object;
  for (const auto& [key, field] : failure_keys) object[key] = failed.*field;
  return object;
}

Failures failures_of(const Json& object) {
  Failures failed;
  for (const auto& [key, field] : failure_keys) failed.*field = integer_at(object, key);
  return failed;
}

Json to_json(const TuneResult& result) {
  const auto path = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json seconds;
  for (const auto& [key, field] : seconds_keys) seconds[key] = result.seconds.*field;
  Json front = Json::array();
  for (const Measured& point : result.front) front.push_back(measured_json(point));
  return {
      {"best", measured_json(result.best)},
      {"general", measured_json(result.general)},
      {"default", measured_json(result.default_config)},
      {"front", front},
      {"tie", result.tie},
      {"evaluated", result.evaluated},
      {"reused", result.reused},
      {"failed", to_json(result.failed)},
      {"reference", result.reference},
      {"reference_config", result.reference_config ? to_json(*result.reference_config) : Json()},
      {"compared", result.compared},
      {"verified_on", result.verified_on},
      {"scalars", to_json(result.scalars)},
      {"saved", path(result.saved)},
      {"journal", path(result.journal)},
      {"tuning", path(result.tuning)},
      {"skipped", result.skipped},
      {"stopped", result.stopped},
      {"seconds", seconds}};
}

TuneResult result_of(const Json& object) {
  const auto path = [&](const char* key) { return has(object, key) ? text_at(object, key) : ""; };
  TuneResult result{.best = measured_at(object, "best").value_or(Measured{}),
                    .general = measured_at(object, "general"),
                    .default_config = measured_at(object, "default"),
                    .tie = boolean_at(object, "tie"),
                    .evaluated = integer_at(object, "evaluated"),
                    .reused = integer_at(object, "reused"),
                    .saved = path("saved"),
                    .journal = path("journal"),
                    .skipped = boolean_at(object, "skipped"),
                    .stopped = boolean_at(object, "stopped"),
                    .reference = text_at(object, "reference"),
                    .compared = member(object, "compared"),
                    .verified_on = member(object, "verified_on"),
                    .scalars = settings_at(object, "scalars"),
                    .tuning = path("tuning")};
  if (has(object, "reference_config"))
    result.reference_config = settings_at(object, "reference_config");
  for (const Json& point : array_at(object, "front")) result.front.push_back(measured_of(point));
  result.failed = failures_of(member(object, "failed"));
  for (const auto& [key, field] : seconds_keys)
    result.seconds.*field = number_at(member(object, "seconds"), key);
  return result;
}

}  // namespace hone::detail
