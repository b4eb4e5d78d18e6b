#include "runtime/launch/chooser.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "dsl/describe/workload.hpp"
#include "dsl/tiles/model/model.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/devices/platform.hpp"
#include "runtime/devices/process_state.hpp"
#include "runtime/execute/kernels.hpp"
#include "runtime/launch/arguments.hpp"
#include "runtime/launch/fronts.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/store/problem_file.hpp"
#include "support/environment.hpp"
#include "support/warn.hpp"

namespace hone::detail {
namespace {

/// The caller's own, else the variable's, else the default.
std::int64_t count_from(std::optional<std::int64_t> given, const char* variable,
                        std::int64_t usual) {
  if (const std::string text = environment(variable); !given && !text.empty())
    given = std::get<std::int64_t>(parse_setting(variable, text, std::int64_t{}));
  if (given.value_or(0) >= 0) return given.value_or(usual);
  throw UsageError(fmt::format("{}, and its option of a launcher, must be 0 or more", variable));
}

LaunchOptions with_environment(LaunchOptions options) {
  check_limits(options);
  LaunchOptions::Capture& capture = options.capture;
  if (capture.folder.empty()) capture.folder = environment("HONE_CAPTURE");
  if (!capture.folder.empty()) {
    capture.max_bytes = count_from(capture.max_bytes, "HONE_CAPTURE_BYTES", std::int64_t{4} << 30);
    capture.after = count_from(capture.after, "HONE_CAPTURE_AFTER", 0);
  }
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
      catalog(workload, options) {}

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
                    std::span<const std::int64_t> symbols) {
  refuse_if_ending(context.info.backend);
  const auto objection = [&](const PlanData& plan) -> std::string {
    if (can_load_kernels(context, plan)) return broken_assumption(plan, arguments);
    return "its kernels are not embedded, and " +
           platform_of(context.info.backend).missing_toolchain(context.info.architecture);
  };
  if (!workload.model().has_symbols || !may_reuse_plans(context.info))
    return look_up(workload, problem, context.target(), options, catalog, {objection});

  const Coordinates place = workload.model().coordinates(problem);
  const std::span own(place.symbols.data(), place.symbol_count);
  const auto trace = [&](const Settings& config, bool as_tuned) {
    const Fitting fitting =
        fit(context, problem, config, as_tuned || symbols.empty() ? own : symbols, as_tuned);
    return fitting.traced->plan.resized(fitting.numbers);
  };
  return look_up(workload, problem, context.target(), options, catalog, {objection, trace});
}

bool Chooser::may_reuse_plans(const DeviceInfo& device) {
  if (functions_vary_) return false;
  const auto digest = workload.model().functions_digest(device);
  if (digest && digest->empty()) return true;
  const std::scoped_lock lock(mutex_);
  if (digest && functions_digest_.empty()) functions_digest_ = *digest;
  if (digest != functions_digest_) functions_vary_ = true;
  return !functions_vary_;
}

ConfigPlans& Chooser::plans_of(const Context& context, const Settings& config) {
  std::pair key(&context, key_of(config));
  const std::scoped_lock lock(mutex_);
  return plans_[std::move(key)];
}

Chooser::Fitting Chooser::fit(Context& context, const Settings& problem, const Settings& config,
                              std::span<const std::int64_t> symbols, bool afresh) {
  ConfigPlans& plans = plans_of(context, config);
  FormulaRoom numbers;
  std::shared_ptr<TracedPlan> traced = plans.serving(symbols, numbers);
  if (!traced || afresh) {
    const auto* tiles = dynamic_cast<const tiling::TileModel*>(&workload.model());
    const Workload as_launched =
        tiles != nullptr
            ? Workload(new tiling::TileModel(tiles->definition, {symbols.begin(), symbols.end()}))
            : workload;
    PlanData plan = make_plan(as_launched, problem, config, context.info);
    plan.check_limits(context.info);
    if (!plan.formulas.evaluate(symbols, numbers))
      throw InternalError("a plan does not serve the sizes that it was traced with");
    const bool is_new = !traced && !plan.baked;
    traced = std::make_shared<TracedPlan>(context, std::move(plan));
    if (is_new && plans.add(traced)) {
      note_eviction(fmt::format(
          "a config keeps {} plans, and each serves few sizes. Use fixed() on fewer Sizes",
          ConfigPlans::most_kept));
    }
  }
  const auto count = std::ssize(traced->plan.formulas.steps);
  return {std::move(traced), {numbers.begin(), numbers.begin() + count}};
}

void Chooser::announce(const Settings& problem, const Found& found) {
  catalog.keep_parsed();
  if (!found.warning.empty() && !has_warned_of_space_.exchange(true))
    warn(options.warn, fmt::format("{}: {}", describe(workload, problem), found.warning));
  if (found.misses_wish && !has_warned_of_wish_.exchange(true)) {
    warn(options.warn, fmt::format("{}: no config is saved for {}, so it goes by the time",
                                   describe(workload, problem), describe_wish(options)));
  }
  const Choice& choice = found.choice;
  if (choice.match == Match::exact || choice.match == Match::pinned ||
      (choice.match == Match::range && !found.is_stale))
    return;
  const unsigned bit = 1U << static_cast<unsigned>(choice.match);
  if ((announced_.fetch_or(bit) & bit) != 0) return;
  warn(options.warn,
       fmt::format("{}: the match is '{}', not exact: {}. `hone tune` finds the best config{}",
                   describe(workload, problem), to_string(choice.match), choice.note,
                   found.is_stale ? ", and `hone tune --refresh` times this one again" : ""));
}

void Chooser::warn_of_capture(const std::string& message) {
  if (!has_warned_of_capture_.exchange(true)) warn(options.warn, message);
}

void Chooser::note_eviction(const std::string& advice) {
  constexpr std::size_t too_many = 256;
  if (++evictions_ != too_many) return;
  warn(options.warn,
       fmt::format("{}: its launcher keeps dropping problems, and binds each again when "
                   "it returns: {}",
                   workload.name(), advice));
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
