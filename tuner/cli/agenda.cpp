#include "tuner/cli/agenda.hpp"

#include <fmt/format.h>

#include <climits>
#include <filesystem>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "tuner/ranges/domain.hpp"

namespace hone::cli {
namespace {

using detail::RangeTask;

bool has_problem(const Invocation& call) { return !call.problem.empty() || call.file_case; }

bool is_bounds(const Workload& workload, const Settings::Item& item) {
  const auto& fields = workload.model().fields;
  const auto field = std::ranges::find(fields, item.name, &detail::ProblemField::name);
  return field != fields.end() && std::holds_alternative<std::int64_t>(field->like) &&
         to_string(item.value).find("..") != std::string::npos;
}

/// From "LOW..HIGH" or "LOW..HIGH:STEP".
SizeRange::Bounds bounds_in(const std::string& name, const std::string& text) {
  const auto number = [&](const std::string& part) {
    return std::get<std::int64_t>(parse_setting(name, part, std::int64_t{}));
  };
  const std::size_t dots = text.find(".."), colon = text.find(':', dots);
  return detail::reading("--" + option_name(name) + " takes LOW..HIGH or LOW..HIGH:STEP", [&] {
    return SizeRange::Bounds{name, number(text.substr(0, dots)),
                             number(text.substr(dots + 2, colon - dots - 2)),
                             colon != std::string::npos ? number(text.substr(colon + 1)) : 1};
  });
}

/// None if no size has bounds.
std::vector<RangeTask> given_ranges(const Invocation& call) {
  std::vector<RangeTask> tasks;
  const std::vector<Settings> combinations = call.combinations();
  for (const Settings& given : combinations) {
    RangeTask task{call.workload_of(call.subject, given), {}};
    for (const Settings::Item& item : given) {
      is_bounds(task.workload, item)
          ? task.range.sizes.push_back(bounds_in(item.name, to_string(item.value)))
          : task.range.problem.set(item.name, item.value);
    }
    if (!task.range.sizes.empty()) tasks.push_back(std::move(task));
  }
  if (!tasks.empty() && tasks.size() != combinations.size())
    throw UsageError("give ranges or single problems, and not both in one list");
  return tasks;
}

/// The problem's options pick among them.
std::vector<RangeTask> declared_ranges(const Invocation& call, const DeviceInfo& device) {
  std::vector<RangeTask> tasks;
  for (const Workload& workload : call.workloads) {
    if (!call.subject.empty() && workload.name() != call.subject) continue;
    for (const SizeRange& declared : workload.model().ranges(device)) {
      const SizeRange range = detail::whole_range(workload, declared, device);
      const auto is_picked = [&](const auto& option) {
        const Setting* value = range.problem.find(option.first);
        if (value == nullptr) {
          throw UsageError(
              fmt::format("with --all, the workload gives '{}' its range", option.first));
        }
        const auto is_own = [&](const std::string& text) {
          return std::holds_alternative<std::string>(*value)
                     ? text == "all" || text == detail::lower(to_string(*value))
                     : parse_setting(option.first, text, *value) == *value;
        };
        return std::ranges::any_of(
            detail::split(detail::lower(detail::join(option.second, ",")), ','), is_own);
      };
      if (std::ranges::all_of(call.problem, is_picked)) tasks.push_back({workload, range});
    }
  }
  if (tasks.empty()) {
    throw UsageError(fmt::format("--all finds no range: {} declares {} in a member `ranges`",
                                 call.subject.empty() ? "no workload" : call.subject,
                                 call.subject.empty() ? "any" : "none like that"));
  }
  return tasks;
}

std::vector<RangeTask> recorded_ranges(const Invocation& call, const DeviceInfo& device) {
  std::vector<double> counts;
  const std::vector<Case> cases = recorded_cases(call, device, Unknown::pass_over, &counts);
  std::vector<RangeTask> tasks;
  for (const Workload& workload : call.workloads) {
    std::vector<WeightedProblem> own;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      if (&cases[i].workload.model() == &workload.model())
        own.push_back({cases[i].problem, std::max(counts[i], 1.0)});
    }
    std::ranges::move(detail::tasks_of(workload, own, 1, device), std::back_inserter(tasks));
  }
  return tasks;
}

Agenda unshaped_agenda(const Invocation& call, const DeviceInfo& device) {
  const bool all = call.flag("all");
  if (call.has("capture")) {
    if (all || !call.problem.empty() || call.has("problems") || call.has("from-device"))
      throw UsageError(
          "a capture has its own problem, so give no other, and no --problems, --from-device or "
          "--all");
    return captured(call, device);
  }
  const int sources = int{call.has("problems")} + int{call.has("from-device")} +
                      int{has_problem(call) && !all} + int{all};
  if (sources > 1 || (all && call.file_case))
    throw UsageError("give a problem, --problems, --from-device or --all, and only one of them");
  if (all) return {declared_ranges(call, device)};
  if (call.has("problems") && call.has("kernels")) return {recorded_ranges(call, device)};
  if (call.has("problems")) return {{}, recorded_cases(call, device, Unknown::pass_over)};
  if (call.has("from-device")) return stored_for_other(call, device, call.text("from-device"));
  if (call.flag("refresh") && !has_problem(call)) return stored_for(call, device);
  if (call.subject.empty()) {
    throw UsageError(
        fmt::format("tune needs a workload, --problems, --capture, --from-device, --refresh or "
                    "--all; valid workloads: {}",
                    detail::join(call.workload_names())));
  }
  std::vector<RangeTask> ranges = call.file_case ? std::vector<RangeTask>{} : given_ranges(call);
  return ranges.empty() ? Agenda{{}, call.cases(device)} : Agenda{std::move(ranges)};
}

}  // namespace

Agenda agenda_for(const Invocation& call, const DeviceInfo& device) {
  Agenda agenda = unshaped_agenda(call, device);
  for (const char* option : {"kernels", "min-bytes", "max-bytes"}) {
    if (call.has(option) && agenda.ranges.empty() && !agenda.cases.empty())
      throw UsageError(fmt::format("--{} is for a range: give a size as LOW..HIGH", option));
  }
  for (RangeTask& task : agenda.ranges) {
    SizeRange& range = task.range;
    range.max_configs = int(
        std::min<std::int64_t>(call.integer("kernels", 1).value_or(range.max_configs), INT_MAX));
    range.min_bytes = call.integer("min-bytes", 0).value_or(range.min_bytes);
    if (call.has("max-bytes")) range.max_bytes = call.integer("max-bytes", 1);
  }
  return agenda;
}

bool tunes_a_list(const Invocation& call) {
  if (std::error_code ignored; call.has("capture"))
    return call.all("capture").size() > 1 ||
           std::filesystem::is_directory(call.text("capture"), ignored);
  return call.has("problems") || call.has("from-device") || call.flag("all") ||
         (call.flag("refresh") && !has_problem(call));
}

}  // namespace hone::cli
