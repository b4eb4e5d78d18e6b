#include "tuner/tuning/entry.hpp"

#include <fmt/chrono.h>

#include <cfloat>
#include <cmath>
#include <ctime>

#include "runtime/measure/timer.hpp"
#include "runtime/verify/verify.hpp"
#include "tuner/tuning/metrics.hpp"

namespace hone::detail {
namespace {

TunedConfig tuned(const Job& job, const Trial& trial) {
  const Verification terms = verification_of(job, trial.config);
  return {
      trial.config,           trial.timing.median_us,
      trial.timing.spread_us, trial.fingerprint,
      terms.reference_config, reference_fingerprint(job.workload, job.problem, job.device, terms)};
}

}  // namespace

Verification verification_of(const Job& job, const Settings& config) {
  Verification terms{job.options.verify, job.options.tolerance, std::nullopt};
  if (job.references.configs.empty()) return terms;
  const Settings& reference =
      job.references.configs.at(*job.references.of(*job.space.find(config)));
  if (reference != job.space.config(job.space.default_point())) terms.reference_config = reference;
  return terms;
}

TunedEntry entry_for(const Job& job, const Target& target, const Podium& podium,
                     const TuneResult& outcome, const TunedEntry* stored) {
  TunedEntry result{job.problem, tuned(job, podium.finalists[*podium.best])};
  if (podium.general) result.general = tuned(job, podium.finalists[*podium.general]);
  if (outcome.default_config) result.default_time_us = outcome.default_config->time_us;
  result.found = provenance_for(job.options, target, outcome.evaluated + outcome.reused,
                                stored != nullptr ? &stored->found : nullptr);
  result.found.reference = outcome.reference;
  result.found.verified_on = outcome.verified_on;
  result.found.final = !outcome.stopped;
  result.launch = job.workload.model().portable_launch(result.best.config, job.device);
  return result;
}

std::vector<Axis> axes_of(const TuneOptions& options) {
  std::vector<Axis> axes;
  for (const Objective& own : objectives_of(options)) axes.push_back({own.name, own.maximize});
  return axes;
}

TunedFront front_for(const Job& job, const Podium& podium, const TunedEntry& entry) {
  TunedFront front{job.problem, axes_of(job.options), {}, entry.found};
  for (const std::size_t i : podium.front.empty() ? std::vector{*podium.best} : podium.front) {
    const Trial& trial = podium.finalists[i];
    Settings metrics;
    for (const auto& [name, value] : trial.all_metrics()) {
      // JSON has neither NaN nor infinity.
      if (const double number = std::get<double>(value); !std::isnan(number))
        metrics.set(name, std::clamp(number, -DBL_MAX, DBL_MAX));
    }
    if (std::ranges::any_of(front.axes,
                            [&](const Axis& axis) { return metrics.find(axis.metric) == nullptr; }))
      continue;
    front.points.push_back({tuned(job, trial), metrics,
                            job.workload.model().portable_launch(trial.config, job.device)});
  }
  return front;
}

Provenance provenance_for(const TuneOptions& options, const Target& target, std::int64_t trials,
                          const Provenance* stored) {
  Provenance found = options.refresh ? *stored
                                     : Provenance{.strategy = options.strategy,
                                                  .budget = options.budget,
                                                  .trials = trials,
                                                  .seed = static_cast<std::int64_t>(options.seed)};
  found.toolchain = target.toolchain;
  found.driver = target.driver;
  found.cache = to_string(cache_state_for(target.device, options.cache));
  found.tolerance = options.tolerance;
  found.reference_per = options.reference_per;
  found.objective = objective_name(options);
  found.date = fmt::format("{:%Y-%m-%d}", fmt::gmtime(std::time(nullptr)));
  return found;
}

}  // namespace hone::detail
