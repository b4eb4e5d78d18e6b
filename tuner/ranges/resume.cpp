#include "tuner/ranges/resume.hpp"

#include <algorithm>

#include "tuner/tuning/limits.hpp"
#include "tuner/tuning/slice.hpp"

namespace hone::detail {
namespace {

void resume_section(RangeWork& work, const JournalSection& section, const Sizes& sizes) {
  const Settings& problem = section.conditions.problem;
  TuneOptions options = work.options;
  Job job{work.workload,
          problem,
          work.device,
          options,
          sliced(work.workload.space(problem, work.device), options.slice),
          work.setup.evaluator};
  job.planner = [&](const Settings& config) {
    return work.evidence.plan_of(work.evidence.number_of(config), problem);
  };
  const auto of_slice = std::span(job.space.constraints).last(options.slice.size());
  for (const Trial& old : section.trials) {
    job.check_stop();
    const auto point = valid_point(job.space, old.config);
    if (!point ||
        !std::ranges::all_of(of_slice, [&](const Constraint& own) { return own.holds(*point); }) ||
        (old.status == Status::timeout && old.timeout_seconds < limit_on(old, options)))
      continue;
    const Trial traced = job.trace(*point).first;
    if (traced.fingerprint != old.fingerprint) continue;
    Trial trial = old;
    trial.config = traced.config;
    work.evidence.add(trial, sizes, work.evidence.sample_at(sizes));
  }
}

}  // namespace

void resume_range(RangeWork& work, const JournalContents& earlier) {
  for (const JournalSection& section : earlier.sections) {
    work.described.insert(section.id);
    const Conditions& conditions = section.conditions;
    if (work.options.refresh || conditions.workload != work.workload.name() ||
        !conditions.inputs.starts_with(range_mark))
      continue;
    std::optional<Sizes> sizes;
    try {
      sizes = work.domain.sizes_of(work.workload.problem(conditions.problem, work.device));
    } catch (const UsageError&) {
      continue;  // It is of other tags.
    }
    if (sizes && work.conditions_of(work.domain.problem(*sizes)).id() == section.id)
      resume_section(work, section, *sizes);
  }
}

}  // namespace hone::detail
