// From a workload's name and the words of a problem to workloads and whole problems.

#include <fmt/format.h>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "tuner/cli/command.hpp"

namespace hone::cli {
namespace {

constexpr std::size_t max_cases = 10'000;

std::vector<Workload> named(std::vector<Workload> workloads, const std::string& name) {
  std::erase_if(workloads, [&](const Workload& workload) { return workload.name() != name; });
  return workloads;
}

std::string tag_of(const Workload& workload, const std::string& tag) {
  const Setting* value = workload.model().tags.find(tag);
  return value != nullptr ? to_string(*value) : "";
}

std::vector<std::string> tag_values(const std::vector<Workload>& family, const std::string& tag) {
  std::vector<std::string> values;
  for (const Workload& workload : family) {
    const std::string value = tag_of(workload, tag);
    if (std::ranges::find(values, value) == values.end()) values.push_back(value);
  }
  return values;
}

}  // namespace

std::string option_name(std::string field) {
  std::ranges::replace(field, '_', '-');
  return field;
}

std::vector<Option> problem_options(const std::vector<Workload>& workloads,
                                    const std::string& name) {
  const std::vector<Workload> family = named(workloads, name);
  const detail::WorkloadModel& first = family.front().model();
  std::vector<Option> options;
  for (const auto& [tag, value] : first.tags) {
    // A user's tag takes a value, since commands are written so.
    const bool is_flag = value == Setting(false) && first.origin != detail::Origin::user;
    options.push_back({tag, is_flag ? "" : detail::join(tag_values(family, tag), "|"),
                       "default: " + (tag == first.all_by_default ? "all" : to_string(value))});
  }
  for (const Workload& workload : family) {
    for (const detail::ProblemField& field : workload.model().fields) {
      if (std::ranges::find(options, field.name, &Option::name) != options.end()) continue;
      std::vector<std::string> choices = field.choices;
      std::erase(choices, "");
      static constexpr std::array kinds = {"", "N", "X", "TEXT"};
      options.push_back(
          {field.name, choices.empty() ? kinds.at(field.like.index()) : detail::join(choices, "|"),
           ""});
    }
  }
  options.insert(options.end(), first.options.begin(), first.options.end());
  return options;
}

Workload Invocation::workload_of(const std::string& name, const Settings& given) const {
  std::vector<Workload> family = named(workloads, name);
  if (family.empty()) {
    throw UsageError(fmt::format("unknown workload '{}'; valid workloads: {}", name,
                                 detail::join(Invocation{workloads, strategies}.workload_names())));
  }
  const Settings tags = family.front().model().tags;
  for (const auto& tag : tags) {
    const Setting* chosen = given.find(tag.name);
    if (chosen == nullptr) continue;
    const auto valid = tag_values(family, tag.name);
    std::erase_if(family, [&](const Workload& workload) {
      return detail::lower(tag_of(workload, tag.name)) !=
             detail::lower(detail::trim(to_string(*chosen)));
    });
    if (family.empty()) {
      throw UsageError(fmt::format("{}: {}={} is unknown; valid values: {}", name, tag.name,
                                   to_string(*chosen), detail::join(valid)));
    }
  }
  return family.front();
}

namespace {

Case opened(Workload workload, const Settings& given, const DeviceInfo& device) {
  Settings options, problem;
  for (const auto& [name, value] : given) {
    const bool is_option = std::ranges::count(workload.model().options, name, &Option::name) > 0;
    (is_option ? options : problem).set(name, value);
  }
  if (const auto* model = workload.model().open(options, problem)) workload = Workload(model);
  return {workload, workload.problem(problem, device)};
}

}  // namespace

Case Invocation::case_of(const std::string& name, const Settings& given,
                         const DeviceInfo& device) const {
  const Workload workload = workload_of(name, given);
  return {workload, workload.problem(given, device)};
}

std::vector<Settings> Invocation::combinations() const {
  const std::vector<Workload> family = named(workloads, subject);
  std::vector<Settings> combinations(1);
  for (const Option& option : problem_options(workloads, subject)) {
    const auto given = problem.find(option.name);
    const std::string list = given == problem.end() ? "" : detail::join(given->second, ",");
    const bool wants_all = option.name == family.front().model().all_by_default &&
                           (given == problem.end() || detail::lower(list) == "all");
    if (given == problem.end() && !wants_all) continue;
    // Free text, such as a path, may hold commas of its own.
    const bool is_text =
        option.value == "TEXT" ||
        (option.value != "N" &&
         std::ranges::count(family.front().model().options, option.name, &Option::name) > 0);
    const auto values = wants_all ? tag_values(family, option.name)
                        : is_text ? given->second
                                  : detail::split(list, ',');
    if (combinations.size() * values.size() > max_cases) {
      throw UsageError(fmt::format("the sweep has more than the limit of {} problems", max_cases));
    }
    std::vector<Settings> longer;
    for (const Settings& combination : combinations) {
      for (const std::string& value : values)
        longer.emplace_back(combination).set(option.name, value);
    }
    combinations = std::move(longer);
  }
  return combinations;
}

std::vector<Case> Invocation::cases(const DeviceInfo& device) const {
  if (file_case) return {*file_case};
  std::vector<Case> result;
  for (const Settings& given : combinations())
    result.push_back(opened(workload_of(subject, given), given, device));
  return result;
}

}  // namespace hone::cli
