// hone bench: times problems as `hone run` does, and keeps the results under a label.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cmath>
#include <cstdio>

#include "dsl/describe/workload.hpp"
#include "support/output_file.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/cli/run_case.hpp"
#include "tuner/cli/shared_options.hpp"
#include "tuner/cli/stored.hpp"
#include "tuner/research/results.hpp"

namespace hone::cli {
namespace {

using detail::Json;
using research::BenchRow;

constexpr std::int64_t default_rounds = 5;

std::string utc_now() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

/// The first line that a git command prints, or "" if there is no git or no repository.
std::string ask_git(const std::string& words) {
  FILE* pipe = popen(("git --no-optional-locks " + words + " 2>/dev/null").c_str(), "r");
  if (pipe == nullptr) return "";
  std::array<char, 256> line{};
  const bool has_line = std::fgets(line.data(), line.size(), pipe) != nullptr;
  pclose(pipe);
  return has_line ? std::string(detail::trim(line.data())) : "";
}

std::string label_of(const Invocation& call) {
  if (call.has("label")) {
    std::string label(detail::trim(call.text("label")));
    if (label.empty()) throw UsageError("--label cannot be empty");
    return label;
  }
  const std::string revision = ask_git("rev-parse --verify --short=12 HEAD");
  if (revision.empty()) return utc_now();
  return revision + (ask_git("status --porcelain --untracked-files=no").empty() ? "" : "-dirty");
}

/// The median of the rounds' times, and its standard error. Each round has buffers of its own, so
/// the rounds can differ by more than their runs predict, and the larger estimate is taken.
struct Estimate {
  double time_us = 0, spread_us = 0, error_us = 0;
  std::int64_t repeats = 0;

  explicit Estimate(const std::vector<Timing>& rounds) {
    // The standard error of a normal sample's median, over that of its mean.
    constexpr double median_penalty = 1.2533;
    const auto count = static_cast<double>(rounds.size());
    std::vector<double> times;
    for (const Timing& round : rounds) {
      times.push_back(round.median_us);
      spread_us += round.spread_us / count;
      repeats += std::max(round.repeats, 1);
    }
    const Timing between = Timing::of(times);
    time_us = between.median_us;
    double squares = 0;
    for (const double time : times) squares += (time - between.mean_us) * (time - between.mean_us);
    const double variance_between = count > 1 ? squares / (count - 1) / count : 0;
    const double variance_within = spread_us * spread_us / static_cast<double>(repeats);
    error_us = median_penalty * std::sqrt(std::max(variance_between, variance_within));
  }
};

class Bench {
 public:
  explicit Bench(const Invocation& call)
      : label_(label_of(call)),
        rounds_(call.integer("rounds", 1).value_or(default_rounds)),
        options_(call.launch_options()),
        stream_(Device(call.text("device"))),
        timing_(timing_options(call, device())) {}

  [[nodiscard]] const DeviceInfo& device() const { return stream_.device().info(); }

