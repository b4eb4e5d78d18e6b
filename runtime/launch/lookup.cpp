#include "runtime/launch/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/describe/coordinates.hpp"
#include "dsl/describe/workload.hpp"
#include "dsl/tiles/schedule/warning.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/launch/fronts.hpp"
#include "runtime/launch/neighbours.hpp"
#include "runtime/launch/staleness.hpp"
#include "support/reading.hpp"

namespace hone {

std::string_view to_string(Match match) {
  static constexpr std::array names = {"exact",   "stale",  "nearest", "other-device",
                                       "default", "pinned", "range",   "distant"};
  return names.at(static_cast<int>(match));
}

namespace detail {
namespace {

std::vector<const TunedConfig*> configs_of(const TunedEntry& entry) {
  if (!entry.general || entry.general->config == entry.best.config) return {&entry.best};
  return {&entry.best, &*entry.general};
}

/// How far off a neighbour may be.
enum class Reach : std::uint8_t { near, preferred, any };

class Lookup {
 public:
  Lookup(const Workload& workload, const Settings& problem, const Target& target,
         const LookupHooks& hooks)
      : workload_(workload),
        problem_(problem),
        target_(target),
        hooks_(hooks),
        space_(workload.space(problem, target.device)) {}

  Found pinned(const Settings& choices) {
    return finish(reading(workload_.name(), [&] { return insist(Match::pinned, choices, ""); }));
  }

  Found tuned(Catalog& catalog) {
    const Catalog::Files own = catalog.of_device(target_.device);
    auto found = this_problem(own);
    if (!found) found = in_range(own);
    if (!found) found = nearby(Match::nearest, own, Reach::near);
    return finish(found ? std::move(*found) : further(own, catalog));
  }

  /// A front serves its own problem alone.
  std::optional<Found> from_front(Catalog& catalog, const LaunchOptions& options) {
    std::optional<Found> stale;
    for (const auto& file : catalog.of_device(target_.device)) {
      for (const TunedEntry& entry : picks_from(*file, options)) {
        auto found = entry.problem == problem_ ? this_entry(*file, entry) : std::nullopt;
        if (found && !found->is_stale) return finish(std::move(*found));
        // What was measured of other code proves no bound.
        if (found && !stale &&
            !(has_firm_limit(options) && found->plan.fingerprint() != entry.best.fingerprint))
          stale = std::move(found);
      }
    }
    return stale ? std::optional(finish(std::move(*stale))) : std::nullopt;
  }

 private:
  Found further(const Catalog::Files& own, Catalog& catalog) {
    const Catalog::Files similar = similar_devices(target_.device, catalog.all());
    for (const auto& file : similar) {
      if (auto found = nearby(Match::other_device, {file}, Reach::near)) return std::move(*found);
    }
    const auto distant = [&](Reach reach) {
      auto found = nearby(Match::distant, own, reach);
      return found ? found : nearby(Match::distant, similar, reach);
    };
    if (auto found = distant(Reach::preferred)) return std::move(*found);
    if (target_.toolchain.empty() && !consider(completed({}), true)) {
      // Without a compiler, any embedded kernel that is right is better than none.
      if (auto found = distant(Reach::any)) return std::move(*found);
    }
    return insist(Match::default_config, {},
                  passed_over_.empty() ? "nothing near it has been tuned on a device like this"
                                       : passed_over_);
  }

  Found finish(Found found) {
    found.warning = tiling::warning_of(space_);
    if (has_route_) found.route = std::move(route_);
    return found;
  }

  /// What neighbours, preferences and the default go by. With symbols, it is the same for all the
  /// problems of a cell.
  const Settings& guide() {
    if (guide_) return *guide_;
    if (workload_.model().has_symbols) guide_ = coarse_problem(workload_, problem_, target_.device);
    has_route_ &= guide_.has_value();
    return guide_ ? *guide_ : guide_.emplace(problem_);
  }

  const DynamicSpace& guide_space() {
    if (guide() == problem_) return space_;
    if (!guide_space_) guide_space_ = workload_.space(guide(), target_.device);
    return *guide_space_;
  }

