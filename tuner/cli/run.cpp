// hone run: looks a problem up as production does, verifies it and times it.

#include <fmt/core.h>

#include "dsl/describe/workload.hpp"
#include "runtime/execute/timer.hpp"
#include "runtime/execute/verify.hpp"
#include "runtime/store/json.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace hone::cli {
namespace {

using detail::Json;

struct Outcome {
  Choice choice;
  Timing timing;
  Work work;
  /// Empty if the result is right.
  std::string mismatch;

  /// In units of 10^9 bytes a second.
  [[nodiscard]] double rate(double time_us) const {
    return time_us > 0 ? work.bytes / time_us / 1e3 : 0;
  }
};

Outcome run_case(const Case& which, const Stream& stream, const LaunchOptions& options,
                 const TimingOptions& timing) {
  const auto slots = detail::argument_slots(which.workload, which.problem);
  detail::check_memory(slots, stream.device().info());
  const auto binding = detail::Binder(which.workload, options).bind(stream.device(), which.problem);
  const detail::HostData data(slots);
  data.generate(which.workload, which.problem);
  const detail::Verifier verifier(which.workload, which.problem, stream, data);
  const detail::DeviceData buffers(stream, data);

  Outcome outcome{binding->choice(), {}, detail::work_of(which.workload, which.problem), ""};
  try {
    binding->call(stream, buffers.arguments());
    verifier.check(buffers.arguments());
    outcome.timing = binding->time(stream, timing, buffers.arguments());
  } catch (const WrongResult& error) {
    outcome.mismatch = error.what();
  }
  return outcome;
}

Json json_of(const Case& which, const Outcome& outcome, const Device& device, CacheState cache) {
  const Timing& timing = outcome.timing;
  const bool verified = outcome.mismatch.empty();
  Json result{{"workload", which.workload.name()},
              {"problem", detail::to_json(which.problem)},
              {"device", device.info().name},
              {"match", to_string(outcome.choice.match)},
              {"note", outcome.choice.note},
              {"config", detail::to_json(outcome.choice.config)},
              {"time_us", verified ? detail::microseconds(timing.median_us) : Json()},
              {"verified", verified},
              {"result", Json::object()}};
  if (!verified) {
    result["error"] = outcome.mismatch;
    return result;
  }
  result["spread_us"] = detail::microseconds(timing.spread_us);
  result["cache"] = to_string(cache);
  result["gb_per_s"] = {{"best", outcome.rate(timing.best_us)},
                        {"mean", outcome.rate(timing.mean_us)},
                        {"worst", outcome.rate(timing.worst_us)}};
  return result;
}

/// The fields of the first problem are the columns.
Table table_of(const std::vector<Case>& cases, const std::vector<Outcome>& outcomes, bool csv) {
  Table table(1);
  for (const auto& field : cases.front().problem) table[0].push_back(field.name);
  const auto headings =
      csv ? std::vector<std::string>{"match",         "verified",       "time_us", "best_gb_per_s",
                                     "mean_gb_per_s", "worst_gb_per_s", "config"}
          : std::vector<std::string>{"match",     "verified",   "median", "best GB/s",
                                     "mean GB/s", "worst GB/s", "config"};
  table[0].insert(table[0].end(), headings.begin(), headings.end());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Outcome& outcome = outcomes[i];
    const Timing& timing = outcome.timing;
    const bool verified = outcome.mismatch.empty();
    auto& row = table.emplace_back();
    for (const auto& field : cases.front().problem) {
      const Setting* value = cases[i].problem.find(field.name);
      row.push_back(value != nullptr ? to_string(*value) : "");
    }
    row.emplace_back(to_string(outcome.choice.match));
    row.emplace_back(verified ? "true" : "false");
    row.push_back(!verified ? ""
                  : csv     ? fmt::format("{:.3f}", timing.median_us)
                            : time_text(timing.median_us));
    for (const double time : {timing.best_us, timing.mean_us, timing.worst_us}) {
      row.push_back(verified ? fmt::format("{:.1f}", outcome.rate(time)) : "");
    }
    row.push_back(to_string(outcome.choice.config));
  }
  return table;
}

void run(const Invocation& call) {
  if (call.flag("json") && call.flag("csv")) throw UsageError("give --json or --csv, not both");
  constexpr std::int64_t most_repeats = 100'000;
  TimingOptions timing;
  timing.repeats =
      static_cast<int>(std::min(call.integer("repeats", 1).value_or(timing.repeats), most_repeats));
  const Stream stream{Device(call.text("device"))};
  const Device device = stream.device();
  timing.cache = detail::cache_state_for(device.info(), call.cache());
  const std::vector<Case> cases = call.cases(device.info());

  std::vector<Outcome> outcomes;
  Json results = Json::array();
  std::string mismatches;
  for (const Case& which : cases) {
    const Outcome& outcome =
        outcomes.emplace_back(run_case(which, stream, call.launch_options(), timing));
    results.push_back(json_of(which, outcome, device, *timing.cache));
    if (!outcome.mismatch.empty())
      mismatches += (mismatches.empty() ? "" : "\n") + outcome.mismatch;
  }

  if (call.flag("json")) {
    print_results(results);
  } else if (call.flag("csv")) {
    print_csv(table_of(cases, outcomes, true));
  } else {
    fmt::print("{} on {} ({}), {} runs with a {} cache; 1 GB/s is 10^9 bytes a second\n",
               call.subject, device.info().name, device.id(), timing.repeats,
               to_string(*timing.cache));
    print_table(table_of(cases, outcomes, false));
  }
  if (!mismatches.empty()) throw Reported("wrong result: " + mismatches);
}

}  // namespace

Command run_command() {
  return {"run",
          "Run a problem with its best known config, verify it and time it",
          Command::Subject::workload,
          {{"config", "K=V,...", "use this config; what it leaves out has its default"},
           {"strict", "", "fail unless the match is exact or pinned"},
           {"cache", "cold|warm",
            "empty the device's cache before each run, or not (default: cold on a GPU)"},
           {"repeats", "N", "the number of timed runs (default: 21)"},
           {"csv", "", "print the table as CSV"}},
          run};
}

}  // namespace hone::cli
