// hone report: tunings as one HTML page.

#include <fmt/format.h>

#include "runtime/store/json.hpp"
#include "support/file_kind.hpp"
#include "support/text.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/research/report_page.hpp"

namespace hone::cli {
namespace {

using detail::Json;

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
  detail::replace_file(output, report_page(tunings));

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
           {"tuning", "ID", "only this tuning of a journal, as `tune --json` names it"}},
          report};
}

}  // namespace hone::cli
