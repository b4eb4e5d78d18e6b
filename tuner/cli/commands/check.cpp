// hone check: finds a plan's bugs on the host.

#include "dsl/check/check.hpp"

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "dsl/hardware/backends.hpp"
#include "runtime/store/json.hpp"
#include "support/text.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace hone::cli {
namespace {

using detail::Json;

constexpr std::int64_t max_sample = 1'000'000;

Json finding_json(const Finding& finding) {
  const bool placed = finding.line > 0, in_memory = !finding.memory.empty();
  return {{"kind", to_string(finding.kind)},
          {"message", finding.message},
          {"file", placed ? Json(finding.file) : Json()},
          {"line", placed ? Json(finding.line) : Json()},
          {"kernel", finding.kernel},
          {"block", finding.block},
          {"thread", finding.thread},
          {"memory", in_memory ? Json(finding.memory) : Json()},
          {"index", in_memory ? Json(finding.index) : Json()},
          {"target", to_string(finding.backend)},
          {"config", detail::to_json(finding.config)},
          {"configs", finding.configs}};
}

CheckOptions check_options(const Invocation& call) {
  CheckOptions options;
  const std::int64_t sample = call.integer("sample", 1).value_or(0);
  if (sample > max_sample) {
    throw UsageError(fmt::format("--sample {}: valid values are 1 to {}", sample, max_sample));
  }
  options.sample = static_cast<int>(sample);
  options.config = call.launch_options().pinned.value_or(Settings{});
  options.seed = call.integer("seed", 0).value_or(0);
  options.shuffle_blocks = call.flag("shuffle-blocks");
  options.max_operations = call.integer("max-operations", 1).value_or(options.max_operations);
  if (call.has("stages"))
    options.stages = detail::split(detail::join(call.all("stages"), ","), ',');
  if (call.has("target") || call.has("device")) options.devices = {call.described_device()};
  return options;
}

/// The sizes are tried on the workload as it is with no file open, since a file fixes them.
std::string advice(const Invocation& call, const Case& which, const CheckOptions& options,
                   const DeviceInfo& device) {
  const Workload plain = call.case_of(which.workload.name(), which.problem, device).workload;
  const Settings sizes = checker::smaller_sizes(plain, which.problem, options);
  if (sizes.empty()) return "a smaller problem";
  return detail::join(
      sizes,
      [](const auto& size) { return "--" + option_name(size.name) + " " + to_string(size.value); },
      " ");
}

void check_cases(const Invocation& call) {
  if (call.file_case) throw checker::hand_written(call.file_case->workload.name());
  const CheckOptions options = check_options(call);
  const DeviceInfo device =
      options.devices.empty() ? detail::profile_of(detail::preferred_backend) : options.devices[0];
  Json results = Json::array();
  std::size_t bugs = 0;
  for (const Case& which : call.cases(device)) {
    const std::string what = detail::describe(which.workload, which.problem);
    CheckResult result;
    try {
      result = checker::check_problem(which.workload, which.problem, options);
    } catch (const checker::TooLarge& error) {
      throw UsageError(fmt::format("{} is too large to check: {}; try {}", what, error.what(),
                                   advice(call, which, options, device)));
    }
    bugs += result.findings.size();
    Json findings = Json::array();
    for (const Finding& finding : result.findings) findings.push_back(finding_json(finding));
    results.push_back({{"workload", which.workload.name()},
                       {"problem", detail::to_json(which.problem)},
                       {"ok", result.ok()},
                       {"checked", result.checked},
                       {"skipped", result.skipped},
                       {"errors", findings}});
    if (!call.flag("json"))
      fmt::print("{}:{}{}\n", what, result.ok() ? " " : "\n", to_string(result));
  }
  if (call.flag("json")) print_results(results);
  if (bugs > 0) throw Reported("the check found " + detail::counted(bugs, "bug"));
}

}  // namespace

Command check_command() {
  return {
      "check",
      "Interpret a plan on the host, and find its races, bad accesses and wrong results",
      Command::Subject::workload,
      {{"config", "K=V,...", "check this config; with --sample, keep these values fixed"},
       {"sample", "N", "check the default config and random ones, N in all for each target"},
       {"seed", "N", "the seed of the sample, and of the order of blocks and warps (default: 0)"},
       {"shuffle-blocks", "", "run every kernel's blocks in a seeded order"},
       {"target", detail::join(target_names(), "|"),
        "check only the form for that profile: cuda is an H100, and opencl plain OpenCL 1.2"},
       {"stages", "A,B,...", "run these stages (default: prepare,main,finish)"},
       {"max-operations", "N", "the limit for one config, over all threads (default: 2e9)"}},
      check_cases};
}

}  // namespace hone::cli
