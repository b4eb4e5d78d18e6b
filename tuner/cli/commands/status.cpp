// hone status: which stored entries and ranges are stale or withdrawn, and which this device lacks.

#include <fmt/format.h>

#include <set>

#include "dsl/describe/workload.hpp"
#include "runtime/devices/context.hpp"
#include "runtime/launch/placed_range.hpp"
#include "runtime/launch/staleness.hpp"
#include "runtime/store/json.hpp"
#include "support/text.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/stored.hpp"

namespace hone::cli {
namespace {

using detail::Json;

/// An entry, a range or a front.
struct Item {
  const detail::TunedFile* file;
  Settings problem;
  /// Equal for those that hide each other.
  std::string key;
  /// Why the program's workloads do not take it, or "".
  std::string error;
  std::function<std::string(const detail::Target&)> why_stale;
};

/// Why the entry would not give an exact match, or "".
std::string why_stale(const StoredCase& item, const detail::Target& target) {
  const auto& [workload, problem] = *item.which;
  if (problem != item.entry->problem) {
    return fmt::format("its problem is now written {}: tune that, and delete this entry",
                       to_string(problem));
  }
  std::vector<const detail::TunedConfig*> configs{&item.entry->best};
  if (item.entry->general) configs.push_back(&*item.entry->general);
  for (const detail::TunedConfig* tuned : configs) {
    try {
      const DynamicSpace space = workload.space(problem, target.device);
      const Settings config = space.complete(tuned->config);
      if (!space.find(tuned->config)) return "a value is not written as the space has it";
      const detail::PlanData plan = detail::make_plan(workload, problem, config, target.device);
      plan.check_limits(target.device);
      if (std::string change = staleness(workload, *item.entry, *tuned, plan, target);
          !change.empty())
        return change;
    } catch (const Error& error) {
      return error.what();
    }
  }
  return "";
}

std::vector<Item> items_of(const StoredConfigs& stored) {
  std::vector<Item> items;
  items.reserve(stored.ranges.size() + stored.cases.size());
  for (const StoredRangeCase& own : stored.ranges) {
    items.push_back({own.file.get(), detail::as_settings(own.tuned->range),
                     detail::key_of(own.tuned->range), own.error,
                     [&](const detail::Target& target) {
                       return staleness(*own.workload, *own.tuned, target);
                     }});
  }
  for (const StoredCase& own : stored.cases) {
    items.push_back({own.file.get(), own.entry->problem, detail::key_of(own.entry->problem),
                     own.error,
                     [&](const detail::Target& target) { return why_stale(own, target); }});
  }
  return items;
}

Item item_of(const StoredFrontCase& own) {
  return {own.file.get(), own.front->problem, detail::key_of(*own.front), own.error,
          [&](const detail::Target& target) -> std::string {
            for (const detail::TunedFront::Point& point : own.front->points) {
              const detail::TunedEntry entry = own.front->entry_of(point);
              const std::string reason = why_stale({own.file, &entry, own.which, ""}, target);
              if (!reason.empty())
                return fmt::format("{}; its refresh needs {}, and any --metric that this names",
                                   reason, options_for(*own.front));
            }
            return "";
          }};
}

class Report {
 public:
  explicit Report(const std::map<std::string, std::string>& unreadable) {
    for (const auto& [path, reason] : unreadable) {
      lists_["unreadable"].push_back({{"file", path}, {"reason", reason}});
      table_.push_back({"unreadable", "", "", reason});
    }
  }

  /// Only while the problem has no new entry there.
  void note_withdrawn(const detail::TunedFile& file) {
    for (const detail::WithdrawnEntry& record : file.withdrawn) {
      if (file.find(record.entry.problem) != nullptr) continue;
      withdrawn_.insert(place_of(file.workload, file.device) +
                        detail::key_of(record.entry.problem));
      add("withdrawn", file, record.entry.problem, record.reason);
    }
  }

  /// Each problem of a device counts once: a later file's entry is hidden by an earlier one's.
  void check(const Item& item, const detail::Target& target) {
    const bool is_named = detail::Catalog::has_its_name(*item.file);
    if (is_named && !seen_.insert(place_of(item.file->workload, target.device) + item.key).second)
      return;
    const std::string reason = !item.error.empty() ? item.error
                               : is_named          ? item.why_stale(target)
                                                   : fmt::format("its file must be named {}.json",
                                                                 detail::device_slug(item.file->device));
    reason.empty() ? void(++current_) : add("stale", *item.file, item.problem, reason);
  }

