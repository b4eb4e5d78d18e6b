// hone report: tunings as one HTML page.

#include <fmt/format.h>

#include <cmath>

#include "runtime/compile/nvrtc.hpp"
#include "runtime/store/json.hpp"
#include "support/file_kind.hpp"
#include "support/text.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/research/bottleneck.hpp"
#include "tuner/research/report_page.hpp"

namespace hone::cli {
namespace {

using detail::Json;

/// From "cuBLAS=182us".
research::Peer peer_in(const std::string& text) {
  static const std::map<std::string, double> units{
      {"ns", 1e-3}, {"us", 1}, {"µs", 1}, {"ms", 1e3}, {"s", 1e6}};
  const std::size_t equals = text.rfind('='), end = text.find_last_of("0123456789.") + 1;
  const auto unit = units.find(detail::lower(detail::trim(std::string_view(text).substr(end))));
  if (equals != std::string::npos && equals > 0 && equals + 1 < end && unit != units.end()) {
    const double time =
        unit->second *
        std::get<double>(parse_setting("--peer", text.substr(equals + 1, end - equals - 1), 0.0));
    if (time > 0 && std::isfinite(time))
      return {std::string(detail::trim(text.substr(0, equals))), time};
  }
  throw UsageError(fmt::format(
      "--peer: expected NAME=TIME with a unit, such as cuBLAS=182us or mine=1.5ms, found '{}'",
      text));
}

/// A journal has the source alone, since a tuning should not wait for this.
void add_ptx(std::vector<research::Tuning>& tunings) {
  constexpr std::size_t most_with_ptx = 16;
  for (research::Tuning& tuning : tunings) {
    if (tuning.kernels.empty()) continue;
    if (tunings.size() > most_with_ptx) {
      tuning.ptx_note = fmt::format("A report of up to {} tunings has it. Use --tuning {}",
                                    most_with_ptx, tuning.id);
      continue;
    }
    try {
      const auto ptx = [&](const detail::KernelSource& own) {
        return detail::compile_to_ptx(own, tuning.architecture);
      };
      tuning.ptx = detail::join(tuning.kernels, ptx, "\n");
      tuning.ptx_note = fmt::format("compiled for this report by {}",
                                    detail::find_nvrtc(tuning.architecture).library->title());
    } catch (const Error& error) {
      tuning.ptx_note = error.what();
    }
  }
}

void report(const Invocation& call) {
  const std::string output = call.text("output", "report.html");
  detail::check_may_replace(output, detail::FileKind::other, call.files);
  std::vector<research::Tuning> tunings = research::read_tunings(call.files);
  if (call.has("tuning")) {
    const std::string ids = detail::join(tunings, [](const auto& tuning) { return tuning.id; });
    std::erase_if(tunings, [&](const auto& tuning) { return tuning.id != call.text("tuning"); });
    if (tunings.empty()) {
      throw UsageError(fmt::format("--tuning: there is no tuning '{}'; valid ids: {}",
                                   call.text("tuning"), ids));
    }
  }
  std::vector<research::Peer> peers;
  for (const std::string& text : call.all("peer")) peers.push_back(peer_in(text));
  const auto is_of_another = [&](const auto& own) {
    return own.workload != tunings[0].workload || own.problem != tunings[0].problem;
  };
  if (!peers.empty() && std::ranges::any_of(tunings, is_of_another))
    throw UsageError("--peer gives the time of one problem, so choose its tuning with --tuning");
  add_ptx(tunings);
  detail::replace_file(output, report_page(tunings, peers));

  Json summaries = Json::array();
  std::size_t trials = 0;
  for (const research::Tuning& tuning : tunings) {
    const research::Attempt* best = tuning.best();
    const std::size_t count =
        tuning.range ? tuning.range->tuned.found.trials : tuning.trials.size();
    trials += count;
    summaries.push_back(
        {{"workload", tuning.workload},
         {"device", tuning.device},
         {"trials", count},
         {"best", best == nullptr ? Json()
                                  : Json{{"config", detail::to_json(best->config)},
                                         {"time_us", detail::microseconds(*best->time_us)}}}});
    const auto [cause, sentence] =
        best != nullptr ? bottleneck_of(tuning, *best) : research::Bottleneck{};
    if (!sentence.empty()) summaries.back()["bound"] = {{"cause", cause}, {"sentence", sentence}};
  }
  print_receipt(output, call.flag("json")
                            ? detail::to_line({{"output", output}, {"tunings", summaries}})
                            : fmt::format("{}: {} trials of {}", output, trials,
                                          detail::counted(tunings.size(), "tuning")));
}

}  // namespace

Command report_command() {
  return {"report",
          "Turn journals, Kernel Tuner caches or T4 files into one HTML page",
          Command::Subject::files,
          {{"output", "FILE", "the page to write (default: report.html)"},
           {"peer", "NAME=TIME",
            "draw a line for another implementation's time, such as cuBLAS=182us; may be repeated"},
           {"tuning", "ID", "only this tuning of a journal, as `tune --json` names it"}},
          report};
}

}  // namespace hone::cli
