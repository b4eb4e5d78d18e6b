// hone status: which stored entries are stale, and which problems this device lacks.

#include <fmt/core.h>

#include <set>

#include "dsl/describe/workload.hpp"
#include "runtime/devices/context.hpp"
#include "runtime/launch/lookup.hpp"
#include "runtime/store/json.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/stored.hpp"

namespace hone::cli {
namespace {

using detail::Json;

/// Why the entry would not give an exact match, or "".
std::string why_stale(const StoredCase& item, const detail::Target& target) {
  if (!item.which) return item.error;
  const auto& [workload, problem] = *item.which;
  std::vector<const detail::TunedConfig*> configs{&item.entry->best};
  if (item.entry->general) configs.push_back(&*item.entry->general);
  for (const detail::TunedConfig* tuned : configs) {
    try {
      const DynamicSpace space = workload.space(problem, target.device);
      const Settings config = space.complete(tuned->config);
      if (!space.find(tuned->config)) return "a value is not written as the space has it";
      const detail::PlanData plan = detail::make_plan(workload, problem, config, target.device);
      if (std::string change = staleness(*item.entry, *tuned, plan, target); !change.empty())
        return change;
    } catch (const Error& error) {
      return error.what();
    }
  }
  return "";
}

class Report {
 public:
  /// Each problem of a device counts once: a later file's entry is hidden by an earlier one's.
  void check(const StoredCase& item, const detail::Target& target) {
    if (!is_new(item, target.device)) return;
    const std::string reason = why_stale(item, target);
    reason.empty() ? void(++current_) : add("stale", item, reason);
  }

  void note_if_missing(const StoredCase& item, const DeviceInfo& device) {
    if (item.which && is_new(item, device))
      add("missing", item, "tuned for " + detail::device_slug(item.file->device));
  }

  void print(const std::string& device, bool as_json) const {
    const Json &stale = lists_["stale"], &missing = lists_["missing"];
    if (as_json)
      return print_json(
          {{"device", device}, {"current", current_}, {"stale", stale}, {"missing", missing}});
    if (table_.size() > 1) print_table(table_);
    fmt::print("{}: {} current, {} stale, {} missing\n", device, current_, stale.size(),
               missing.size());
    if (!stale.empty()) fmt::print("`tune --refresh` verifies and times the stale ones again.\n");
    if (!missing.empty()) fmt::print("`tune --from-device NAME` tunes the missing ones here.\n");
  }

 private:
  bool is_new(const StoredCase& item, const DeviceInfo& device) {
    const Settings& problem = item.which ? item.which->problem : item.entry->problem;
    return seen_
        .insert(detail::device_slug(device) + " " + item.file->workload + " " + to_string(problem))
        .second;
  }

  void add(const char* state, const StoredCase& item, const std::string& reason) {
    lists_[state].push_back({{"workload", item.file->workload},
                             {"problem", detail::to_json(item.entry->problem)},
                             {"file", item.file->path},
                             {"reason", reason}});
    table_.push_back({state, item.file->workload, to_string(item.entry->problem), reason});
  }

  std::set<std::string> seen_;
  std::size_t current_ = 0;
  Json lists_{{"stale", Json::array()}, {"missing", Json::array()}};
  Table table_{{"state", "workload", "problem", "reason"}};
};

void status(const Invocation& call) {
  Report report;
  if (call.flag("stored-devices")) {
    for (const StoredCase& item : stored_cases(call, std::nullopt))
      report.check(item, {item.file->device});
    return report.print("the stored devices", call.flag("json"));
  }
  const Device device(call.text("device"));
  const detail::Target target = device.context().target();
  const auto stored = stored_cases(call, target.device);
  for (const StoredCase& item : stored) {
    if (detail::same_model(item.file->device, target.device)) report.check(item, target);
  }
  for (const StoredCase& item : stored) report.note_if_missing(item, target.device);
  report.print(target.device.name, call.flag("json"));
}

}  // namespace

Command status_command() {
  return {"status",
          "List the tuned configs that are stale or missing for a device",
          Command::Subject::workload_alone,
          {{"stored-devices", "",
            "check each file's code against its own device's description; it needs no device"}},
          status};
}

}  // namespace hone::cli
