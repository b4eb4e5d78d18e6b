#include "runtime/store/tuned_file.hpp"

#include <fmt/core.h>

#include "runtime/store/json.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view tuned_format = "hone-tuned-configs";
constexpr int tuned_version = 1;

TunedConfig config_at(const Json& entry, const char* key) {
  const Json& object = member(entry, key);
  return reading(key, [&] {
    return TunedConfig{settings_at(object, "config"), number_at(object, "time_us"),
                       number_at(object, "spread_us"), text_at(object, "fingerprint"),
                       has(object, "reference_config")
                           ? std::optional(settings_at(object, "reference_config"))
                           : std::nullopt};
  });
}

std::optional<Tolerance> tolerance_in(const Json& found) {
  if (!has(found, "tolerance")) return std::nullopt;
  const Json& tolerance = member(found, "tolerance");
  return Tolerance{number_at(tolerance, "absolute"), number_at(tolerance, "relative")};
}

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
      .objective = has(found, "objective") ? text_at(found, "objective") : ""};
}

TunedEntry entry_of(const Json& object) {
  TunedEntry entry{.problem = settings_at(object, "problem"),
                   .best = config_at(object, "best"),
                   .found = provenance_of(member(object, "found"))};
  if (has(object, "general")) entry.general = config_at(object, "general");
  if (has(object, "default_time_us")) entry.default_time_us = number_at(object, "default_time_us");
  return entry;
}

TunedFile file_of(const std::string& path, const Json& document) {
  check_format(document, tuned_format, tuned_version);
  TunedFile file{path, text_at(document, "workload"), device_at(document, "device"), {}};
  for (const Json& entry : array_at(document, "entries")) {
    file.entries.push_back(
        reading(fmt::format("entry {}", file.entries.size() + 1), [&] { return entry_of(entry); }));
  }
  return file;
}

Json config_json(const TunedConfig& tuned) {
  Json object{{"config", to_json(tuned.config)},
              {"time_us", microseconds(tuned.time_us)},
              {"spread_us", microseconds(tuned.spread_us)},
              {"fingerprint", tuned.fingerprint}};
  if (tuned.reference_config) object["reference_config"] = to_json(*tuned.reference_config);
  return object;
}

Json entry_json(const TunedEntry& entry) {
  const Provenance& found = entry.found;
  Json object{
      {"problem", to_json(entry.problem)},
      {"best", config_json(entry.best)},
      {"general", entry.general ? config_json(*entry.general) : Json()},
      {"default_time_us", entry.default_time_us ? microseconds(*entry.default_time_us) : Json()},
      {"found",
       {{"toolchain", found.toolchain},
        {"driver", found.driver},
        {"strategy", found.strategy},
        {"budget", found.budget ? Json(*found.budget) : Json()},
        {"trials", found.trials},
        {"seed", found.seed},
        {"cache", found.cache},
        {"reference", found.reference},
        {"date", found.date}}}};
  if (!found.final) object["found"]["final"] = false;
  if (found.tolerance)
    object["found"]["tolerance"] = {{"absolute", found.tolerance->absolute},
                                    {"relative", found.tolerance->relative}};
  if (!found.reference_per.empty())
    object["found"]["reference_per"] = join(found.reference_per, ",");
  if (!found.objective.empty()) object["found"]["objective"] = found.objective;
  return object;
}

/// The file as it is, with any keys that this version does not know, or a new one.
Json document_to_update(const std::string& path, const std::string& workload,
                        const DeviceInfo& device) {
  const auto text = read_file(path, max_json_file_bytes);
  if (!text) {
    return {{"format", tuned_format},
            {"version", tuned_version},
            {"workload", workload},
            {"device", to_json(device)},
            {"entries", Json::array()}};
  }
  try {
    Json document = parse_json(*text);
    const TunedFile file = file_of(path, document);
    if (file.workload != workload || !same_model(file.device, device)) {
      throw UsageError(fmt::format("holds {} on {}", file.workload, file.device.name));
    }
    return document;
  } catch (const UsageError& error) {
    throw UsageError(
        fmt::format("{}: {}. It is left as it is: mend it, move it, or save to another folder",
                    path, error.what()));
  }
}

