#include "tuner/tuning/final.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace hone::detail {
namespace {

constexpr std::size_t fastest_invited = 6;
constexpr std::size_t general_invited = 3;

double error_of_median(const Timing& timing) {
  return 1.25 * timing.spread_us / std::sqrt(std::max(timing.repeats, 1));
}

bool beats(const Trial& a, const Trial& b) {
  const double noise = 2 * std::hypot(error_of_median(a.timing), error_of_median(b.timing));
  return a.timing.median_us < b.timing.median_us - noise;
}

/// The fastest working trials with distinct plans.
std::vector<const Trial*> fastest(const std::vector<Trial>& trials, bool general_only,
                                  std::size_t count) {
  std::vector<const Trial*> ranked;
  for (const Trial& trial : trials) {
    if (trial.status == Status::ok && (trial.general || !general_only)) ranked.push_back(&trial);
  }
  std::ranges::stable_sort(ranked, {}, [](const Trial* trial) { return trial->timing.median_us; });
  std::set<std::string> seen;
  std::erase_if(ranked, [&](const Trial* trial) {
    return seen.size() >= count || !seen.insert(trial->fingerprint).second;
  });
  return ranked;
}

std::optional<std::size_t> working(const Podium& podium, const std::string& fingerprint) {
  const auto found = std::ranges::find(podium.finalists, fingerprint, &Trial::fingerprint);
  if (found == podium.finalists.end() || found->status != Status::ok) return std::nullopt;
  return found - podium.finalists.begin();
}

std::optional<std::size_t> winner(const Podium& podium, bool general_only,
                                  const std::string& holder) {
  const auto ranked = fastest(podium.finalists, general_only, 1);
  if (ranked.empty()) return std::nullopt;
  const auto held = working(podium, holder);
  const bool holds = held && (podium.finalists[*held].general || !general_only) &&
                     !beats(*ranked[0], podium.finalists[*held]);
  return holds ? *held : ranked[0] - podium.finalists.data();
}

void decide(Podium& podium, const std::string& default_plan, const std::string& stored_best,
            const std::string& stored_general) {
  podium.best = winner(podium, false, stored_best);
  if (!podium.best) return;
  const Trial& best = podium.finalists[*podium.best];
  podium.general = best.general ? podium.best : winner(podium, true, stored_general);
  podium.default_config = working(podium, default_plan);
  podium.tie = podium.default_config && !beats(best, podium.finalists[*podium.default_config]);
}

class Final {
 public:
  explicit Final(const Job& job) : job_(job) {}

  /// Returns the config's fingerprint, or "" if it has no plan.
  std::string invite(const Settings& config) {
    const auto point = job_.space.find(config);
    if (!point || job_.space.broken(*point) != nullptr) return "";
    auto [trial, plan] = job_.trace(*point);
    if (!plan) return "";
    if (std::ranges::count(podium.finalists, trial.fingerprint, &Trial::fingerprint) == 0) {
      job_.evaluator.submit(plans_.size(), *plan, true);
      plans_.push_back(std::move(*plan));
      podium.finalists.push_back(trial);
    }
    return trial.fingerprint;
  }

  /// Each runs alone first, so that a failure has one config to blame.
  void run() {
    while (job_.evaluator.in_flight() > 0) {
      for (const Evaluation& evaluation : job_.evaluator.poll()) {
        job_.record(podium.finalists[evaluation.ticket], evaluation);
      }
    }
    std::vector<Trial*> runners;
    std::vector<PlanData> plans;
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      if (podium.finalists[i].status != Status::ok) continue;
      runners.push_back(&podium.finalists[i]);
      plans.push_back(std::move(plans_[i]));
    }
    if (plans.empty()) return;
    const auto timings = job_.evaluator.race(plans);
    for (std::size_t i = 0; i < timings.size(); ++i) runners[i]->timing = timings[i];
  }

  Podium podium;

 private:
  const Job& job_;
  std::vector<PlanData> plans_;
};

}  // namespace

Podium hold_final(const Job& job, const std::vector<Trial>& trials, const TunedEntry* stored) {
  Final final(job);
  const std::string stored_best = stored != nullptr ? final.invite(stored->best.config) : "";
  const std::string stored_general =
      stored != nullptr && stored->general ? final.invite(stored->general->config) : "";
  const Settings default_config = job.space.config(job.space.default_point());
  const auto tried = std::ranges::find(trials, default_config, &Trial::config);
  const bool default_failed = tried != trials.end() && tried->status != Status::ok;
  const std::string default_plan = default_failed ? "" : final.invite(default_config);
  for (const Trial* trial : fastest(trials, false, fastest_invited)) final.invite(trial->config);
  for (const Trial* trial : fastest(trials, true, general_invited)) final.invite(trial->config);
  final.run();

  for (const Trial& finalist : final.podium.finalists) {
    if (finalist.status == Status::ok) continue;
    job.warn(fmt::format("{} failed in the final ({}): {}", to_string(finalist.config),
                         to_string(finalist.status), finalist.message));
  }
  decide(final.podium, default_plan, stored_best, stored_general);
  final.podium.stored_works = working(final.podium, stored_best).has_value();
  return std::move(final.podium);
}

Podium without_final(const Job& job, const std::vector<Trial>& trials) {
  Podium podium{trials};
  decide(podium, job.trace(job.space.default_point()).first.fingerprint, "", "");
  return podium;
}

}  // namespace hone::detail
