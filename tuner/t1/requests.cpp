#include "tuner/t1/requests.hpp"

#include <fmt/format.h>

#include "support/text.hpp"
#include "tuner/search/search.hpp"
#include "tuner/t1/objective.hpp"

namespace hone::t1 {
namespace {

/// Of two limits, the first to be reached ends the search.
void tighten(T1File& file, const std::string& option, const Section& limit) {
  const double value = option == "budget" ? double(limit.count()) : limit.number();
  if (!(value > 0) || value > 1e15) limit.fail("it must be above 0, and at most 10^15");
  const auto old = file.options.find(option);
  if (old == file.options.end() ||
      value < std::get<double>(parse_setting(option, old->second, 0.0))) {
    file.options[option] = option == "budget" ? std::to_string(limit.count())
                                              : fmt::format("{:.6f}", std::max(value, 1e-6));
  }
}

void read_budget(const Section& budget, T1File& file) {
  const Section value = budget.at("BudgetValue");
  const std::size_t type =
      budget.at("Type").one_of({"ConfigurationCount", "TuningDuration", "ConfigurationFraction"});
  if (type < 2) return tighten(file, type == 0 ? "budget" : "time", value);
  if (!(value.number() > 0 && value.number() <= 1))
    value.fail("a fraction must be above 0, and at most 1");
  file.fraction = std::min(file.fraction.value_or(1), value.number());
}

std::string strategy_for(const Section& name) {
  // KTT's and Kernel Tuner's names for what hone has too.
  static const std::map<std::string, std::string> same{{"deterministic", "exhaustive"},
                                                       {"brute_force", "exhaustive"},
                                                       {"random_sample", "random"},
                                                       {"genetic_algorithm", "genetic"},
                                                       {"simulated_annealing", "annealing"},
                                                       {"greedy_ils", "ils"},
                                                       {"bayes_opt", "model"}};
  const auto found = same.find(detail::lower(name.text()));
  try {
    return detail::find_strategy(found != same.end() ? found->second : name.text(), {}).name;
  } catch (const UsageError&) {
    name.note(
        fmt::format("hone has no strategy '{}', and searches with its own default", name.text()));
    return "auto";
  }
}

void read_search(const Section& search, T1File& file) {
  file.options["strategy"] = strategy_for(search.at("Name"));
  for (const Section& attribute : search.items("Attributes")) {
    const std::string name = detail::lower(attribute.at("Name").text());
    const Section value = attribute.at("Value");
    if (name == "max_fevals" || name == "time_limit") {
      tighten(file, name == "max_fevals" ? "budget" : "time", value);
    } else if (name == "seed") {
      file.options["seed"] = std::to_string(value.count());
    } else {
      attribute.note(
          fmt::format("hone's strategies have no attribute '{}'", attribute.at("Name").text()));
    }
  }
}

void read_objective(const Section& general, const DynamicSpace& space, T1File& file) {
  general.skip({"FormatVersion", "BenchmarkName"});
  const auto given = general.find("Objective");
  const auto minimize = general.find("Minimize");
  const bool maximize = minimize && minimize->number() == 0;
  const std::string text = given ? given->text() : "time";
  if (detail::lower(text) == "time" && !maximize) return;
  try {
    objective(text, maximize).cost(space.config(space.default_point()), 1);
    file.options["objective"] = text;
    if (maximize) file.options["maximize"] = "true";
  } catch (const UsageError&) {
    given->note(fmt::format(
        "'{}' is no expression of the parameters and the time, so hone minimises the time", text));
  }
}

void read_device(const Section& device, T1File& file) {
  if (const auto name = device.find("Name")) file.device_name = name->text();
  const auto platform = device.find("PlatformId");
  const auto id = device.find("DeviceId");
  if (platform && platform->count() != 0) {
    platform->note("hone numbers devices across platforms; choose one with --device");
  } else if (id) {
    file.options["device"] = fmt::format("{}:{}", to_string(*file.language), id->count());
  }
}

}  // namespace

void read_requests(const Section& root, const DynamicSpace& space, T1File& file) {
  root.skip({"$schema"});
  for (const Section& budget : root.items("Budget")) read_budget(budget, file);
  if (const auto search = root.find("Search")) read_search(*search, file);
  if (const auto general = root.find("General")) read_objective(*general, space, file);
  const Section specification = root.at("KernelSpecification");
  specification.skip({"BenchmarkName"});
  if (const auto device = specification.find("Device")) read_device(*device, file);
  if (const auto profiling = specification.find("Profiling");
      profiling && profiling->number() != 0) {
    profiling->note("hone collects no profiling counters");
  }
}

}  // namespace hone::t1
