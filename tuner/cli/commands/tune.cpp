// hone tune: one problem, a sweep, a file of problems, or what is stored.

#include <fmt/core.h>

#include "dsl/describe/workload.hpp"
#include "runtime/store/json.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/cli/checks_text.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/cli/recordings.hpp"
#include "tuner/cli/shared_options.hpp"
#include "tuner/cli/stored.hpp"
#include "tuner/cli/tune_options.hpp"
#include "tuner/cluster/cluster.hpp"
#include "tuner/tuning/result_json.hpp"
#include "tuner/tuning/tuning.hpp"

namespace hone::cli {
namespace {

using detail::Json;

std::vector<Case> cases_to_tune(const Invocation& call, const DeviceInfo& device) {
  const bool refresh = call.flag("refresh");
  const int sources = int{call.has("problems")} + int{call.has("from-device")} +
                      int{!call.problem.empty() || call.file_case};
  if (sources > 1)
    throw UsageError("give a problem, --problems or --from-device, and only one of them");
  if (call.has("problems")) return recorded_cases(call, device, Unknown::pass_over);
  if (call.has("from-device")) return cases_of_device(call, device, call.text("from-device"));
  if (refresh && call.problem.empty() && !call.file_case) return cases_to_refresh(call, device);
  if (!call.subject.empty()) return call.cases(device);
  throw UsageError(fmt::format(
      "tune needs a workload, --problems, --from-device or --refresh; valid workloads: {}",
      detail::join(call.workload_names())));
}

Json result_json(const Case& which, const DeviceInfo& device, const TuneResult& result) {
  Json object = detail::to_json(result);
  if (result.default_config) return object;
  const DynamicSpace space = which.workload.space(which.problem, device);
  object["default"] = {{"config", detail::to_json(space.config(space.default_point()))},
                       {"time_us", nullptr}};
  return object;
}

void print_checks(const TuneResult& result) {
  if (!result.scalars.empty()) fmt::print("  {}\n", scalars_text(result.scalars));
  const auto passed = [&](const char* set) {
    return std::ranges::count(result.verified_on, set) > 0;
  };
  fmt::print("  {}{}{}\n", checks_text(result.reference, result.reference_config, result.compared),
             passed("second_run") ? "; also in a second run with no reset" : "",
             passed("wide") ? "; also on inputs with a wide range" : "");
}

void print_result(const Case& which, const TuneOptions& options, const TuneResult& result) {
  const auto line = [](const char* label, const Measured& measured) {
    fmt::print("  {:8}{} ± {}  {}\n", label, time_text(measured.time_us),
               time_text(measured.spread_us), to_string(measured.config));
  };
  fmt::print("{}: ", detail::describe(which.workload, which.problem));
  if (result.skipped) return fmt::print("tuned already\n");
  const TuneSeconds& s = result.seconds;
  fmt::print("tried {} configs and reused {} from the journal; {} failed\n", result.evaluated,
             result.reused, result.failed.total());
  fmt::print(
      "  seconds: setup {:.1f}, compile {:.1f}, verify {:.1f}, measure {:.1f}, idle {:.1f}, final "
      "{:.1f}; search {:.1f} alongside\n",
      s.setup, s.compile, s.verify, s.measure, s.idle, s.final, s.search);
  print_checks(result);
  if (options.shard) {
    if (result.best.time_us > 0) line("best", result.best);
    fmt::print(
        "  this is shard {} of {}, in {}. Merge the shards' journals, and tune on that one to hold "
        "the final\n",
        options.shard->index, options.shard->count, result.journal);
    return;
  }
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

struct Assignment {
  const detail::DeviceGroup* group;
  Case which;
};

std::vector<Assignment> assignments_of(const Invocation& call, const detail::Cluster& cluster) {
  std::vector<Assignment> assignments;
  for (const detail::DeviceGroup& group : cluster.groups()) {
    const std::vector<Case> cases = cases_to_tune(call, group.target.device);
    if (cases.empty())
      detail::say(fmt::format("there is nothing to tune on {}\n", group.target.device.name));
    for (const Case& which : cases) assignments.push_back({&group, which});
  }
  return assignments;
}

void lead(const Invocation& call, const detail::Cluster& cluster, const TuneOptions& options,
          ProgressLine& progress) {
  const std::vector<Assignment> assignments = assignments_of(call, cluster);
  // What is stored decides how many there are, and the shape of the output must not depend on that.
  const bool is_list = assignments.size() != 1 || call.has("problems") || call.has("from-device") ||
                       (options.refresh && call.problem.empty() && !call.file_case);
  Json results = Json::array();
  std::size_t failures = 0;
  bool all_bad_usage = true;
  detail::SweepFiles files;
  for (const auto& [group, which] : assignments) {
    if (Interrupts::seen()) break;
    const DeviceInfo& device = group->target.device;
    const int devices = group->evaluator->devices();
    detail::say(fmt::format(
        "tuning {} on {}{} ({}){}\n", detail::describe(which.workload, which.problem),
        devices > 1 ? fmt::format("{} x ", devices) : "", device.name, to_string(device.backend),
        assignments.size() > 1 ? fmt::format(", {} of {}", results.size() + 1, assignments.size())
                               : ""));
    Json& entry = results.emplace_back(Json{{"workload", which.workload.name()},
                                            {"problem", detail::to_json(which.problem)},
                                            {"device", device.name},
                                            {"devices", devices}});
    try {
      const TuneResult result = detail::tune_problem(
          which.workload, which.problem, options,
          {.target = group->target, .evaluator = *group->evaluator, .files = &files});
      progress.clear();
      entry.update(result_json(which, device, result));
      if (!call.flag("json")) print_result(which, options, result);
    } catch (const Error& error) {
      // One problem that cannot be tuned does not cost a sweep the others.
      if (!is_list) throw;
      options.warn(error.what());
      entry["error"] = error.what();
      ++failures;
      all_bad_usage &= dynamic_cast<const UsageError*>(&error) != nullptr;
    }
  }
  if (call.flag("json") && (is_list || !results.empty()))
    print_json(is_list ? Json{{"results", results}} : results[0]);
  if (Interrupts::seen()) throw Reported("interrupted; the same command goes on from the journal");
  if (failures > 0)
    throw Reported(
        fmt::format("{} of {} problems could not be tuned", failures, assignments.size()),
        all_bad_usage ? 2 : 1);
}

void tune(const Invocation& call) {
  TuneOptions options = tune_options(call);
  const Interrupts interrupts;
  ProgressLine progress;
  options.progress = [&](const TuneProgress& state) { progress.show(state); };
  options.warn = [&](const std::string& message) {
    progress.clear();
    detail::warn(message);
  };
  constexpr std::int64_t most_jobs = 1024;
  const auto jobs = static_cast<int>(std::min(call.integer("jobs", 1).value_or(0), most_jobs));
  if (options.shard && detail::is_mpi_rank())
    throw UsageError(
        "MPI ranks do not share a --shard. Leave it out, or give each rank its own and set "
        "HONE_MPI=0");
  detail::Cluster cluster({call.text("device"), jobs, !options.shard}, options.warn);
  if (!cluster.leads()) return void(cluster.serve());
  const std::shared_ptr<void> at_end(nullptr, [&](void*) { cluster.release(); });
  for (const std::string& note : call.notes) options.warn(note);
  lead(call, cluster, options, progress);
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
       {"timeout", "10s", "the longest that one run of a config may take"},
       {"compile-timeout", "2m",
        "the longest that one kernel may take to compile (default: 2m, or a --timeout that is "
        "longer or below 10s)"},
       {"seed", "N", "the strategy's seed (default: 0)"},
       {"journal", "FILE",
        "where trials are recorded and resumed from (default: in the cache folder)"},
       cache_option(),
       {"fix", "K=V,...", "search only configs with these values"},
       {"values", "K=A,B,...", "search only these values of a parameter; may be repeated"},
       prior_option(),
       tolerance_option(),
       reference_config_option(),
       {"reference-per", "K,...",
        "parameters that change the answer: each of their values gets a reference of its own"},
       no_verify_option(),
       {"objective", "EXPRESSION",
        "what to minimise, from the parameters and time_us (default: the time)"},
       {"maximize", "", "maximise the objective"},
       {"shard", "I/N", "search one of N disjoint parts of the space, from 0, for `merge` to join"},
       {"jobs", "N", "the number of compiling processes (default: by the number of cores)"},
       {"problems", "FILE", "tune the problems that a program has recorded, most frequent first"},
       {"from-device", "NAME", "tune every problem that is stored for another device"},
       {"refresh", "", "verify and time the stored configs again, without searching"},
       {"skip-tuned", "", "pass over problems that have an exact match"}},
      tune};
}

}  // namespace hone::cli