/// Kinds of problem first, then sizes, whatever the order of the keys.
std::vector<Setting> sort_key(const Settings& problem) {
  std::vector<Settings::Item> items(problem.begin(), problem.end());
  std::ranges::sort(items, {}, [](const Settings::Item& item) {
    const bool is_size = item.value.index() == 1 || item.value.index() == 2;
    return std::pair(is_size, item.name);
  });
  std::vector<Setting> key;
  key.reserve(items.size());
  for (Settings::Item& item : items) key.push_back(std::move(item.value));
  return key;
}

}  // namespace

const TunedEntry* TunedFile::find(const Settings& problem) const {
  const auto found = std::ranges::find(entries, problem, &TunedEntry::problem);
  return found == entries.end() ? nullptr : &*found;
}

bool same_model(const DeviceInfo& a, const DeviceInfo& b) {
  return a.backend == b.backend && a.name == b.name && a.architecture == b.architecture &&
         a.compute_units == b.compute_units;
}

std::string path_component(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string name(text.substr(0, longest));
  std::ranges::replace_if(name, [](char c) { return !is_word_character(c) && c != '-'; }, '_');
  // Two names that differ only in what was replaced must not share a folder.
  return name == text && !name.empty() ? name
                                       : name + "-" + (Hasher() << text).digest().substr(0, 8);
}

std::string device_slug(const DeviceInfo& device) {
  std::string slug = fmt::format("{}-", to_string(device.backend));
  for (const char c : lower(device.name.substr(0, 80)) + " ") {
    if (is_letter(c) || is_digit(c)) {
      slug += c;
    } else if (!slug.ends_with('-')) {
      slug += '-';
    }
  }
  if (device.architecture > 0) slug += fmt::format("sm{}-", device.architecture);
  return slug + fmt::format("{}cu", device.compute_units);
}

std::string tuned_file_path(const std::string& folder, const std::string& workload,
                            const DeviceInfo& device) {
  return fmt::format("{}{}{}/{}.json", folder, folder.ends_with('/') ? "" : "/",
                     path_component(workload), device_slug(device));
}

TunedFile parse_tuned_file(const std::string& path, std::string_view text) {
  return reading(path, [&] { return file_of(path, parse_json(text)); });
}

std::optional<TunedFile> read_tuned_file(const std::string& path) {
  const auto text = read_file(path, max_json_file_bytes);
  return text ? std::optional(parse_tuned_file(path, *text)) : std::nullopt;
}

void check_can_save(const std::string& path, const std::string& workload,
                    const DeviceInfo& device) {
  prepare_folder_of(path);
  document_to_update(path, workload, device);
}

void save_entry(const std::string& path, const std::string& workload, const DeviceInfo& device,
                const TunedEntry& entry) {
  save_entries(path, workload, device, {entry});
}

void save_entries(const std::string& path, const std::string& workload, const DeviceInfo& device,
                  const std::vector<TunedEntry>& entries) {
  const Descriptor lock = lock_folder_of(path);
  Json document = document_to_update(path, workload, device);
  std::multimap<std::vector<Setting>, Json> sorted;
  for (const TunedEntry& entry : entries)
    sorted.emplace(sort_key(entry.problem), entry_json(entry));
  for (Json& other : document["entries"]) {
    const Settings problem = settings_at(other, "problem");
    if (std::ranges::count(entries, problem, &TunedEntry::problem) == 0)
      sorted.emplace(sort_key(problem), std::move(other));
  }
  document["entries"] = Json::array();
  for (auto& [key, kept] : sorted) document["entries"].push_back(std::move(kept));
  replace_file(path, to_document(document, "entries"));
}

}  // namespace hone::detail
