#include "tuner/cli/stored.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "hone/dsl/error.hpp"
#include "runtime/launch/placed_range.hpp"
#include "runtime/store/problem_file.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/cli/tune_options.hpp"
#include "tuner/tuning/entry.hpp"

namespace hone::cli {
namespace {

/// Each problem and range of those files once. One that the program does not take gives a warning.
template <class Keep>
Agenda agenda_of(const StoredConfigs& stored, const Keep& keep) {
  Agenda agenda;
  std::set<std::string> seen;
  const auto is_due = [&](const auto& item, const std::string& key, const char* noun) {
    if (!keep(item.file->device) || !seen.insert(item.file->workload + " " + key).second)
      return false;
    if (!item.error.empty())
      detail::warn(fmt::format("{}: {} is passed over: {}", item.file->path, noun, item.error));
    return item.error.empty();
  };
  for (const StoredRangeCase& item : stored.ranges) {
    if (is_due(item, detail::key_of(item.tuned->range), "a range"))
      agenda.ranges.push_back({*item.workload, item.tuned->range});
  }
  for (const StoredCase& item : stored.cases) {
    if (is_due(item, to_string(item.entry->problem), "an entry"))
      agenda.cases.push_back(*item.which);
  }
  return agenda;
}

StoredRangeCase range_case(const Invocation& call,
                           const std::shared_ptr<const detail::TunedFile>& file,
                           const detail::TunedRange& tuned) {
  try {
    const Workload workload = call.workload_of(file->workload, tuned.range.problem);
    if (detail::PlacedRange::of(workload.model(), tuned.range)) return {file, &tuned, workload, ""};
    throw UsageError("the workload's problem now has other fields or values");
  } catch (const UsageError& error) {
    return {file, &tuned, std::nullopt, error.what()};
  }
}

}  // namespace

StoredConfigs stored_configs(const Invocation& call, const std::optional<DeviceInfo>& device) {
  const LaunchOptions options = call.launch_options();
  StoredConfigs stored;
  for (const std::string& name : call.workload_names()) {
    detail::Catalog catalog(*std::ranges::find(call.workloads, name, &Workload::name), options);
    for (const auto& file : catalog.all()) {
      stored.files.push_back(file);
      for (const detail::TunedRange& tuned : file->ranges)
        stored.ranges.push_back(range_case(call, file, tuned));
      const auto open = [&](auto& item, const Settings& problem) {
        try {
          item.which = call.case_of(name, problem, device.value_or(file->device));
        } catch (const UsageError& error) {
          item.error = error.what();
        }
      };
      for (const detail::TunedEntry& entry : file->entries)
        open(stored.cases.emplace_back(StoredCase{file, &entry, std::nullopt, ""}), entry.problem);
      for (const detail::TunedFront& front : file->fronts)
        open(stored.fronts.emplace_back(StoredFrontCase{file, &front, std::nullopt, ""}),
             front.problem);
    }
    stored.unreadable.merge(catalog.unreadable());
  }
  return stored;
}

std::string options_for(const detail::TunedFront& front) {
  const detail::Axis& first = front.axes.front();
  if (front.axes.size() == 1)
    return fmt::format("--objective '{}'{}", first.metric, first.maximize ? " --maximize" : "");
  return "--pareto " +
         detail::join(
             front.axes,
             [](const detail::Axis& axis) { return (axis.maximize ? "max:" : "") + axis.metric; },
             ",");
}

Agenda stored_for(const Invocation& call, const DeviceInfo& device) {
  const StoredConfigs stored = stored_configs(call, device);
  const auto is_own = [&](const DeviceInfo& own) { return detail::same_model(own, device); };
  const std::vector<detail::Axis> axes = detail::axes_of(tune_options(call));
  Agenda fronts;
  for (const auto& [file, front, which, error] : stored.fronts) {
    if (which && is_own(file->device) && file->find(front->problem, axes) == front)
      fronts.cases.push_back(*which);
  }
  return !fronts.cases.empty() || call.has("pareto") ? fronts : agenda_of(stored, is_own);
}

Agenda captured(const Invocation& call, const DeviceInfo& device) {
  namespace fs = std::filesystem;
  std::set<std::string> paths;
  for (const std::string& path : call.all("capture")) {
    std::error_code error;
    const std::size_t before = paths.size();
    for (const auto& entry : fs::directory_iterator(path, error)) {
      if (entry.path().extension() == detail::capture_extension) paths.insert(entry.path());
    }
    if (error) paths.insert(path);
    if (!error && paths.size() == before)
      throw UsageError(fmt::format("{}: it holds no capture", path));
  }
  const std::string subject = call.file_case ? call.file_case->workload.name() : call.subject;
  Agenda agenda;
  std::set<std::string> others;
  for (const std::string& path : paths) {
    detail::CaptureFile file(path);
    if (!subject.empty() && file.workload != subject) {
      others.insert(file.workload);
      continue;
    }
    agenda.cases.push_back(call.file_case ? *call.file_case : detail::reading(path, [&] {
      return call.case_of(file.workload, file.problem, device);
    }));
    agenda.captures.push_back(std::move(file));
  }
  if (!agenda.cases.empty()) return agenda;
  throw UsageError(
      fmt::format("--capture: none is of {}; they are of {}", subject, detail::join(others)));
}

Agenda stored_for_other(const Invocation& call, const DeviceInfo& device, const std::string& name) {
  const StoredConfigs stored = stored_configs(call, device);
  const std::string wanted = detail::lower(name);
  std::set<std::string> others, exact, partial, partial_names;
  for (const auto& file : stored.files) {
    const DeviceInfo& other = file->device;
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
  return agenda_of(
      stored, [&](const DeviceInfo& own) { return chosen.contains(detail::device_slug(own)); });
}

std::vector<Case> recorded_cases(const Invocation& call, const DeviceInfo& device, Unknown unknown,
                                 std::vector<double>* counts) {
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
    if (counts != nullptr) counts->push_back(double(item.count));
  }
  return cases;
}

}  // namespace hone::cli
