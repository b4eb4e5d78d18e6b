// hone tune: one problem, a sweep, a range, a file of problems, or what is stored or declared.

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "runtime/launch/placed_range.hpp"
#include "runtime/store/json.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/cli/agenda.hpp"
#include "tuner/cli/checks_text.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/cli/recordings.hpp"
#include "tuner/cli/shared_options.hpp"
#include "tuner/cli/tune_options.hpp"
#include "tuner/cluster/cluster.hpp"
#include "tuner/tuning/result_json.hpp"
#include "tuner/tuning/tuning.hpp"

namespace hone::cli {
namespace {

using detail::Json;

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
  if (passed("given")) fmt::print("  the inputs are the captured ones\n");
  fmt::print("  {}{}{}\n", checks_text(result.reference, result.reference_config, result.compared),
             passed("second_run") ? "; also in a second run with no reset" : "",
             passed("wide") ? "; also on inputs with a wide range" : "");
}

/// As many to a line as fit.
void print_metrics(const Settings& metrics) {
  constexpr std::size_t width = 88;
  std::vector<std::string> lines;
  for (const auto& [name, value] : metrics) {
    if (name == "time_us") continue;
    const std::string item = fmt::format("{} = {:.6g}", name, std::get<double>(value));
    const bool fits = !lines.empty() && lines.back().size() + item.size() < width;
    (fits ? lines.back() += ", " : lines.emplace_back()) += item;
  }
  for (const std::string& line : lines) fmt::print("  {:8}{}\n", "", line);
}

void print_result(const Case& which, const TuneOptions& options, const TuneResult& result) {
  const auto line = [](const char* label, const Measured& measured) {
    fmt::print("  {:8}{} ± {}  {}\n", label, time_text(measured.time_us),
               time_text(measured.spread_us), to_string(measured.config));
    print_metrics(measured.metrics);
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
  for (std::size_t i = 1; i < result.front.size(); ++i) line("front", result.front[i]);
  if (result.general && result.general->config != result.best.config)
    line("general", *result.general);
  if (result.default_config) line("default", *result.default_config);
  const std::string gain = !result.default_config
                               ? "the default config has no time"
                               : fmt::format("speed-up over the default: {:.2f}x{}",
                                             result.default_config->time_us / result.best.time_us,
                                             result.tie ? " (a tie)" : "");
  fmt::print("  {}; {}\n", gain,
             !result.saved.empty()                     ? "saved to " + result.saved
             : result.stopped && !result.front.empty() ? "nothing is saved"
                                                       : "the stored config is kept");
  if (!result.front.empty() && !result.saved.empty()) {
    fmt::print("  it stands beside the problem's own entry; `run --objective '{}'` takes it\n",
               options.pareto.empty() ? options.objective->name : options.pareto.back().name);
  }
  std::fflush(stdout);
}

void print_result(const Workload& workload, const RangeResult& result) {
  fmt::print("{} {}: ", workload.name(), detail::describe(result.range));
  if (result.skipped) return fmt::print("tuned already\n");
  fmt::print("{} on {} in {:.0f} s, and {} from the journal; {} failed\n",
             detail::counted(result.evaluated, "trial"),
             detail::counted(result.problems, "problem"), result.seconds, result.reused,
             result.failed.total());
  for (std::size_t i = 0; i < result.configs.size(); ++i)
    fmt::print("  {:3}  {}\n", i, to_string(result.configs[i]));
  if (const auto& held = result.held_out) {
    fmt::print(
        "  on {} held out, the selector reached {:.3f} of the best speed known, and {:.3f} at "
        "worst\n",
        detail::counted(held->problems, "problem"), held->mean, held->worst);
  }
  fmt::print("  {}{}\n", result.kept ? "the stored configs are right, and stay; " : "",
             result.saved.empty() ? "the stored range is kept" : "saved to " + result.saved);
  std::fflush(stdout);
}

/// Goes through the agenda of each model of device.
class Lead {
 public:
  Lead(const Invocation& call, const TuneOptions& options, ProgressLine& progress)
      : call_(call), options_(options), progress_(progress) {}

  void run(const detail::Cluster& cluster) {
    std::vector<Agenda> agendas;
    for (const detail::DeviceGroup& group : cluster.groups()) {
      const Agenda& agenda = agendas.emplace_back(agenda_for(call_, group.target.device));
      total_ += agenda.ranges.size() + agenda.cases.size();
      if (agenda.ranges.empty() && agenda.cases.empty())
        detail::say(fmt::format("there is nothing to tune on {}\n", group.target.device.name));
    }
    // What is stored decides how many there are, and the shape of the output must not depend on
    // that.
    is_list_ = total_ != 1 || tunes_a_list(call_);
    for (std::size_t i = 0; i < agendas.size(); ++i) {
      tune_ranges(cluster.groups()[i], agendas[i].ranges);
      const auto& [ranges, cases, captures] = agendas[i];
      for (std::size_t k = 0; k < cases.size(); ++k)
        tune_case(cluster.groups()[i], cases[k], captures.empty() ? nullptr : &captures[k]);
    }
    if (call_.flag("json")) print_all();
    if (Interrupts::seen())
      throw Reported("interrupted; the same command goes on from the journal");
    if (failures_ > 0)
      throw Reported(fmt::format("{} of {} problems could not be tuned", failures_, total_),
                     all_bad_usage_ ? 2 : 1);
  }

 private:
  void print_all() const {
    if (!is_list_ && ranges_.empty() && results_.empty()) return;
    if (!is_list_) return print_json(ranges_.empty() ? results_[0] : ranges_[0]);
    Json all{{"results", results_}};
    if (!ranges_.empty()) all["ranges"] = ranges_;
    print_json(all);
  }

  /// Adds an entry to the list, which `tune` completes.
  void attempt(const detail::DeviceGroup& group, const Workload& workload, const Settings& problem,
               Json& list, const std::function<Json(const detail::TuningSetup&)>& tune) {
    if (Interrupts::seen()) return;
    const DeviceInfo& device = group.target.device;
    const int devices = group.evaluator->devices();
    const std::size_t number = ranges_.size() + results_.size() + 1;
    detail::say(fmt::format("tuning {} on {}{} ({}){}\n", detail::describe(workload, problem),
                            devices > 1 ? fmt::format("{} x ", devices) : "", device.name,
                            to_string(device.backend),
                            total_ > 1 ? fmt::format(", {} of {}", number, total_) : ""));
    Json& entry = list.emplace_back(Json{{"workload", workload.name()},
                                         {"problem", detail::to_json(problem)},
                                         {"device", device.name},
                                         {"devices", devices}});
    try {
      entry.update(tune({.target = group.target, .evaluator = *group.evaluator, .files = &files_}));
    } catch (const Error& error) {
      // One problem that cannot be tuned does not cost a sweep the others.
      if (!is_list_) throw;
      options_.warn(error.what());
      entry["error"] = error.what();
      ++failures_;
      all_bad_usage_ &= dynamic_cast<const UsageError*>(&error) != nullptr;
    }
  }

  void tune_case(const detail::DeviceGroup& group, const Case& which,
                 const detail::CaptureFile* capture) {
    attempt(group, which.workload, which.problem, results_, [&](detail::TuningSetup setup) {
      if (capture != nullptr) {
        setup.inputs = [&](const detail::HostData& data) {
          capture->read(data.slots(), [&](std::size_t slot) { return data.initial(slot); });
        };
      }
      const TuneResult result =
          detail::tune_problem(which.workload, which.problem, options_, setup);
      progress_.clear();
      if (!call_.flag("json")) print_result(which, options_, result);
      return result_json(which, group.target.device, result);
    });
  }

  void tune_ranges(const detail::DeviceGroup& group, const std::vector<detail::RangeTask>& tasks) {
    const std::size_t before = ranges_.size();
    detail::share_among(
        tasks, options_, [&](const detail::RangeTask& task, const TuneOptions& own) {
          RangeResult result;
          const std::size_t done = ranges_.size();
          attempt(group, task.workload, detail::as_settings(task.range), ranges_,
                  [&](const detail::TuningSetup& setup) {
                    result = detail::tune_task(task, own, setup);
                    progress_.clear();
                    if (!call_.flag("json")) print_result(task.workload, result);
                    return detail::to_json(result);
                  });
          if (ranges_.size() > done)
            ranges_.back()["problem"] =
                detail::to_json(result.configs.empty() ? task.range.problem : result.range.problem);
          return result.evaluated + result.reused;
        });
    const std::size_t left = tasks.size() - (ranges_.size() - before);
    if (left == 0 || Interrupts::seen()) return;
    options_.warn(fmt::format(
        "the time or the budget ended with {} left. The same command with --skip-tuned goes on",
        detail::counted(left, "range")));
  }

  const Invocation& call_;
  const TuneOptions& options_;
  ProgressLine& progress_;
  detail::SweepFiles files_;
  Json ranges_ = Json::array(), results_ = Json::array();
  std::size_t total_ = 0, failures_ = 0;
  bool is_list_ = false, all_bad_usage_ = true;
};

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
  Lead(call, options, progress).run(cluster);
}

}  // namespace

