#include "tuner/tuning/final.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t fastest_invited = 6;
constexpr std::size_t general_invited = 3;
constexpr std::size_t most_qualifying_rounds = 4;

double error_of_median(const Timing& timing) {
  return 1.25 * timing.spread_us / std::sqrt(std::max(timing.repeats, 1));
}

bool beats(const Job& job, const Trial& a, const Trial& b) {
  const auto error = [&](const Trial& trial) {
    return *job.cost(trial) * error_of_median(trial.timing) / trial.timing.median_us;
  };
  return *job.cost(a) < *job.cost(b) - 2 * std::hypot(error(a), error(b));
}

/// Configs with one plan are one runner, unless an objective or a slice tells them apart.
std::string runner_key(const Job& job, const Trial& trial) {
  if (job.options.objective) return to_string(trial.config);
  std::string key = trial.fingerprint;
  for (const Parameter& parameter : job.options.slice)
    key += " " + hone::to_string(trial.config.at(parameter.name));
  return key;
}

/// The best working trials with distinct plans.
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

void decide(const Job& job, Podium& podium, const std::string& default_plan,
            const std::string& stored_best, const std::string& stored_general) {
  podium.best = winner(job, podium, false, stored_best);
  if (!podium.best) return;
  const Trial& best = podium.finalists[*podium.best];
  podium.general = best.general ? podium.best : winner(job, podium, true, stored_general);
  podium.default_config = working(job, podium, default_plan);
  podium.tie = podium.default_config && !beats(job, best, podium.finalists[*podium.default_config]);
}

/// The default and the stored config are in the race for comparison, wherever they lie.
void keep_to_slice(const Job& job, const SearchSpace& searched, Podium& podium,
                   const std::string& default_plan, const std::string& stored_best) {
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
  const auto stored = working(job, podium, stored_best),
             fallback = working(job, podium, default_plan);
  podium.stored_stays = stored && !beats(job, **best, podium.finalists[*stored]);
  const bool loses = fallback && beats(job, podium.finalists[*fallback], **best);
  podium.tie &= !loses;
  if (loses && !podium.stored_stays)
    job.warn("the default config, which is outside the slice, is faster than the slice's best");
}

class Final {
 public:
  explicit Final(Job& job) : job_(job) {}

  /// Returns the config's key, or "" if it has no plan.
  std::string invite(const Settings& config) {
    const auto point = job_.space.find(config);
    if (!point || job_.space.broken(*point) != nullptr) return "";
    auto [trial, plan] = job_.trace(*point);
    if (!plan) return "";
    std::string key = runner_key(job_, trial);
    if (keys_.insert(key).second) {
      const bool has_audit = std::ranges::count(plan->stages, audit_stage, &Stage::name) > 0;
      orders_.push_back(
          job_.order(has_audit ? Task::audit : Task::trial, *point, std::move(*plan), true));
      podium.finalists.push_back(trial);
    }
    return key;
  }

  /// Each newcomer runs alone first, so that a failure has one config to blame. Returns how many
  /// failed.
  std::size_t qualify() {
    std::size_t failed = 0;
    for (const Evaluation& evaluation :
         job_.evaluate({orders_.begin() + std::ptrdiff_t(qualified_), orders_.end()})) {
      job_.record(podium.finalists[qualified_++], evaluation);
      failed += evaluation.status != Status::ok ? 1 : 0;
    }
    return failed;
  }

  /// A runner that fails is put out, and the rest start again.
  void race() {
    for (int blameless = 0; !runners().empty();) {
      const std::vector<std::size_t> field = runners();
      const Evaluation result = job_.evaluate({race_of(field)})[0];
      if (result.status == Status::ok) {
        for (std::size_t i = 0; i < field.size(); ++i) {
          podium.finalists[field[i]].timing = result.timings.at(i);
          podium.finalists[field[i]].where = result.where;
        }
        return;
      }
      if (result.culprit || field.size() == 1) {
        job_.record(podium.finalists[field[result.culprit.value_or(0)]], result);
        continue;
      }
      // A crash names nobody, so each runs the same course alone.
      for (const std::size_t i : field) {
        if (const Evaluation own = job_.evaluate({race_of({i})})[0]; own.status != Status::ok)
          job_.record(podium.finalists[i], own);
      }
      if (runners() != field || ++blameless < 3) continue;
      throw Error(fmt::format(
          "the final failed three times ({}), and none of its configs fails alone, so a kernel "
          "has a race or the device is unsound: {}",
          to_string(result.status), result.message));
    }
  }

  [[nodiscard]] std::string source(std::size_t finalist) const {
    return join(
        orders_[finalist].plans[0].kernels, [](const Kernel& kernel) { return kernel.source.text; },
        "\n");
  }

  Podium podium;

 private:
  [[nodiscard]] std::vector<std::size_t> runners() const {
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < orders_.size(); ++i) {
      if (podium.finalists[i].status == Status::ok) positions.push_back(i);
    }
    return positions;
  }

  [[nodiscard]] Order race_of(const std::vector<std::size_t>& field) const {
    Order order{0, Task::race, {}, {}, true, 0};
    for (const std::size_t i : field) {
      order.plans.push_back(orders_[i].plans[0]);
      order.references.push_back(orders_[i].references[0]);
    }
    return order;
  }

  Job& job_;
  std::set<std::string> keys_;
  std::vector<Order> orders_;
  std::size_t qualified_ = 0;
};

}  // namespace

Podium hold_final(Job& job, const SearchSpace& searched, const std::vector<Trial>& trials,
                  const TunedEntry* stored) {
  Final final(job);
  const std::string stored_best = stored != nullptr ? final.invite(stored->best.config) : "";
  const std::string stored_general =
      stored != nullptr && stored->general ? final.invite(stored->general->config) : "";
  const Settings default_config = job.space.config(job.space.default_point());
  const auto tried = std::ranges::find(trials, default_config, &Trial::config);
  const bool default_failed = tried != trials.end() && tried->status != Status::ok;
  const std::string default_plan = default_failed ? "" : final.invite(default_config);
  // One that fails makes way for the next best.
  for (std::size_t failed = 0, round = 0; round < most_qualifying_rounds; ++round) {
    for (const Trial* trial : fastest(job, trials, false, fastest_invited + failed))
      final.invite(trial->config);
    for (const Trial* trial : fastest(job, trials, true, general_invited + failed))
      final.invite(trial->config);
    const std::size_t more = final.qualify();
    if (more == 0) break;
    failed += more;
  }
  final.race();

  for (const Trial& finalist : final.podium.finalists) {
    if (finalist.status == Status::ok) continue;
    job.warn(fmt::format("{} failed in the final ({}): {}", to_string(finalist.config),
                         to_string(finalist.status), finalist.message));
  }
  decide(job, final.podium, default_plan, stored_best, stored_general);
  final.podium.stored_works = working(job, final.podium, stored_best).has_value();
  if (!job.options.slice.empty() && !job.options.refresh)
    keep_to_slice(job, searched, final.podium, default_plan, stored_best);
  if (final.podium.best) final.podium.source = final.source(*final.podium.best);
  return std::move(final.podium);
}

Podium without_final(const Job& job, const std::vector<Trial>& trials) {
  Podium podium{trials};
  decide(job, podium, runner_key(job, job.trace(job.space.default_point()).first), "", "");
  return podium;
}

}  // namespace hone::detail
