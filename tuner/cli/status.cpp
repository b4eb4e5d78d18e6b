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
      if (config != tuned->config) return "the space has other parameters now";
      const detail::PlanData plan = detail::make_plan(workload, problem, config, target.device);
      if (std::string change = staleness(*item.entry, *tuned, plan, target); !change.empty())
        return change;
    } catch (const Error& error) {
      return error.what();
    }
  }
  return "";
}

void status(const Invocation& call) {
  if (!call.problem.empty())
    throw UsageError("status covers every stored problem, so it takes none");
  const Device device(call.text("device"));
  const detail::Target target{device.info(), device.context().toolchain(), device.context().driver};
  const auto stored = stored_cases(call, target.device, true);

  Json lists{{"stale", Json::array()}, {"missing", Json::array()}};
  Table table{{"state", "workload", "problem", "reason"}};
  const auto add = [&](const char* state, const StoredCase& item, const std::string& reason) {
    lists[state].push_back({{"workload", item.file->workload},
                            {"problem", detail::to_json(item.entry->problem)},
                            {"file", item.file->path},
                            {"reason", reason}});
    table.push_back({state, item.file->workload, to_string(item.entry->problem), reason});
  };
  const auto key = [](const StoredCase& item) {
    return item.file->workload + " " +
           to_string(item.which ? item.which->problem : item.entry->problem);
  };

  std::set<std::string> seen;
  std::size_t current = 0;
  for (const StoredCase& item : stored) {
    if (!detail::same_model(item.file->device, target.device) || !seen.insert(key(item)).second)
      continue;
    const std::string reason = why_stale(item, target);
    reason.empty() ? void(++current) : add("stale", item, reason);
  }
  for (const StoredCase& item : stored) {
    if (item.which && seen.insert(key(item)).second) {
      add("missing", item, "tuned for " + detail::device_slug(item.file->device));
    }
  }

  if (call.flag("json")) {
    return print_json({{"device", target.device.name},
                       {"current", current},
                       {"stale", lists["stale"]},
                       {"missing", lists["missing"]}});
  }
  if (table.size() > 1) print_table(table);
  fmt::print("{} ({}): {} current, {} stale, {} missing\n", target.device.name, device.id(),
             current, lists["stale"].size(), lists["missing"].size());
  if (!lists["stale"].empty())
    fmt::print("`tune --refresh` verifies and times the stale ones again.\n");
  if (!lists["missing"].empty())
    fmt::print("`tune --from-device NAME` tunes another device's problems here.\n");
}

}  // namespace

Command status_command() {
  return {"status",
          "List the tuned configs that are stale or missing for a device",
          Command::Subject::optional_workload,
          {},
          status};
}

}  // namespace hone::cli
