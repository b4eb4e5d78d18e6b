#include "runtime/store/tuned_document.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "runtime/store/tuned_json.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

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

/// An entry or a withdrawn one. An entry has no reason and no date.
struct Element {
  WithdrawnEntry value;
  std::string text;
  std::string problem = key_of(value.entry.problem);
  std::vector<Setting> order = sort_key(value.entry.problem);
};

using Elements = std::vector<std::shared_ptr<const Element>>;

void add_element(Elements& elements, WithdrawnEntry value, std::string text) {
  elements.push_back(std::make_shared<const Element>(Element{std::move(value), std::move(text)}));
}

/// As its text has it: JSON has only null for a number that is not finite.
void blank_non_finite(Json& value) {
  if (value.is_number_float() && !std::isfinite(value.get<double>())) value = nullptr;
  if (!value.is_structured()) return;
  for (Json& inner : value) blank_non_finite(inner);
}

/// By way of the reader, so that it is what a lookup will find, or is refused as it would be there.
void add_new_element(Elements& elements, const std::string& path, const Settings& problem,
                     Json object) {
  blank_non_finite(object);
  try {
    add_element(elements,
                has(object, "reason") ? withdrawn_of(object) : WithdrawnEntry{entry_of(object)},
                to_element(object));
  } catch (const UsageError& error) {
    throw UsageError(
        fmt::format("{}: is left as it is, since the entry of {} could not be read back: {}", path,
                    to_string(problem), error.what()));
  }
}

std::string own_key(const TunedRange& range) { return key_of(range.range); }
std::string own_key(const TunedFront& front) { return key_of(front); }

/// Likewise for a range or a front, whose text goes to the same place. A new one goes there by its
/// key, so that the order of saves does not show.
template <class Item>
void put(const std::string& path, const char* noun, Item (*read)(const Json&), const Item& item,
         std::vector<Item>& items, std::vector<std::string>& texts) {
  std::string text = to_element(to_json(item));
  Item as_read =
      reading(fmt::format("{}: is left as it is, since the {} could not be read back", path, noun),
              [&] { return read(parse_json(text)); });
  const auto key = [](const Item& own) { return own_key(own); };
  if (const auto old = std::ranges::find(items, key(item), key); old != items.end()) {
    texts.erase(texts.begin() + (old - items.begin()));
    items.erase(old);
  }
  const auto place =
      std::ranges::find_if(items, [&](const Item& own) { return key(own) > key(item); });
  texts.insert(texts.begin() + (place - items.begin()), std::move(text));
  items.insert(place, std::move(as_read));
}

std::string list_text(const Elements& elements) {
  return join(
      elements, [](const auto& element) -> const std::string& { return element->text; }, ",");
}

}  // namespace

struct TunedDocument::Parts {
  /// The file's object, with its lists emptied.
  Json head;
  Elements entries, withdrawn;
  /// The text of each of the file's ranges and fronts.
  std::vector<std::string> ranges, fronts;
};

TunedDocument::TunedDocument(const std::string& path, std::string text)
    : text_(std::make_shared<const std::string>(std::move(text))) {
  Parts parts{reading(path, [&] { return parse_json(*text_); })};
  Json& head = parts.head;
  file_ =
      std::make_shared<const TunedFile>(reading(path, [&] { return tuned_file_of(path, head); }));
  for (const TunedEntry& entry : file_->entries)
    add_element(parts.entries, {entry}, to_element(head["entries"][parts.entries.size()]));
  for (const WithdrawnEntry& record : file_->withdrawn)
    add_element(parts.withdrawn, record, to_element(head["withdrawn"][parts.withdrawn.size()]));
  for (std::size_t i = 0; i < file_->ranges.size(); ++i)
    parts.ranges.push_back(to_element(head["ranges"][i]));
  for (std::size_t i = 0; i < file_->fronts.size(); ++i)
    parts.fronts.push_back(to_element(head["fronts"][i]));
  head["entries"].clear();
  head.erase("fronts");
  head.erase("ranges");
  head.erase("withdrawn");
  parts_ = std::make_shared<const Parts>(std::move(parts));
}

