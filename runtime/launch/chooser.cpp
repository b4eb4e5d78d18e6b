#include "runtime/launch/chooser.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "dsl/describe/workload.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/devices/platform.hpp"
#include "runtime/devices/process_state.hpp"
#include "runtime/execute/kernels.hpp"
#include "runtime/launch/arguments.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/store/problem_file.hpp"
#include "support/environment.hpp"
#include "support/warn.hpp"

namespace hone::detail {
namespace {

LaunchOptions with_environment(LaunchOptions options) {
  options.configs = configs_folder(options.configs);
  if (options.record.empty()) options.record = environment("HONE_RECORD");
  if (const std::string verify = environment("HONE_VERIFY"); !verify.empty()) {
    options.verify |= std::get<bool>(parse_setting("HONE_VERIFY", verify, false));
  }
  return options;
}

}  // namespace

Chooser::Chooser(Workload chosen_for, LaunchOptions given)
    : workload(std::move(chosen_for)),
      options(with_environment(std::move(given))),
      catalog_(workload, options) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only a failure to print could.
Chooser::~Chooser() {
  try {
    save_record();
  } catch (const Error& error) {
    warn(options.warn,
         fmt::format("the problems that had no exact match were not saved: {}", error.what()));
  }
}

Found Chooser::find(Context& context, const Settings& problem, RawArguments arguments,
                    bool needs_plan) {
  refuse_if_ending(context.info.backend);
  const auto objection = [&](const PlanData& plan) -> std::string {
    if (can_load_kernels(context, plan)) return broken_assumption(plan, arguments);
    return "its kernels are not embedded, and " +
           platform_of(context.info.backend).missing_toolchain();
  };
  return look_up(workload, problem, context.target(), options, catalog_, objection,
                 needs_plan || context.target().toolchain.empty());
}

void Chooser::announce(const Settings& problem, const Choice& choice) {
  if (choice.match == Match::exact || choice.match == Match::pinned) return;
  const unsigned bit = 1U << static_cast<unsigned>(choice.match);
  if ((announced_.fetch_or(bit) & bit) != 0) return;
  warn(options.warn,
       fmt::format(
           "{}: the match is '{}', not exact: {}. `hone tune` finds the best config{}",
           describe(workload, problem), to_string(choice.match), choice.note,
           choice.match == Match::stale ? ", and `hone tune --refresh` times this one again" : ""));
}

Chooser::Counter* Chooser::counter(const Settings& problem) {
  if (options.record.empty()) return nullptr;
  const std::string key = to_string(problem);
  const std::scoped_lock lock(mutex_);
  if (counting_process_.exchange(getpid()) != getpid()) {
    for (auto& inherited : misses_) inherited.second.count = 0;
  }
  if (misses_.size() >= max_recorded_problems && !misses_.contains(key)) return nullptr;
  Miss& miss = misses_[key];
  miss.problem = problem;
  return &miss.count;
}

void Chooser::save_record() {
  if (counting_process_ != getpid()) return;
  std::vector<RecordedProblem> problems;
  const std::scoped_lock lock(mutex_);
  for (auto& [key, miss] : misses_) {
    if (miss.count > 0) problems.push_back({workload.name(), miss.problem, miss.count});
  }
  if (problems.empty()) return;
  add_problems(options.record, problems);
  for (const RecordedProblem& saved : problems)
    misses_[to_string(saved.problem)].count -= saved.count;
}

}  // namespace hone::detail
