#include "tuner/cli/stored.hpp"

#include <fmt/core.h>

#include <set>

#include "hone/dsl/error.hpp"
#include "runtime/store/catalog.hpp"
#include "runtime/store/problem_file.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"

namespace hone::cli {
namespace {

/// Each problem once. One that the program does not take gives a warning.
template <class Keep>
std::vector<Case> distinct_cases(const std::vector<StoredCase>& stored, const Keep& keep) {
  std::vector<Case> cases;
  std::set<std::string> seen;
  for (const StoredCase& item : stored) {
    if (!keep(item) ||
        !seen.insert(item.file->workload + " " + to_string(item.entry->problem)).second)
      continue;
    if (item.which) {
      cases.push_back(*item.which);
    } else {
      detail::warn(fmt::format("{}: an entry is passed over: {}", item.file->path, item.error));
    }
  }
  return cases;
}

}  // namespace

StoredConfigs stored_configs(const Invocation& call, const std::optional<DeviceInfo>& device) {
  const LaunchOptions options = call.launch_options();
  StoredConfigs stored;
  for (const std::string& name : call.workload_names()) {
    detail::Catalog catalog(*std::ranges::find(call.workloads, name, &Workload::name), options);
    for (const auto& file : catalog.all()) {
      stored.files.push_back(file);
      for (const detail::TunedEntry& entry : file->entries) {
        StoredCase& item = stored.cases.emplace_back(StoredCase{file, &entry, std::nullopt, ""});
        try {
          item.which = call.case_of(name, entry.problem, device.value_or(file->device));
        } catch (const UsageError& error) {
          item.error = error.what();
        }
      }
    }
    stored.unreadable.merge(catalog.unreadable());
  }
  return stored;
}

std::vector<Case> cases_to_refresh(const Invocation& call, const DeviceInfo& device) {
  return distinct_cases(stored_configs(call, device).cases, [&](const StoredCase& item) {
    return detail::same_model(item.file->device, device);
  });
}

std::vector<Case> cases_of_device(const Invocation& call, const DeviceInfo& device,
                                  const std::string& name) {
  const auto stored = stored_configs(call, device).cases;
  const std::string wanted = detail::lower(name);
  std::set<std::string> others, exact, partial, partial_names;
  for (const StoredCase& item : stored) {
    const DeviceInfo& other = item.file->device;
    if (detail::same_model(other, device)) continue;
    const std::string slug = detail::device_slug(other);
    const std::string title = detail::lower(other.name);
    others.insert(fmt::format("{} ({})", slug, other.name));
    if (wanted == slug || wanted == slug + ".json" || wanted == title) exact.insert(slug);
    if (slug.find(wanted) == std::string::npos && title.find(wanted) == std::string::npos) continue;
    partial.insert(slug);
    partial_names.insert(title);
  }
  if (exact.empty() && partial_names.size() != 1) {
    throw UsageError(fmt::format("--from-device {} names {} stored device; valid names: {}", name,
                                 partial.empty() ? "no other" : "more than one",
                                 others.empty() ? "none" : detail::join(others)));
  }
  const auto& chosen = exact.empty() ? partial : exact;
  return distinct_cases(stored, [&](const StoredCase& item) {
    return chosen.contains(detail::device_slug(item.file->device));
  });
}

std::vector<Case> recorded_cases(const Invocation& call, const DeviceInfo& device,
                                 Unknown unknown) {
  const std::string path = call.text("problems");
  const auto known = call.workload_names();
  std::vector<Case> cases;
  for (const detail::RecordedProblem& item : detail::read_problems(path)) {
    if (!call.subject.empty() && item.workload != call.subject) continue;
    if (unknown == Unknown::pass_over && std::ranges::count(known, item.workload) == 0) {
      detail::warn(fmt::format("{}: this program has no workload '{}', so {} is passed over", path,
                               item.workload, to_string(item.problem)));
      continue;
    }
    cases.push_back(
        detail::reading(path, [&] { return call.case_of(item.workload, item.problem, device); }));
  }
  return cases;
}

}  // namespace hone::cli
