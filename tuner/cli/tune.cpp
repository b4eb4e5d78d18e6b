// hone tune: one problem, a sweep, a file of problems, or what is stored.

#include <fmt/core.h>

#include "dsl/describe/text.hpp"
#include "dsl/describe/workload.hpp"
#include "runtime/store/catalog.hpp"
#include "runtime/store/json.hpp"
#include "runtime/store/problem_file.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/cli/recordings.hpp"
#include "tuner/cli/stored.hpp"
#include "tuner/search/search.hpp"

namespace hone::cli {
namespace {

using detail::Json;

std::vector<Parameter> slice_of(const Invocation& call) {
  std::vector<Parameter> slice;
  for (const auto& [name, value] : parse_settings(detail::join(call.all("fix"), ",")))
    slice.push_back({name, {value}});
  for (const std::string& text : call.all("values")) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw UsageError(fmt::format("--values: expected name=a,b,c, found '{}'", text));
    const auto values = detail::split(text.substr(equals + 1), ',');
    slice.push_back(
        {std::string(detail::trim(text.substr(0, equals))), {values.begin(), values.end()}});
  }
  return slice;
}

TuneOptions options_of(const Invocation& call) {
  TuneOptions options{
      .budget = call.integer("budget", 1),
      .seconds = call.seconds("time"),
      .skip_if_tuned = call.flag("skip-tuned"),
      .refresh = call.flag("refresh"),
      .strategy = detail::find_strategy(call.text("strategy", "auto"), call.strategies).name,
      .seed = static_cast<std::uint64_t>(call.integer("seed", 0).value_or(0)),
      .cache = call.cache(),
      .configs = call.text("configs"),
      .journal = call.text("journal"),
      .slice = slice_of(call),
      .priors = load_priors(call),
      .strategies = call.strategies,
      .should_stop = Interrupts::seen};
  options.timeout_seconds = call.seconds("timeout").value_or(options.timeout_seconds);
  return options;
}

std::vector<Case> recorded_cases(const Invocation& call, const DeviceInfo& device) {
  const std::string path = call.text("problems");
  const auto known = call.workload_names();
  std::vector<Case> cases;
  for (const detail::RecordedProblem& item : detail::read_problems(path)) {
    if (std::ranges::find(known, item.workload) != known.end()) {
      cases.push_back(
          detail::reading(path, [&] { return call.case_of(item.workload, item.problem, device); }));
    } else if (call.subject.empty()) {
      detail::warn({}, fmt::format("{}: this program has no workload '{}', so {} is passed over",
                                   path, item.workload, to_string(item.problem)));
    }
  }
  return cases;
}

std::vector<Case> cases_to_tune(const Invocation& call, const DeviceInfo& device) {
  const bool refresh = call.flag("refresh");
  const int sources =
      int{call.has("problems")} + int{call.has("from-device")} + int{!call.problem.empty()};
  if (sources > 1)
    throw UsageError("give a problem, --problems or --from-device, and only one of them");
  if (call.has("problems")) return recorded_cases(call, device);
  if (call.has("from-device")) return cases_of_device(call, device, call.text("from-device"));
  if (refresh && call.problem.empty()) return cases_to_refresh(call, device);
  if (!call.subject.empty()) return call.cases(device);
  throw UsageError(fmt::format(
      "tune needs a workload, --problems, --from-device or --refresh; valid workloads: {}",
      detail::join(call.workload_names())));
}

Json measured_json(const std::optional<Measured>& measured) {
  if (!measured) return nullptr;
  return {{"config", detail::to_json(measured->config)},
          {"time_us", detail::microseconds(measured->time_us)},
          {"spread_us", detail::microseconds(measured->spread_us)}};
}

Json result_json(const Case& which, const DeviceInfo& device, const TuneResult& result) {
  const auto path = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  const Failures& failed = result.failed;
  const TuneSeconds& seconds = result.seconds;
  const DynamicSpace space = which.workload.space(which.problem, device);
  const Json untimed_default{{"config", detail::to_json(space.config(space.default_point()))},
                             {"time_us", nullptr}};
  return {
      {"best", measured_json(result.best)},
      {"general", measured_json(result.general)},
      {"default", result.default_config ? measured_json(result.default_config) : untimed_default},
      {"tie", result.tie},
      {"evaluated", result.evaluated},
      {"reused", result.reused},
      {"failed",
       {{"compile", failed.compile},
        {"launch", failed.launch},
        {"crash", failed.crash},
        {"timeout", failed.timeout},
        {"wrong", failed.wrong}}},
      {"saved", path(result.saved)},
      {"journal", path(result.journal)},
      {"skipped", result.skipped},
      {"stopped", result.stopped},
      {"seconds",
       {{"setup", seconds.setup},
        {"compile", seconds.compile},
        {"verify", seconds.verify},
        {"measure", seconds.measure},
        {"search", seconds.search},
        {"final", seconds.final}}}};
}

void print_result(const Case& which, const TuneResult& result) {
  const auto line = [](const char* label, const Measured& measured) {
    fmt::print("  {:8}{} ± {}  {}\n", label, time_text(measured.time_us),
               time_text(measured.spread_us), to_string(measured.config));
  };
  fmt::print("{}: ", detail::describe(which.workload, which.problem));
  if (result.skipped) return fmt::print("tuned already\n");
  const TuneSeconds& s = result.seconds;
  fmt::print("tried {} configs ({} failed) and reused {} from the journal\n", result.evaluated,
             result.failed.total(), result.reused);
  fmt::print(
      "  seconds: setup {:.1f}, waiting for compiles {:.1f}, verify {:.1f}, measure {:.1f}, final "
      "{:.1f}; search {:.1f} alongside\n",
      s.setup, s.compile, s.verify, s.measure, s.final, s.search);
  line("best", result.best);
  if (result.general && result.general->config != result.best.config)
    line("general", *result.general);
  if (result.default_config) line("default", *result.default_config);
  const std::string gain = !result.default_config
                               ? "the default config has no time"
                               : fmt::format("speed-up over the default: {:.2f}x{}",
                                             result.default_config->time_us / result.best.time_us,
                                             result.tie ? " (a tie)" : "");
  fmt::print("  {}; {}\n", gain,
             result.saved.empty() ? "the stored config is kept" : "saved to " + result.saved);
  std::fflush(stdout);
}

void tune(const Invocation& call) {
  TuneOptions options = options_of(call);
  const Device device(call.text("device"));
  const std::vector<Case> cases = cases_to_tune(call, device.info());
  if (cases.empty()) fmt::print(stderr, "there is nothing to tune on {}\n", device.info().name);

  // What is stored decides how many there are, and the shape of the output must not depend on that.
  const bool is_list = cases.size() != 1 || call.has("problems") || call.has("from-device") ||
                       (options.refresh && call.problem.empty());

  const Interrupts interrupts;
  ProgressLine progress;
  options.progress = [&](const TuneProgress& state) { progress.show(state); };
  options.warn = [&](const std::string& message) {
    progress.clear();
    detail::warn({}, message);
  };
  constexpr std::int64_t most_jobs = 1024;
  Tuner tuner(device, static_cast<int>(std::min(call.integer("jobs", 1).value_or(0), most_jobs)));

  Json results = Json::array();
  std::size_t failures = 0;
  bool all_bad_usage = true;
  for (const Case& which : cases) {
    if (Interrupts::seen()) break;
    fmt::print(stderr, "tuning {} on {} ({}){}\n", detail::describe(which.workload, which.problem),
               device.info().name, device.id(),
               cases.size() > 1 ? fmt::format(", {} of {}", results.size() + 1, cases.size()) : "");
    Json& entry = results.emplace_back(Json{{"workload", which.workload.name()},
                                            {"problem", detail::to_json(which.problem)},
                                            {"device", device.info().name}});
    try {
      const TuneResult result = tuner.tune(which.workload, which.problem, options);
      progress.clear();
      entry.update(result_json(which, device.info(), result));
      if (!call.flag("json")) print_result(which, result);
    } catch (const Error& error) {
      // One problem that cannot be tuned does not cost a sweep the others.
      if (!is_list) throw;
      options.warn(error.what());
      entry["error"] = error.what();
      ++failures;
      all_bad_usage &= dynamic_cast<const UsageError*>(&error) != nullptr;
    }
  }
  if (call.flag("json")) print_json(is_list ? Json{{"results", results}} : results[0]);
  if (Interrupts::seen()) throw Reported("interrupted; the same command goes on from the journal");
  if (failures > 0)
    throw Reported(fmt::format("{} of {} problems could not be tuned", failures, cases.size()),
                   all_bad_usage ? 2 : 1);
}

}  // namespace

Command tune_command() {
  return {
      "tune",
      "Search for a problem's best config, and save it",
      Command::Subject::optional_workload,
      {strategy_option(),
       {"budget", "N", "the most configs to try, failed and reused ones included"},
       {"time", "90s",
        "how long to search each problem (with no budget either, the strategy decides)"},
       {"timeout", "10s", "the longest that one config may take to compile, or to run"},
       {"seed", "N", "the strategy's seed (default: 0)"},
       {"journal", "FILE",
        "where trials are recorded and resumed from (default: in the cache folder)"},
       {"cache", "cold|warm",
        "empty the device's cache before each run, or not (default: cold on a GPU)"},
       {"fix", "K=V,...", "search only configs with these values"},
       {"values", "K=A,B,...", "search only these values of a parameter; may be repeated"},
       prior_option(),
       {"jobs", "N", "the number of compiling processes (default: by the number of cores)"},
       {"problems", "FILE", "tune the problems that a program has recorded, most frequent first"},
       {"from-device", "NAME", "tune every problem that is stored for another device"},
       {"refresh", "", "verify and time the stored configs again, without searching"},
       {"skip-tuned", "", "pass over problems that have an exact match"}},
      tune};
}

}  // namespace hone::cli