Command tune_command() {
  return {
      "tune",
      "Search for a problem's best config, or a range's few best, and save the result",
      Command::Subject::optional_workload,
      {strategy_option(),
       {"budget", "N", "the most configs to try, failed and reused ones included"},
       {"time", "90s",
        "how long to search each problem, or all the ranges (with no budget either, the strategy "
        "decides)"},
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
       {"metric", "NAME=EXPRESSION",
        "a number for each trial, from the parameters, time_us and earlier metrics; may be "
        "repeated"},
       {"objective", "EXPRESSION",
        "what to minimise, from the parameters, time_us and the metrics (default: the time)"},
       {"maximize", "", "maximise the objective"},
       {"observe", "NAME,...",
        "add the metrics of energy, counters, error or resources, or one of CUPTI's"},
       {"observe-every-trial", "",
        "take energy and counters of every trial, and not only of those that can win"},
       {"pareto", "A,B",
        "find the configs that no other beats in both metrics; max:NAME maximises one"},
       {"capture", "FILE",
        "tune on the data that a program has saved with HONE_CAPTURE; a folder gives all of its "
        "own"},
       {"shard", "I/N", "search one of N disjoint parts of the space, from 0, for `merge` to join"},
       {"jobs", "N", "the number of compiling processes (default: by the number of cores)"},
       {"problems", "FILE", "tune the problems that a program has recorded, most frequent first"},
       {"from-device", "NAME", "tune every problem and range that is stored for another device"},
       {"refresh", "", "verify and time the stored configs again, without searching"},
       {"skip-tuned", "",
        "pass over problems that have an exact match, and ranges that are current"},
       {"all", "", "tune the ranges that the workloads declare, the most valuable first"},
       {"kernels", "N",
        "the most configs of a range, whose sizes are LOW..HIGH (default: 16). With --problems, it "
        "tunes them as ranges"},
       {"min-bytes", "N", "leave out of a range the problems whose buffers hold less"},
       {"max-bytes", "N", "and those whose buffers hold more"}},
      tune};
}

}  // namespace hone::cli
