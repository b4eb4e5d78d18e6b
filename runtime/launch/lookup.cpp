#include "runtime/launch/lookup.hpp"

#include <fmt/core.h>

#include "dsl/describe/workload.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/launch/neighbours.hpp"
#include "runtime/verify/verify.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"

namespace hone {

std::string_view to_string(Match match) {
  static constexpr std::array names = {"exact",        "stale",   "nearest",
                                       "other-device", "default", "pinned"};
  return names.at(static_cast<int>(match));
}

namespace detail {
namespace {

std::vector<const TunedConfig*> configs_of(const TunedEntry& entry) {
  if (!entry.general || entry.general->config == entry.best.config) return {&entry.best};
  return {&entry.best, &*entry.general};
}

Verification verification_of(const TunedEntry& entry, const TunedConfig& tuned) {
  return {entry.found.reference != "none", entry.found.tolerance, tuned.reference_config};
}

bool has_other_reference(const Workload& workload, const TunedEntry& entry,
                         const TunedConfig& tuned, const DeviceInfo& device) {
  const Verification terms = verification_of(entry, tuned);
  // The first release says "default" of any config, and keeps no fingerprint.
  const std::string kind = reference_kind(workload, terms);
  if (kind != entry.found.reference && (kind != "config" || entry.found.reference != "default"))
    return true;
  if (tuned.reference_fingerprint.empty()) {
    const WorkloadModel& model = workload.model();
    return kind == "host" && !model.has_fixed_reference && !model.reference_version().empty();
  }
  try {
    return tuned.reference_fingerprint !=
           reference_fingerprint(workload, entry.problem, device, terms);
  } catch (const Error&) {
    return true;
  }
}

class Lookup {
 public:
  Lookup(const Workload& workload, const Settings& problem, const Target& target,
         const Objection& objection, bool needs_plan)
      : needs_plan_(needs_plan),
        workload_(workload),
        problem_(problem),
        target_(target),
        objection_(objection),
        space_(workload.space(problem, target.device)) {}

  Found pinned(const Settings& choices) {
    return reading(workload_.name(),
                   [&] { return insist(Match::pinned, space_.complete(choices), ""); });
  }

  Found tuned(Catalog& catalog) {
    const Catalog::Files own = catalog.of_device(target_.device);
    if (auto found = this_problem(own)) return std::move(*found);
    if (auto found = nearby(Match::nearest, own, true)) return std::move(*found);
    const Catalog::Files similar = similar_devices(target_.device, catalog.all());
    for (const auto& file : similar) {
      if (auto found = nearby(Match::other_device, {file}, true)) return std::move(*found);
    }

    const Settings fallback = space_.config(space_.default_point());
    if (target_.toolchain.empty() && !consider(fallback, true)) {
      // Without a compiler, any embedded kernel that is right is better than none.
      if (auto found = nearby(Match::nearest, own, false)) return std::move(*found);
      if (auto found = nearby(Match::other_device, similar, false)) return std::move(*found);
    }
    return insist(Match::default_config, fallback,
                  passed_over_.empty() ? "nothing near it has been tuned on a device like this"
                                       : passed_over_);
  }

 private:
  [[nodiscard]] PlanData trace(const Settings& config) const {
    PlanData plan = make_plan(workload_, problem_, config, target_.device);
    plan.check_limits(target_.device);
    return plan;
  }

  Found insist(Match match, const Settings& config, const std::string& note) {
    if (!needs_plan_) return {{match, config, note}, {}};
    PlanData plan = trace(config);
    if (const std::string reason = objection_ ? objection_(plan) : ""; !reason.empty()) {
      throw UsageError(fmt::format("{}: the {} config cannot run: {}",
                                   describe(workload_, problem_), to_string(match), reason));
    }
    return {{match, config, note}, std::move(plan)};
  }

