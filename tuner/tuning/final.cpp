#include "tuner/tuning/final.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/tuning/front.hpp"
#include "tuner/tuning/observers.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t fastest_invited = 6;
constexpr std::size_t general_invited = 3;
constexpr std::size_t front_invited = 10;
constexpr std::size_t most_invitations = 6;
constexpr std::size_t most_failures_named = 8;

/// Invites a config that is not there for its speed, unless its trial has failed. One that has
/// timed out or crashed gets another chance if it is stored.
std::string invite_seeded(const Job& job, Finalists& finalists, const std::vector<Trial>& trials,
                          const Settings& config, bool is_stored = false) {
  const auto point = job.space.find(config);
  if (!point) return "";
  const auto tried = std::ranges::find(trials, job.space.config(*point), &Trial::config);
  const bool is_out = tried != trials.end() &&
                      (is_stored ? tried->status == Status::wrong : tried->status != Status::ok);
  return is_out ? "" : finalists.invite(config);
}

Seeded seed(const Job& job, Finalists& finalists, const std::vector<Trial>& trials,
            const TunedEntry* stored) {
  Seeded seeded;
  if (stored != nullptr)
    seeded.stored_best = invite_seeded(job, finalists, trials, stored->best.config, true);
  if (stored != nullptr && stored->general)
    seeded.stored_general = invite_seeded(job, finalists, trials, stored->general->config, true);
  seeded.default_config = invite_seeded(job, finalists, trials, {});
  return seeded;
}

/// The key of the default, or else of the config that ran in its place, which the search may not
/// have come to.
std::string invite_yardstick(const Job& job, Finalists& finalists, const std::vector<Trial>& trials,
                             const Seeded& seeded) {
  const References& references = job.references;
  if (references.working.empty() ||
      (!references.parameters.empty() && !seeded.default_config.empty()))
    return seeded.default_config;
  return invite_seeded(job, finalists, trials, job.space.config(references.working.front()));
}

void invite_best(const Job& job, Finalists& finalists, const std::vector<Trial>& trials,
                 std::size_t extra) {
  const auto invite = [&](const std::vector<const Trial*>& invited) {
    for (const Trial* trial : invited) finalists.invite(trial->config);
  };
  if (job.options.pareto.empty()) {
    invite(fastest(job, trials, false, fastest_invited + extra));
    return invite(fastest(job, trials, true, general_invited + extra));
  }
  invite(front_of(job, trials, front_invited, [&](const Trial& trial) {
    const auto own = std::ranges::find(finalists.trials(), trial.config, &Trial::config);
    return own == finalists.trials().end() || own->status == Status::ok;
  }));
  // Noise may have kept the true best in the first objective off the front.
  invite(fastest(job, trials, false, general_invited + extra));
}

void warn_of_finalists(const Job& job, const Podium& podium) {
  std::size_t failed = 0;
  for (const Trial& finalist : podium.finalists) {
    if (finalist.status == Status::ok || ++failed > most_failures_named) continue;
    job.warn(fmt::format("{} failed in the final ({}): {}", to_string(finalist.config),
                         to_string(finalist.status), finalist.message));
  }
  if (failed > most_failures_named)
    job.warn(fmt::format("{} more failed in the final", failed - most_failures_named));
  if (podium.loses_to_default && !podium.stored_stays)
    job.warn("the default config, which is outside the slice, is faster than the slice's best");
}

}  // namespace

Podium hold_final(Job& job, Finalists& finalists, const SearchSpace& searched,
                  const std::vector<Trial>& trials, const TunedEntry* stored,
                  std::span<const Settings> guests) {
  Seeded seeded = seed(job, finalists, trials, stored);
  for (const Settings& guest : guests)
    seeded.guests.push_back(invite_seeded(job, finalists, trials, guest, true));
  const std::string yardstick = invite_yardstick(job, finalists, trials, seeded);
  const bool has_slice = !job.options.slice.empty() && !job.options.refresh;
  const auto standings = [&] {
    return podium_of(job, finalists.trials(), seeded, has_slice ? &searched : nullptr);
  };

  Podium podium;
  for (std::size_t failed = 0, round = 0;; ++round) {
    // One that fails makes way for the next best. A whole family may, so the field soon doubles.
    const std::size_t extra = round < 2 ? failed : 2 * failed;
    if (round < most_invitations) invite_best(job, finalists, trials, extra);
    std::size_t out = finalists.qualify();
    // What runs in a program's own launches must have met all the data first.
    if (out == 0 && job.is_live) {
      out = finalists.try_other_data(yardstick);
      out += finalists.qualify();
    }
    if (out == 0) {
      finalists.race();
      out = finalists.observe();
      if (out == 0) out = finalists.confirm(standings());
      if (out == 0) out = finalists.try_other_data(yardstick);
      podium = standings();
      if (out == 0 || finalists.have_proved(podium)) break;
    }
    failed += out;
  }
  warn_of_finalists(job, podium);
  if (!podium.best) return podium;
  check_observed(job, podium.finalists[*podium.best]);
  finalists.describe_best(podium);
  return podium;
}

}  // namespace hone::detail
