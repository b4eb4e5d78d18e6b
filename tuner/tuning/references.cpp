#include "tuner/tuning/references.hpp"

#include <fmt/core.h>

#include "dsl/describe/workload.hpp"
#include "runtime/compile/misuse.hpp"
#include "support/text.hpp"
#include "tuner/search/nearest.hpp"
#include "tuner/tuning/slice.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t most_candidates = 36;
constexpr std::size_t most_references = 1024;
constexpr std::size_t probes_at_once = 4;

/// The search for one reference.
struct ReferenceSearch {
  std::vector<Point> candidates;
  std::size_t next = 0;
  std::optional<std::pair<Point, PlanData>> chosen;
  /// The first that ran, with outputs that look amiss.
  std::optional<std::pair<Point, PlanData>> doubtful;
  /// The first candidate that would not do.
  std::optional<Trial> refused;
};

class Prober {
 public:
  Prober(Job& job, bool outputs_matter, std::function<void()> meanwhile)
      : job_(job), outputs_matter_(outputs_matter), meanwhile_(std::move(meanwhile)) {}

  void run(std::vector<ReferenceSearch>& searches) {
    for (std::size_t each = 1; round(searches, each);)
      each = std::max<std::size_t>(probes_at_once, 2 * each);
    for (ReferenceSearch& search : searches) {
      if (!search.chosen) search.chosen = std::move(search.doubtful);
    }
  }

 private:
  struct Probe {
    ReferenceSearch* search;
    Point point;
    Trial trial;
    std::optional<PlanData> plan;
  };

  /// False if there was nothing left to try.
  bool round(std::vector<ReferenceSearch>& searches, std::size_t each) {
    std::vector<Probe> probes;
    std::vector<Order> orders;
    for (ReferenceSearch& search : searches) {
      for (std::size_t i = 0; i < each && !search.chosen && search.next < search.candidates.size();
           ++i) {
        const Point& point = search.candidates[search.next++];
        auto [trial, plan] = job_.trace(point);
        if (plan) orders.push_back(job_.order(Task::probe, point, *plan, true));
        probes.push_back({&search, point, std::move(trial), std::move(plan)});
      }
    }
    if (meanwhile_ && !orders.empty()) {
      job_.evaluator.submit({0, Task::compile, orders[0].plans, {}, true, 0});
      std::exchange(meanwhile_, nullptr)();
    }
    const std::vector<Evaluation> evaluations = job_.evaluate(std::move(orders));
    auto evaluation = evaluations.begin();
    for (Probe& probe : probes) {
      if (probe.plan) job_.record(probe.trial, *evaluation++);
      judge(probe);
    }
    return !probes.empty();
  }

  void judge(Probe& probe) const {
    ReferenceSearch& search = *probe.search;
    if (search.chosen) return;
    const std::string mismatch = marked_text(probe.trial.message, mismatch_mark);
    if (!mismatch.empty() && !search.refused) {
      throw UsageError(
          fmt::format("{}: {}{}", describe(job_.workload, job_.problem), mismatch_mark, mismatch));
    }
    if (probe.trial.status == Status::ok) {
      const bool looks_right = probe.trial.message.empty() || !outputs_matter_;
      auto& place = looks_right ? search.chosen : search.doubtful;
      if (!place) place.emplace(probe.point, std::move(*probe.plan));
      if (looks_right) return;
      probe.trial.status = Status::wrong;
    }
    if (!search.refused) search.refused = std::move(probe.trial);
  }

  Job& job_;
  bool outputs_matter_;
  std::function<void()> meanwhile_;
};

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
  std::vector<Point> origins{job.space.default_point()};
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
        {nearest_points(SearchSpace(sliced(correct, fixed)), origin, most_candidates)});
  }
  return searches;
}

std::string failure_text(const Trial& trial) {
  return fmt::format("{} fails ({}): {}", to_string(trial.config), to_string(trial.status),
                     trial.message);
}

void report(const Job& job, const ReferenceSearch& search, bool is_reference) {
  constexpr std::size_t longest_sample = 600;
  if (!search.refused || !is_reference) return;
  const std::string failure = failure_text(*search.refused).substr(0, longest_sample);
  const Settings chosen = search.chosen ? job.space.config(search.chosen->first) : Settings{};
  job.warn(!search.chosen
               ? fmt::format(
                     "{}\nNothing near it runs either, so configs with such values are passed over",
                     failure)
           : chosen == search.refused->config
               ? fmt::format("{}\nNothing near it does better, so it is the reference all the same",
                             failure)
               : fmt::format("{}\nThe reference is the nearest config that runs: {}", failure,
                             to_string(chosen)));
}

bool is_hand_written(const Job& job) {
  const auto plan = job.trace(job.space.default_point()).second;
  return !plan || std::ranges::any_of(plan->kernels, [](const Kernel& kernel) {
    return kernel.source.hand_written;
  });
}

}  // namespace

std::string choose_references(Job& job, const SearchSpace& space,
                              const std::function<void()>& meanwhile) {
  const WorkloadModel& model = job.workload.model();
  const bool by_configs = job.options.verify && !model.has_reference && !model.has_reference_plan;
  References references{.parameters = positions_of(job.space, job.options.reference_per)};
  if (!by_configs && !references.parameters.empty()) {
    throw UsageError(
        "a reference per value is for a workload that is verified and has no reference of its own");
  }

  std::vector<ReferenceSearch> searches;
  if (by_configs || is_hand_written(job)) {
    searches = searches_for(job, space, references.parameters);
    Prober(job, by_configs, meanwhile).run(searches);
    if (std::ranges::none_of(
            searches, [](const ReferenceSearch& search) { return search.chosen.has_value(); })) {
      const Trial& first = *searches[0].refused;
      const std::string text = fmt::format(
          "{}: no config works, of the {} nearest to the default: {}",
          describe(job.workload, job.problem), searches[0].candidates.size(), failure_text(first));
      if (first.status == Status::compile) throw UsageError(text);
      throw Error(text);
    }
  }

  // Times of two versions of a hand-written kernel are then two tunings, which no reader mixes.
  const std::string version =
      !by_configs && !searches.empty() ? searches[0].chosen->second.fingerprint() : "";
  std::vector<PlanData> plans;
  for (ReferenceSearch& search : searches) {
    report(job, search, by_configs);
    if (!by_configs || !search.chosen) continue;
    references.by_values[references.values_of(search.chosen->first)] =
        static_cast<int>(plans.size());
    references.configs.push_back(job.space.config(search.chosen->first));
    plans.push_back(std::move(search.chosen->second));
  }
  if (job.options.verify && !model.has_reference && model.has_reference_plan) {
    plans.push_back(make_reference_plan(job.workload, job.problem, job.device));
    plans[0].check_limits(job.device);
  }
  references.common = !plans.empty() ? 0 : job.options.verify ? host_reference : no_reference;
  job.evaluator.set_references(plans);
  job.references = std::move(references);

  // A value that is added to such a parameter brings a reference of its own, and changes no
  // verdict.
  if (!job.references.parameters.empty()) {
    return join(job.references.parameters,
                [&](std::size_t i) { return job.space.parameters[i].name; }) +
           job.trace(job.space.default_point()).first.fingerprint;
  }
  return version + (!plans.empty()       ? plans[0].fingerprint()
                    : job.options.verify ? ""
                                         : "unverified");
}

}  // namespace hone::detail