  Settings completed(const Settings& choices) {
    try {
      return space_.complete(guide_space().complete(choices));
    } catch (const UsageError&) {
      has_route_ = false;
      return space_.complete(choices);
    }
  }

  [[nodiscard]] PlanData trace(const Settings& config, bool as_tuned) const {
    if (hooks_.trace) return hooks_.trace(config, as_tuned);
    PlanData plan = make_plan(workload_, problem_, config, target_.device);
    plan.check_limits(target_.device);
    return plan;
  }

  [[nodiscard]] std::string objection(const PlanData& plan) const {
    return hooks_.objection ? hooks_.objection(plan) : "";
  }

  Found insist(Match match, const Settings& choices, const std::string& note) {
    const Settings config = completed(choices);
    PlanData plan = trace(config, false);
    if (const std::string reason = objection(plan); !reason.empty()) {
      throw UsageError(fmt::format("{}: the {} config cannot run: {}",
                                   describe(workload_, problem_), to_string(match), reason));
    }
    route_.push_back(config);
    return {{match, config, note}, std::move(plan)};
  }

  /// The config's plan if it will do. Otherwise `reason_` says why not.
  std::optional<Found> consider(const Settings& config, bool may_bake, bool as_tuned = false) {
    route_.push_back(config);
    // What it leaves out has a default, which may differ within a cell.
    has_route_ &= config.size() == space_.parameters.size();
    const auto point = space_.find(config);
    const Constraint* broken = point ? space_.broken(*point) : nullptr;
    if (!point || broken != nullptr) {
      reason_ = point ? fmt::format("it breaks \"{}\"", broken->name) : "it is not in the space";
      return std::nullopt;
    }
    Found found{{.config = route_.back() = space_.config(*point)}, {}};
    try {
      found.plan = trace(found.choice.config, as_tuned);
      const bool is_anothers = found.plan.baked && !may_bake;
      if (is_anothers) route_.pop_back();
      reason_ = is_anothers ? "it has another problem's sizes baked in" : objection(found.plan);
    } catch (const Error& error) {
      reason_ = error.what();
    }
    return reason_.empty() ? std::optional(std::move(found)) : std::nullopt;
  }

  std::optional<Found> this_entry(const TunedFile& file, const TunedEntry& entry) {
    has_route_ = false;
    for (const TunedConfig* tuned : configs_of(entry)) {
      auto found = consider(tuned->config, true, true);
      if (!found) {
        passed_over_ = fmt::format("the config in {} does not apply: {}", file.path, reason_);
        continue;
      }
      const std::string change = staleness(workload_, entry, *tuned, found->plan, target_);
      found->verification = verification_of(entry.found, tuned->reference_config);
      found->is_stale = !change.empty();
      found->objective = entry.found.objective;
      found->choice.match = change.empty() ? Match::exact : Match::stale;
      found->choice.note =
          fmt::format("{}from {}{}{}", tuned == &entry.best ? "" : "the general config ", file.path,
                      change.empty() ? "" : "; ", change);
      return found;
    }
    return std::nullopt;
  }

  std::optional<Found> this_problem(const Catalog::Files& files) {
    std::optional<Found> stale;
    for (const auto& file : files) {
      const TunedEntry* entry = file->find(problem_);
      auto found = entry != nullptr ? this_entry(*file, *entry) : std::nullopt;
      if (found && !found->is_stale) return found;
      if (!stale) stale = std::move(found);
    }
    return stale;
  }

  std::optional<Found> in_range(const Catalog::Files& files) {
    for (const auto& [file, tuned, placed] : stored_ranges(workload_, files)) {
      const Coordinates place = workload_.model().coordinates(problem_);
      if (!placed.contains(place)) continue;
      reason_ = "its configs for these sizes are withdrawn";
      for (const RangeConfig* own : tuned->configs_at(placed.select(tuned->selector, place))) {
        auto found = consider(own->config, false);
        if (!found) continue;
        const std::string change = staleness(workload_, *tuned, *own, found->plan, target_);
        found->verification = verification_of(tuned->found);
        found->is_stale = !change.empty();
        found->choice.match = Match::range;
        found->choice.note = fmt::format("from the range {} in {}{}{}", describe(tuned->range),
                                         file->path, change.empty() ? "" : "; ", change);
        return found;
      }
      has_route_ = false;
      passed_over_ = fmt::format("the range in {} does not apply: {}", file->path, reason_);
    }
    return std::nullopt;
  }