  /// A problem that is wrong, or that the device refuses, gives a row with its `failure`.
  [[nodiscard]] Json measure(const Case& which, ProgressLine& progress) const {
    std::vector<Timing> timings;
    Outcome outcome;
    std::string failure;
    LaunchOptions options = options_;
    options.warn = [&](const std::string& message) {
      if (!timings.empty()) return;  // The first round has said it.
      progress.clear();
      detail::warn(message);
    };
    try {
      while (std::ssize(timings) < rounds_ && failure.empty()) {
        outcome = run_case(which, stream_, options, timing_);
        failure = outcome.mismatch;
        timings.push_back(outcome.timing);
      }
    } catch (const CompileError& error) {
      failure = error.what();
    } catch (const DeviceError& error) {
      failure = error.what();
    }
    const Estimate estimate(failure.empty() ? timings : std::vector<Timing>(1));
    const auto time = [&](double us) {
      return failure.empty() ? detail::microseconds(us) : Json();
    };
    const auto rate = [&](double amount) {
      const bool known = amount > 0 && estimate.time_us > 0;
      return known ? Json(std::round(amount / estimate.time_us) / 1e3) : Json();
    };
    return {{"label", label_},
            {"date", utc_now()},
            {"workload", which.workload.name()},
            {"problem", detail::to_json(which.problem)},
            {"device", device().name},
            {"backend", to_string(device().backend)},
            {"cache", to_string(*timing_.cache)},
            {"match", timings.empty() ? Json() : Json(to_string(outcome.choice.match))},
            {"config", detail::to_json(outcome.choice.config)},
            {"time_us", time(estimate.time_us)},
            {"spread_us", time(estimate.spread_us)},
            {"error_us", time(estimate.error_us)},
            {"repeats", failure.empty() ? estimate.repeats : 0},
            {"gb_per_s", rate(outcome.work.bytes)},
            {"gop_per_s", rate(outcome.work.operations)},
            {"verified", failure.empty() && outcome.checked},
            {"failure", failure.empty() ? Json() : Json(failure.substr(0, failure.find('\n')))}};
  }

 private:
  std::string label_;
  std::int64_t rounds_;
  LaunchOptions options_;
  Stream stream_;
  TimingOptions timing_;
};

std::vector<Case> cases_to_bench(const Invocation& call, const DeviceInfo& device) {
  if (!call.has("problems")) return call.cases(device);
  if (!call.problem.empty()) throw UsageError("give a problem or --problems, not both");
  std::vector<Case> cases = recorded_cases(call, device, Unknown::refuse);
  if (cases.empty())
    throw UsageError(fmt::format("{}: holds no problem to time", call.text("problems")));
  return cases;
}

/// Labels and problems come in the order of their first rows, and a cell is the last that fits it.
struct Pivot {
  std::vector<std::string> labels, columns;
  std::map<std::pair<std::size_t, std::size_t>, std::optional<double>> times;

  explicit Pivot(const std::vector<BenchRow>& rows) {
    const bool mixed = std::ranges::any_of(
        rows, [&](const BenchRow& row) { return row.conditions != rows[0].conditions; });
    std::map<std::string, std::size_t> label_at, column_at;
    for (const BenchRow& row : rows) {
      const std::string on = mixed ? " on " + row.conditions : "";
      const auto label = label_at.try_emplace(row.label, labels.size());
      const auto column = column_at.try_emplace(row.problem_key() + on, columns.size());
      if (label.second) labels.push_back(row.label);
      if (column.second) columns.push_back(row.title() + on);
      times[{label.first->second, column.first->second}] = row.time_us;
    }
    constexpr std::size_t most_cells = 10'000'000;
    if (labels.size() * columns.size() <= most_cells) return;
    throw UsageError(fmt::format("{} labels by {} problems are above the limit of {} cells",
                                 labels.size(), columns.size(), most_cells));
  }