TunedDocument::TunedDocument(const std::string& path, const std::string& workload,
                             const DeviceInfo& device)
    : TunedDocument(path, to_document(new_tuned_json(workload, device), "entries")) {}

TunedDocument TunedDocument::with(const TunedChanges& changes) const {
  const std::string& path = file_->path;
  Parts parts{parts_->head};
  DeviceInfo device = file_->device;
  for (const DeviceInfo& own : changes.devices) {
    Json& head = parts.head["device"];
    if (own.fence_language != 0)
      head["fence_language"] = device.fence_language = own.fence_language;
    if (own.subgroup_shuffles.empty()) continue;
    head["subgroup"] = device.subgroup = own.subgroup;
    head["subgroup_shuffles"] = device.subgroup_shuffles = own.subgroup_shuffles;
  }
  std::set<std::string> saved, cleared;
  for (const TunedEntry& entry : changes.saved) {
    add_new_element(parts.entries, path, entry.problem, to_json(entry));
    saved.insert(parts.entries.back()->problem);
    if (changes.clears_records) cleared.insert(result_key(entry));
  }
  for (const TunedFront& front : changes.fronts) {
    for (const TunedFront::Point& point : front.points) {
      if (changes.clears_records) cleared.insert(result_key(front.entry_of(point)));
    }
  }

  std::map<std::string, std::pair<const WithdrawnEntry*, Json>> records;
  for (const WithdrawnEntry& record : changes.withdrawn)
    records.insert_or_assign(result_key(record.entry), std::pair(&record, to_json(record.entry)));
  for (const auto& element : parts_->entries) {
    const auto record =
        records.empty() ? records.end() : records.find(result_key(element->value.entry));
    if (record != records.end() && record->second.first->covers(element->value.entry)) {
      record->second.second = parse_json(element->text);
    } else if (!saved.contains(element->problem)) {
      parts.entries.push_back(element);
    }
  }
  for (auto& [key, held] : records) {
    auto& [record, object] = held;
    object.update({{"reason", record->reason}, {"date", record->date}});
    add_new_element(parts.withdrawn, path, record->entry.problem, std::move(object));
  }
  for (const auto& element : parts_->withdrawn) {
    const std::string key = result_key(element->value.entry);
    if (!cleared.contains(key) && !records.contains(key)) parts.withdrawn.push_back(element);
  }

  for (Elements* elements : {&parts.entries, &parts.withdrawn}) {
    std::ranges::stable_sort(*elements, {}, [](const auto& element) {
      return std::tie(element->order, element->problem);
    });
  }
  TunedFile file{path, file_->workload, device, {}, {}, file_->ranges, file_->fronts};
  parts.ranges = parts_->ranges;
  for (const TunedRange& range : changes.ranges)
    put(path, "range", range_of, range, file.ranges, parts.ranges);
  parts.fronts = parts_->fronts;
  for (const TunedFront& front : changes.fronts)
    put(path, "front", front_of, front, file.fronts, parts.fronts);

  Json object = parts.head;
  if (!parts.ranges.empty()) object["ranges"] = Json::array();
  if (!parts.fronts.empty()) object["fronts"] = Json::array();
  if (!parts.withdrawn.empty()) object["withdrawn"] = Json::array();
  std::string text = to_document(object, ListTexts{{"entries", list_text(parts.entries)},
                                                   {"ranges", join(parts.ranges, ",")},
                                                   {"fronts", join(parts.fronts, ",")},
                                                   {"withdrawn", list_text(parts.withdrawn)}});
  check_size(path, std::ssize(text), max_json_file_bytes);

  file.entries.reserve(parts.entries.size());
  for (const auto& element : parts.entries) file.entries.push_back(element->value.entry);
  for (const auto& element : parts.withdrawn) file.withdrawn.push_back(element->value);
  TunedDocument changed;
  changed.text_ = std::make_shared<const std::string>(std::move(text));
  changed.file_ = std::make_shared<const TunedFile>(std::move(file));
  changed.parts_ = std::make_shared<const Parts>(std::move(parts));
  return changed;
}

}  // namespace hone::detail