  bool is_preferred(const Settings& config) {
    const DynamicSpace& space = guide_space();
    const auto point = space.find(config);
    return point && std::ranges::all_of(space.constraints, [&](const Constraint& constraint) {
             return constraint.holds(*point);
           });
  }

  std::optional<Found> nearby(Match match, const Catalog::Files& files, Reach reach) {
    for (const Neighbour& neighbour : neighbours_with_ranges(workload_, problem_, guide(), files)) {
      if (neighbour.within_bound != (reach == Reach::near)) continue;
      const TunedEntry* entry = neighbour.entry;
      const bool is_this = entry != nullptr && entry->problem == problem_;
      has_route_ &= !is_this;
      for (auto& [config, verification] : offers_of(neighbour)) {
        if (reach == Reach::preferred && !is_preferred(config)) continue;
        auto found = consider(config, is_this);
        if (!found) continue;
        const DeviceInfo& device = neighbour.file->device;
        found->verification = std::move(verification);
        found->choice.match = match;
        found->choice.note = fmt::format(
            "tuned for {} on {} ({})",
            entry != nullptr ? to_string(entry->problem) : describe(neighbour.range->range),
            device.name, to_string(device.backend));
        return found;
      }
    }
    return std::nullopt;
  }

  static std::vector<std::pair<Settings, Verification>> offers_of(const Neighbour& neighbour) {
    std::vector<std::pair<Settings, Verification>> offers;
    if (const TunedRange* range = neighbour.range) {
      for (const RangeConfig* own : range->configs_at(neighbour.leaf))
        offers.emplace_back(own->config, verification_of(range->found));
      return offers;
    }
    for (const TunedConfig* tuned : configs_of(*neighbour.entry)) {
      offers.emplace_back(tuned->config,
                          verification_of(neighbour.entry->found, tuned->reference_config));
    }
    return offers;
  }

  const Workload& workload_;
  const Settings& problem_;
  const Target& target_;
  const LookupHooks& hooks_;
  DynamicSpace space_;
  std::optional<Settings> guide_;
  std::optional<DynamicSpace> guide_space_;
  std::string reason_, passed_over_;
  std::vector<Settings> route_;
  bool has_route_ = true;
};

/// For options that ask for more than the least time.
Found wished_for(Lookup& lookup, const std::string& what, const LaunchOptions& options,
                 Catalog& catalog) {
  const std::string wish = describe_wish(options);
  if (auto found = lookup.from_front(catalog, options)) {
    found->choice.note = fmt::format("for {}, {}", wish, found->choice.note);
    return std::move(*found);
  }
  Found found = lookup.tuned(catalog);
  found.misses_wish =
      !options.limits.empty() || (found.objective != options.objective &&
                                  found.objective != "1 / (" + options.objective + ")");
  if (!found.misses_wish) return found;
  if (options.strict || has_firm_limit(options)) {
    throw NotTuned(
        fmt::format("{}: no config is saved for {}. That takes a current front of just these "
                    "metrics, with a point "
                    "that keeps to the limits",
                    what, wish));
  }
  found.choice.note += "; none is saved for " + wish;
  return found;
}

}  // namespace

Found look_up(const Workload& workload, const Settings& problem, const Target& target,
              const LaunchOptions& options, Catalog& catalog, const LookupHooks& hooks) {
  Lookup lookup(workload, problem, target, hooks);
  if (options.pinned) return lookup.pinned(*options.pinned);
  Found found = asks_for_front(options)
                    ? wished_for(lookup, describe(workload, problem), options, catalog)
                    : lookup.tuned(catalog);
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