  /// The config's plan if it will do. Otherwise `reason_` says why not.
  std::optional<Found> consider(const Settings& config, bool may_bake, bool traces = true) {
    const auto point = space_.find(config);
    const Constraint* broken = point ? space_.broken(*point) : nullptr;
    if (!point || broken != nullptr) {
      reason_ = point ? fmt::format("it breaks \"{}\"", broken->name) : "it is not in the space";
      return std::nullopt;
    }
    Found found{{.config = space_.config(*point)}, {}};
    if (!traces) return found;
    try {
      found.plan = trace(found.choice.config);
      reason_ = found.plan.baked && !may_bake ? "it has another problem's sizes baked in"
                : objection_                  ? objection_(found.plan)
                                              : "";
    } catch (const Error& error) {
      reason_ = error.what();
    }
    return reason_.empty() ? std::optional(std::move(found)) : std::nullopt;
  }

  std::optional<Found> this_problem(const Catalog::Files& files) {
    std::optional<Found> stale;
    for (const auto& file : files) {
      const TunedEntry* entry = file->find(problem_);
      if (entry == nullptr) continue;
      for (const TunedConfig* tuned : configs_of(*entry)) {
        auto found = consider(tuned->config, true);
        if (!found) {
          passed_over_ = fmt::format("the config in {} does not apply: {}", file->path, reason_);
          continue;
        }
        const std::string change = staleness(workload_, *entry, *tuned, found->plan, target_);
        found->verification = verification_of(*entry, *tuned);
        found->choice.match = change.empty() ? Match::exact : Match::stale;
        found->choice.note =
            fmt::format("{}from {}{}{}", tuned == &entry->best ? "" : "the general config ",
                        file->path, change.empty() ? "" : "; ", change);
        if (change.empty()) return found;
        if (!stale) stale = std::move(found);
        break;
      }
    }
    return stale;
  }

  std::optional<Found> nearby(Match match, const Catalog::Files& files, bool bounded) {
    for (const Neighbour& neighbour : neighbours(workload_, problem_, files)) {
      if (bounded && !neighbour.within_bound) continue;
      const TunedEntry& entry = *neighbour.entry;
      for (const TunedConfig* tuned : configs_of(entry)) {
        auto found = consider(tuned->config, entry.problem == problem_, needs_plan_);
        if (!found) continue;
        found->verification = verification_of(entry, *tuned);
        found->choice.match = match;
        found->choice.note =
            fmt::format("tuned for {} on {} ({})", to_string(entry.problem),
                        neighbour.file->device.name, to_string(neighbour.file->device.backend));
        return found;
      }
    }
    return std::nullopt;
  }

  bool needs_plan_;
  const Workload& workload_;
  const Settings& problem_;
  const Target& target_;
  const Objection& objection_;
  DynamicSpace space_;
  std::string reason_, passed_over_;
};

}  // namespace

std::string staleness(const Workload& workload, const TunedEntry& entry, const TunedConfig& tuned,
                      const PlanData& plan, const Target& target) {
  std::vector<std::string> changes;
  if (!entry.found.final) changes.emplace_back("its tuning was stopped before the final");
  if (plan.fingerprint() != tuned.fingerprint) {
    changes.emplace_back("the generated code, its options or its launch has changed");
  }
  if (has_other_reference(workload, entry, tuned, target.device))
    changes.emplace_back("the reference that it was verified against has changed");
  if (!target.toolchain.empty() && target.toolchain != entry.found.toolchain) {
    changes.push_back(
        fmt::format("the toolchain was {} and is {}", entry.found.toolchain, target.toolchain));
  }
  if (!target.driver.empty() && target.driver != entry.found.driver) {
    changes.push_back(
        fmt::format("the driver was {} and is {}", entry.found.driver, target.driver));
  }
  return join(changes, "; ");
}

Found look_up(const Workload& workload, const Settings& problem, const Target& target,
              const LaunchOptions& options, Catalog& catalog, const Objection& objection,
              bool needs_plan) {
  Lookup lookup(workload, problem, target, objection, needs_plan);
  if (options.pinned) return lookup.pinned(*options.pinned);
  Found found = lookup.tuned(catalog);
  if (options.strict && found.choice.match != Match::exact) {
    throw NotTuned(
        fmt::format("{}: strict mode needs an exact match on {}, and the best is '{}': {}",
                    describe(workload, problem), target.device.name, to_string(found.choice.match),
                    found.choice.note));
  }
  return found;
}

}  // namespace detail
}  // namespace hone
