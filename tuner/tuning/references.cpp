#include "tuner/tuning/references.hpp"

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "runtime/verify/guarded_data.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"
#include "tuner/search/nearest.hpp"
#include "tuner/tuning/probing.hpp"
#include "tuner/tuning/slice.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t most_candidates = 36;
constexpr std::size_t most_references = 1024;

std::vector<std::size_t> positions_of(const DynamicSpace& space,
                                      const std::vector<std::string>& names) {
  std::vector<std::size_t> positions;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(space.parameters, name, &Parameter::name);
    if (found == space.parameters.end()) {
      throw UsageError(fmt::format(
          "there is no parameter '{}' to have a reference per value of; valid parameters: {}", name,
          join_names(space.parameters)));
    }
    positions.push_back(found - space.parameters.begin());
  }
  std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  return positions;
}

/// One for each combination of these parameters' values that the searched space holds. The
/// candidates come from the whole space, so that a slice or a shard has the same references.
std::vector<ReferenceSearch> searches_for(const Job& job, const SearchSpace& searched,
                                          const std::vector<std::size_t>& parameters) {
  const auto& named = job.options.reference_config;
  const auto named_point = [&] { return *job.space.find(job.space.complete(*named)); };
  const Point first =
      named ? reading("the reference config", named_point) : job.space.default_point();
  std::vector<Point> origins{first};
  for (const std::size_t i : parameters) {
    const std::size_t values = job.space.parameters[i].values.size();
    if (origins.size() * values > most_references) {
      throw UsageError(fmt::format(
          "a reference per value makes more than the limit of {} references", most_references));
    }
    for (Point origin : std::exchange(origins, {})) {
      for (origin[i] = 0; origin[i] < values; ++origin[i]) origins.push_back(origin);
    }
  }
  DynamicSpace correct = job.space;
  std::erase_if(correct.constraints,
                [](const Constraint& constraint) { return !constraint.required; });
  std::vector<ReferenceSearch> searches;
  for (const Point& origin : origins) {
    std::vector<Parameter> fixed;
    fixed.reserve(parameters.size());
    for (const std::size_t i : parameters)
      fixed.push_back({job.space.parameters[i].name, {job.space.parameters[i].values[origin[i]]}});
    if (!fixed.empty() && !unless_empty(sliced(searched.description(), fixed))) continue;
    searches.push_back(
        {named && origin == first
             ? std::vector<Point>{first}
             : nearest_points(SearchSpace(sliced(correct, fixed)), origin, most_candidates)});
  }
  return searches;
}

std::string failure_text(const Trial& trial) {
  return fmt::format("{} fails ({}): {}", to_string(trial.config), to_string(trial.status),
                     trial.message);
}

void report(const Job& job, const ReferenceSearch& search) {
  constexpr std::size_t longest_sample = 600;
  const Probe& first = search.probes.at(0);
  const std::string doubt = doubt_about(first.survey);
  if (first.ran() && doubt.empty()) return;
  const std::string flaw =
      first.ran() ? fmt::format("{} fails (wrong): {}", to_string(first.trial.config), doubt)
                  : failure_text(first.trial).substr(0, longest_sample);
  job.warn(
      flaw + "\n" +
      (!search.chosen ? "Nothing near it runs either, so configs with such values are passed over"
       : search.chosen == 0 ? "Nothing near it does better, so it is the reference all the same. "
                              "`--reference-config` names another"
                            : "The reference is the nearest config that runs: " +
                                  to_string(search.probes[*search.chosen].trial.config)));
}

[[noreturn]] void throw_none_runs(const Job& job, const ReferenceSearch& search) {
  const Trial& first = search.probes.at(0).trial;
  const std::string text =
      fmt::format("{}: {}: {}", describe(job.workload, job.problem),
                  job.options.reference_config
                      ? "the reference config does not work"
                      : fmt::format("no config works, of the {} nearest to the default",
                                    search.candidates.size()),
                  failure_text(first));
  if (first.status == Status::compile) throw UsageError(text);
  throw Error(text);
}

bool is_hand_written(const Job& job) {
  const auto plan = job.trace(job.space.default_point()).second;
  return !plan || is_hand_written(*plan);
}

}  // namespace

std::string choose_references(Job& job, const SearchSpace& space, const HostData& data,
                              const std::function<void()>& meanwhile) {
  const WorkloadModel& model = job.workload.model();
  const bool by_configs = job.options.verify && !model.has_reference && !model.has_reference_plan;
  References references{.parameters = positions_of(job.space, job.options.reference_per)};
  if (!by_configs && (!references.parameters.empty() || job.options.reference_config)) {
    throw UsageError(
        fmt::format("{} is for a workload that is verified and has no reference of its own",
                    job.options.reference_config ? "a reference config" : "a reference per value"));
  }

  std::vector<ReferenceSearch> searches;
  if (by_configs || is_hand_written(job)) {
    searches = searches_for(job, space, references.parameters);
    run_probes(job, searches, by_configs ? &data : nullptr, meanwhile);
    if (std::ranges::none_of(
            searches, [](const ReferenceSearch& search) { return search.chosen.has_value(); }))
      throw_none_runs(job, searches.at(0));
  }

  std::string version;
  std::vector<PlanData>& plans = references.plans;
  for (ReferenceSearch& search : searches) {
    if (by_configs) report(job, search);
    if (!search.chosen) continue;
    Probe& chosen = search.probes[*search.chosen];
    references.working.push_back(chosen.point);
    // Times of two versions of a hand-written kernel are then two tunings, which no reader mixes.
    if (!by_configs) version = chosen.trial.fingerprint;
    if (!by_configs) continue;
    references.by_values[references.values_of(chosen.point)] = static_cast<int>(plans.size());
    references.configs.push_back(chosen.trial.config);
    references.nearby.push_back(std::move(search.candidates));
    plans.push_back(std::move(*chosen.plan));
  }
  if (job.options.verify && !model.has_reference && model.has_reference_plan) {
    plans.push_back(make_reference_plan(job.workload, job.problem, job.device));
    plans[0].check_limits(job.device);
  }
  references.common = !plans.empty() ? 0 : job.options.verify ? host_reference : no_reference;
  job.evaluator.set_references(plans);
  version += !plans.empty() ? plans[0].fingerprint() : job.options.verify ? "" : "unverified";
  job.references = std::move(references);
  if (job.references.parameters.empty()) return version;

  // A value that is added to such a parameter brings a reference of its own, and changes no
  // verdict.
  return join(job.references.parameters,
              [&](std::size_t i) { return job.space.parameters[i].name; }) +
         job.trace(job.space.default_point()).first.fingerprint +
         to_string(job.options.reference_config.value_or(Settings{}));
}

}  // namespace hone::detail
