#include "tuner/tuning/podium.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "tuner/tuning/front.hpp"
#include "tuner/tuning/metrics.hpp"

namespace hone::detail {
namespace {

double error_of_median(const Timing& timing) {
  return 1.25 * timing.spread_us / std::sqrt(std::max(timing.repeats, 1));
}

/// How far the error of the time moves the cost. A cost that does not go by the time has none.
double error_of_cost(const Job& job, const Trial& trial) {
  Trial slower = trial;
  slower.timing.median_us += error_of_median(trial.timing);
  derive_metrics(job.options, slower);
  return std::abs(*job.cost(slower) - *job.cost(trial));
}

bool beats(const Job& job, const Trial& a, const Trial& b) {
  return *job.cost(a) < *job.cost(b) - 2 * std::hypot(error_of_cost(job, a), error_of_cost(job, b));
}

std::optional<std::size_t> working(const Job& job, const Podium& podium, const std::string& key) {
  const auto found = std::ranges::find(podium.finalists, key,
                                       [&](const Trial& trial) { return runner_key(job, trial); });
  if (found == podium.finalists.end() || found->status != Status::ok) return std::nullopt;
  return found - podium.finalists.begin();
}

std::optional<std::size_t> winner(const Job& job, const Podium& podium, bool general_only,
                                  const std::string& holder) {
  const auto ranked = fastest(job, podium.finalists, general_only, 1);
  if (ranked.empty()) return std::nullopt;
  const auto held = working(job, podium, holder);
  const bool holds = held && (podium.finalists[*held].general || !general_only) &&
                     !beats(job, *ranked[0], podium.finalists[*held]);
  return holds ? *held : ranked[0] - podium.finalists.data();
}

void decide(const Job& job, Podium& podium, const Seeded& seeded) {
  podium.best = winner(job, podium, false, seeded.stored_best);
  if (!podium.best) return;
  const Trial& best = podium.finalists[*podium.best];
  podium.general = best.general ? podium.best : winner(job, podium, true, seeded.stored_general);
  podium.default_config = working(job, podium, seeded.default_config);
  podium.tie = podium.default_config && !beats(job, best, podium.finalists[*podium.default_config]);
}

/// The default and the stored config are in the race for comparison, wherever they lie.
void keep_to_slice(const Job& job, const SearchSpace& searched, Podium& podium,
                   const Seeded& seeded) {
  const auto is_inside = [&](const Trial& trial) {
    return searched.valid(*job.space.find(trial.config));
  };
  if (!podium.best || is_inside(podium.finalists[*podium.best])) return;
  const auto ranked = fastest(job, podium.finalists, false, podium.finalists.size());
  const auto best =
      std::ranges::find_if(ranked, [&](const Trial* trial) { return is_inside(*trial); });
  podium.best =
      best != ranked.end() ? std::optional(*best - podium.finalists.data()) : std::nullopt;
  if (!podium.best) return;
  if ((*best)->general) podium.general = podium.best;
  const auto stored = working(job, podium, seeded.stored_best),
             fallback = working(job, podium, seeded.default_config);
  podium.stored_stays = stored && !beats(job, **best, podium.finalists[*stored]);
  podium.loses_to_default = fallback && beats(job, podium.finalists[*fallback], **best);
  podium.tie &= !podium.loses_to_default;
}

}  // namespace

std::string runner_key(const Job& job, const Trial& trial) {
  if (job.options.objective) return to_string(trial.config);
  std::string key = trial.fingerprint;
  for (const Parameter& parameter : job.options.slice)
    key += " " + hone::to_string(trial.config.at(parameter.name));
  return key;
}

std::vector<const Trial*> fastest(const Job& job, const std::vector<Trial>& trials,
                                  bool general_only, std::size_t count) {
  std::vector<const Trial*> ranked;
  for (const Trial& trial : trials) {
    if (trial.status == Status::ok && (trial.general || !general_only)) ranked.push_back(&trial);
  }
  std::ranges::stable_sort(ranked, {}, [&](const Trial* trial) { return *job.cost(*trial); });
  std::set<std::string> seen;
  std::erase_if(ranked, [&](const Trial* trial) {
    return seen.size() >= count || !seen.insert(runner_key(job, *trial)).second;
  });
  return ranked;
}

Podium podium_of(const Job& job, std::vector<Trial> finalists, const Seeded& seeded,
                 const SearchSpace* slice) {
  Podium podium{std::move(finalists)};
  decide(job, podium, seeded);
  podium.stored_works = working(job, podium, seeded.stored_best).has_value();
  if (slice != nullptr) keep_to_slice(job, *slice, podium, seeded);
  if (job.options.pareto.empty()) return podium;
  // A stored point outside the slice stays unless it is beaten.
  const auto is_inside = [&](const Trial& trial) {
    const std::string key = runner_key(job, trial);
    return slice == nullptr || slice->valid(*job.space.find(trial.config)) ||
           key == seeded.stored_best || std::ranges::count(seeded.guests, key) > 0;
  };
  for (const Trial* point : front_of(job, podium.finalists, podium.finalists.size(), is_inside))
    podium.front.push_back(point - podium.finalists.data());
  if (!podium.front.empty()) podium.best = podium.front.front();
  podium.general.reset();
  podium.stored_stays = false;
  return podium;
}

Podium without_final(const Job& job, const std::vector<Trial>& trials) {
  return podium_of(job, trials, {runner_key(job, job.trace(job.space.default_point()).first)},
                   nullptr);
}

}  // namespace hone::detail