  void note_if_missing(const Item& item, const DeviceInfo& device) {
    const std::string key = place_of(item.file->workload, device) + item.key;
    if (!item.error.empty() || withdrawn_.contains(key) || !seen_.insert(key).second) return;
    add("missing", *item.file, item.problem, "tuned for " + detail::device_slug(item.file->device));
  }

  /// Throws Reported if a file could not be read.
  void print(const std::string& device, bool as_json) const {
    Json object{{"device", device}, {"current", current_}};
    object.update(lists_);
    as_json ? print_json(object) : print_text(device);
    if (const std::size_t count = lists_["unreadable"].size(); count > 0)
      throw Reported(detail::counted(count, "file") + " of tuned configs could not be read", 2);
  }

 private:
  static std::string place_of(const std::string& workload, const DeviceInfo& device) {
    return detail::device_slug(device) + " " + workload + " ";
  }

  void add(const char* state, const detail::TunedFile& file, const Settings& problem,
           const std::string& reason) {
    lists_[state].push_back({{"workload", file.workload},
                             {"problem", detail::to_json(problem)},
                             {"file", file.path},
                             {"reason", reason}});
    table_.push_back({state, file.workload, to_string(problem), reason});
  }

  void print_text(const std::string& device) const {
    const Json &stale = lists_["stale"], &missing = lists_["missing"];
    if (table_.size() > 1) print_table(table_);
    fmt::print("{}: {} current, {} stale, {} missing", device, current_, stale.size(),
               missing.size());
    for (const char* state : {"withdrawn", "unreadable"}) {
      if (!lists_[state].empty()) fmt::print(", {} {}", lists_[state].size(), state);
    }
    fmt::print("\n");
    if (!stale.empty()) fmt::print("`tune --refresh` verifies and times the stale ones again.\n");
    if (!missing.empty()) fmt::print("`tune --from-device NAME` tunes the missing ones here.\n");
    if (!withdrawn_.empty()) fmt::print("The withdrawn ones were found wrong: tune them again.\n");
  }

  std::set<std::string> seen_, withdrawn_;
  std::size_t current_ = 0;
  Json lists_{{"stale", Json::array()},
              {"missing", Json::array()},
              {"withdrawn", Json::array()},
              {"unreadable", Json::array()}};
  Table table_{{"state", "workload", "problem", "reason"}};
};

void status(const Invocation& call) {
  if (call.flag("stored-devices")) {
    const StoredConfigs stored = stored_configs(call, std::nullopt);
    Report report(stored.unreadable);
    for (const auto& file : stored.files) report.note_withdrawn(*file);
    for (const Item& item : items_of(stored)) report.check(item, {item.file->device});
    for (const StoredFrontCase& own : stored.fronts) report.check(item_of(own), {own.file->device});
    return report.print("the stored devices", call.flag("json"));
  }
  const Device device(call.text("device"));
  const detail::Target target = device.context().target();
  const auto is_own = [&](const auto& file) {
    return detail::same_model(file->device, target.device);
  };
  const StoredConfigs stored = stored_configs(call, target.device);
  Report report(stored.unreadable);
  for (const auto& file : stored.files) {
    if (is_own(file)) report.note_withdrawn(*file);
  }
  std::vector<Item> items = items_of(stored);
  for (const Item& item : items) {
    if (is_own(item.file)) report.check(item, target);
  }
  for (const StoredFrontCase& own : stored.fronts) {
    if (is_own(own.file)) report.check(item_of(own), target);
  }
  // Here, another device's problem may be written otherwise.
  for (std::size_t i = 0; i < stored.cases.size(); ++i) {
    if (const auto& which = stored.cases[i].which)
      items[stored.ranges.size() + i].key = detail::key_of(which->problem);
  }
  for (const Item& item : items) {
    if (!is_own(item.file)) report.note_if_missing(item, target.device);
  }
  report.print(target.device.name, call.flag("json"));
}

}  // namespace

Command status_command() {
  return {"status",
          "List the tuned configs that are stale, withdrawn or missing for a device",
          Command::Subject::workload_alone,
          {{"stored-devices", "",
            "check each file's code against its own device's description; it needs no device"}},
          status};
}

}  // namespace hone::cli
