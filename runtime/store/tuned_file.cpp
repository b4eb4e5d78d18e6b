#include "runtime/store/tuned_file.hpp"

#include <fmt/chrono.h>

#include <cmath>

#include "runtime/store/tuned_document.hpp"
#include "runtime/store/tuned_file_cache.hpp"
#include "runtime/store/tuned_json.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace hone::detail {

bool WithdrawnEntry::covers(const TunedEntry& other) const {
  return other.best.fingerprint == entry.best.fingerprint && other.problem == entry.problem &&
         other.best.config == entry.best.config && other.found.date <= date;
}

bool TunedRange::has_withdrawn(const RangeConfig& config) const {
  return std::ranges::any_of(withdrawn, [&](const WithdrawnConfig& record) {
    return record.config.fingerprint == config.fingerprint && record.config.config == config.config;
  });
}

std::vector<const RangeConfig*> TunedRange::configs_at(std::size_t leaf) const {
  std::vector<const RangeConfig*> usable;
  for (const int position : selector.nodes[leaf].configs) {
    if (!has_withdrawn(configs[position])) usable.push_back(&configs[position]);
  }
  return usable;
}

const TunedEntry* TunedFile::find(const Settings& problem) const {
  const auto found = std::ranges::find(entries, problem, &TunedEntry::problem);
  return found == entries.end() ? nullptr : &*found;
}

const TunedRange* TunedFile::find(const SizeRange& range) const {
  const auto found = std::ranges::find(ranges, key_of(range),
                                       [](const TunedRange& own) { return key_of(own.range); });
  return found == ranges.end() ? nullptr : &*found;
}

const TunedFront* TunedFile::find(const Settings& problem, std::span<const Axis> axes) const {
  const auto found =
      std::ranges::find(fronts, key_of(TunedFront{problem, {axes.begin(), axes.end()}, {}, {}}),
                        [](const TunedFront& own) { return key_of(own); });
  return found == fronts.end() ? nullptr : &*found;
}

const WithdrawnEntry* TunedFile::withdrawal_of(const TunedEntry& entry) const {
  const auto found = std::ranges::find_if(
      withdrawn, [&](const WithdrawnEntry& record) { return record.covers(entry); });
  return found == withdrawn.end() ? nullptr : &*found;
}

std::string key_of(const Settings& settings) {
  std::vector<Settings::Item> items(settings.begin(), settings.end());
  std::ranges::sort(items, {}, &Settings::Item::name);
  std::string key;
  for (auto& [name, value] : items) {
    if (const auto* real = std::get_if<double>(&value);
        real != nullptr && *real == std::floor(*real) && std::abs(*real) < 0x1p63) {
      value = static_cast<std::int64_t>(*real);
    }
    const std::string text = to_string(value);
    key += fmt::format("{}:{}{},{}:{}", name.size(), name, value.index(), text.size(), text);
  }
  return key;
}

std::string key_of(const SizeRange& range) {
  Settings bounds;
  for (const auto& [name, low, high, multiple_of] : range.sizes)
    bounds.set(name, fmt::format("{} {} {}", low, high, multiple_of));
  return fmt::format("{}/{}/{}/{}", key_of(range.problem), key_of(bounds), range.min_bytes,
                     range.max_bytes.value_or(-1));
}

std::string key_of(const TunedFront& front) {
  Settings axes;
  for (const Axis& axis : front.axes) axes.set(axis.metric, true);
  return key_of(front.problem) + "/" + key_of(axes);
}

std::string result_key(const TunedEntry& entry) {
  return key_of(entry.problem) + "/" + key_of(entry.best.config) + "/" + entry.best.fingerprint;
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
  return reading(path, [&] { return tuned_file_of(path, parse_json(text)); });
}

std::optional<TunedFile> read_tuned_file(const std::string& path) {
  const auto text = read_to_update(path, max_json_file_bytes);
  return text ? std::optional(parse_tuned_file(path, *text)) : std::nullopt;
}

void check_can_save(const std::string& path, const std::string& workload, const DeviceInfo& device,
                    TunedFileCache* cache) {
  prepare_folder_of(path);
  TunedFileCache own;
  (cache != nullptr ? *cache : own).read_to_change(path, workload, device);
}

void save_entry(const std::string& path, const std::string& workload, const DeviceInfo& device,
                const TunedEntry& entry, TunedFileCache* cache) {
  TunedFileCache own;
  (cache != nullptr ? *cache : own).change(path, workload, device, [&](const TunedDocument& now) {
    return now.with({.saved = {entry}, .clears_records = true, .devices = {device}});
  });
}

void save_range(const std::string& path, const std::string& workload, const DeviceInfo& device,
                const TunedRange& range, TunedFileCache* cache) {
  TunedFileCache own;
  (cache != nullptr ? *cache : own).change(path, workload, device, [&](const TunedDocument& now) {
    return now.with({.devices = {device}, .ranges = {range}});
  });
}

void save_front(const std::string& path, const std::string& workload, const DeviceInfo& device,
                const TunedFront& front, TunedFileCache* cache) {
  TunedFileCache own;
  (cache != nullptr ? *cache : own).change(path, workload, device, [&](const TunedDocument& now) {
    return now.with({.clears_records = true, .devices = {device}, .fronts = {front}});
  });
}

void withdraw_entry(const std::string& path, const std::string& workload, const DeviceInfo& device,
                    const TunedEntry& entry, const std::string& reason) {
  // The entry may be from a machine whose clock is ahead.
  const std::string date =
      std::max(fmt::format("{:%Y-%m-%d}", fmt::gmtime(std::time(nullptr))), entry.found.date);
  TunedFileCache().change(path, workload, device, [&](const TunedDocument& now) {
    return now.with({.withdrawn = {{entry, reason, date}}});
  });
}

}  // namespace hone::detail