  [[nodiscard]] std::optional<double> time(std::size_t label, std::size_t column) const {
    const auto found = times.find({label, column});
    return found != times.end() ? found->second : std::nullopt;
  }
};

void print_pivot(const Invocation& call, const Pivot& pivot) {
  Table table{{"label"}};
  table[0].insert(table[0].end(), pivot.columns.begin(), pivot.columns.end());
  Json rows = Json::array();
  for (std::size_t label = 0; label < pivot.labels.size(); ++label) {
    table.push_back({pivot.labels[label]});
    Json times = Json::array();
    for (std::size_t column = 0; column < pivot.columns.size(); ++column) {
      const std::optional<double> time = pivot.time(label, column);
      times.push_back(time ? Json(*time) : Json());
      table.back().push_back(!time              ? ""
                             : call.flag("csv") ? fmt::format("{:.3f}", *time)
                                                : time_text(*time));
    }
    rows.push_back({{"label", pivot.labels[label]}, {"time_us", times}});
  }
  if (call.flag("json")) return print_json({{"columns", pivot.columns}, {"rows", rows}});
  call.flag("csv") ? print_csv(table) : print_table(table);
}

void print_rows(const Invocation& call, const Json& rows) {
  if (call.flag("json")) return print_results(rows);
  if (call.flag("csv")) return fmt::print("{}", research::results_csv(rows));
  const BenchRow first = research::bench_row(rows[0]);
  fmt::print("{} on {}\n", first.label, first.conditions);
  Table table{{"problem", "time", "error", "spread", "GB/s", "Gop/s", "match"}};
  for (const Json& row : rows) {
    const auto shown = [&](const char* key, bool is_time) {
      if (row[key].is_null()) return std::string();
      return is_time ? time_text(row[key]) : fmt::format("{:.1f}", row[key].get<double>());
    };
    table.push_back({research::bench_row(row).title(), shown("time_us", true),
                     shown("error_us", true), shown("spread_us", true), shown("gb_per_s", false),
                     shown("gop_per_s", false),
                     row["failure"].is_null() ? row["match"].get<std::string>() : "failed"});
  }
  print_table(table);
}

void bench(const Invocation& call) {
  if (call.flag("json") && call.flag("csv")) throw UsageError("give --json or --csv, not both");
  const std::string path = call.text("results");
  // A file that cannot take the rows is found out before any time is spent.
  const bool only_reads = call.subject.empty() && !call.has("problems");
  const detail::Descriptor stream = only_reads ? detail::Descriptor() : detail::open_stream(path);
  auto stored = call.has("results") && !stream ? research::read_results(path) : std::nullopt;
  if (only_reads) {
    if (!call.flag("pivot") || !call.has("results")) {
      throw UsageError(fmt::format(
          "bench needs a workload, --problems, or --pivot with --results; valid workloads: {}",
          detail::join(call.workload_names())));
    }
    if (!stored) throw UsageError(fmt::format("{}: there is no such file", path));
    return print_pivot(call, Pivot(*stored));
  }
  if (call.has("results")) detail::prepare_folder_of(path);
  for (const std::string& note : call.notes) detail::warn(note);

  const Bench timer(call);
  std::vector<BenchRow> all = std::move(stored).value_or(std::vector<BenchRow>{});
  Json rows = Json::array();
  std::vector<std::string> failures;
  const std::vector<Case> cases = cases_to_bench(call, timer.device());
  ProgressLine progress;
  for (const Case& which : cases) {
    progress.show(fmt::format("timing {}, {} of {}",
                              detail::describe(which.workload, which.problem), rows.size() + 1,
                              cases.size()));
    const Json& row = rows.emplace_back(timer.measure(which, progress));
    if (call.has("results")) research::append_result(path, row);
    all.push_back(research::bench_row(row));
    if (!row["failure"].is_null()) failures.push_back(row["failure"]);
  }
  progress.clear();
  call.flag("pivot") ? print_pivot(call, Pivot(all)) : print_rows(call, rows);
  if (!failures.empty()) throw Reported(detail::join(failures, "\n"));
}

}  // namespace

Command bench_command() {
  return {"bench",
          "Time a list of problems, and keep the results under a label",
          Command::Subject::optional_workload,
          {{"results", "FILE", "append the rows to this CSV or JSON file"},
           {"label", "TEXT", "what the rows are known by (default: the git revision)"},
           {"problems", "FILE", "time the problems of this file, which may name several workloads"},
           {"rounds", "N", "how often each problem is set up, verified and timed (default: 5)"},
           {"repeats", "N", "the timed runs of a round (default: 21)"},
           config_option(),
           strict_option(),
           cache_option(),
           {"pivot", "", "print a row for each label and a column for each problem, --results too"},
           csv_option()},
          bench};
}

}  // namespace hone::cli
