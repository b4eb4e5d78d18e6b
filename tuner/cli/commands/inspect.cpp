// The commands that only look: devices, list, space and emit.

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "runtime/compile/nvrtc.hpp"
#include "runtime/devices/find_device.hpp"
#include "runtime/launch/lookup.hpp"
#include "runtime/store/json.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace hone::cli {
namespace {

using detail::Json;
using detail::to_json;

Option target_option() {
  return {"target", detail::join(target_names(), "|"),
          "use a built-in profile, and no device: cuda is an H100, and opencl plain OpenCL 1.2"};
}

void devices(const Invocation& call) {
  const std::vector<DeviceListing> found = list_devices();
  const std::string chosen =
      found.empty() && !call.has("device") ? "" : detail::find_device(call.text("device")).id;
  Json list = Json::array();
  Table table{{"id", "name", "kind", "units", "memory", ""}};
  for (const auto& [id, info] : found) {
    list.push_back({{"id", id}, {"default", id == chosen}});
    list.back().update(to_json(info));
    table.push_back({id, info.name, std::string(to_string(info.kind)),
                     std::to_string(info.compute_units),
                     fmt::format("{:.1f} GiB", double(info.memory_bytes) / (1 << 30)),
                     id == chosen ? "(default)" : ""});
  }
  if (call.flag("json")) return print_json({{"devices", list}});
  if (!found.empty()) return print_table(table);
  fmt::print("There is no device. Install a GPU driver, or pocl-opencl-icd to use the CPU.\n");
}

void list(const Invocation& call) {
  Json workloads = Json::array();
  Table table{{"workload", "problem", "summary"}};
  for (const std::string& name : call.workload_names()) {
    const std::string& summary =
        std::ranges::find(call.workloads, name, &Workload::name)->model().summary;
    std::vector<std::string> options;
    for (const Option& option : problem_options(call.workloads, name)) {
      options.push_back("--" + option_name(option.name) +
                        (option.value.empty() ? "" : " " + option.value));
    }
    workloads.push_back({{"name", name}, {"summary", summary}, {"options", options}});
    table.push_back({name, detail::join(options, " "), summary});
  }
  Json strategies = Json::array();
  Table strategy_table{{"strategy", "summary"}};
  for (const auto* group : {&call.strategies, &built_in_strategies()}) {
    for (const NamedStrategy& strategy : *group) {
      strategies.push_back({{"name", strategy.name}, {"summary", strategy.summary}});
      strategy_table.push_back({strategy.name, strategy.summary});
    }
  }
  if (call.flag("json")) return print_json({{"workloads", workloads}, {"strategies", strategies}});
  print_table(table);
  fmt::print("\n");
  print_table(strategy_table);
}

void space(const Invocation& call) {
  const DeviceInfo device = call.described_device();
  Json results = Json::array();
  for (const auto& [workload, problem] : call.cases(device)) {
    const DynamicSpace configs = workload.space(problem, device);
    const SearchSpace searched(configs);
    const std::uint64_t valid = searched.count();
    Json parameters = Json::array();
    Table table{{"parameter", "default", "values"}};
    for (const Parameter& parameter : configs.parameters) {
      Json values = Json::array();
      for (const Setting& value : parameter.values) values.push_back(to_json(value));
      parameters.push_back({{"name", parameter.name},
                            {"values", values},
                            {"default", values[parameter.default_index]}});
      table.push_back(
          {parameter.name, to_string(parameter.values[parameter.default_index]),
           detail::join(parameter.values, [](const Setting& v) { return to_string(v); })});
    }
    Json constraints = Json::array();
    for (const Constraint& constraint : configs.constraints) {
      constraints.push_back({{"name", constraint.name}, {"required", constraint.required}});
    }
    const double cartesian = searched.cartesian();
    results.push_back(
        {{"workload", workload.name()},
         {"problem", to_json(problem)},
         {"device", device.name},
         {"cartesian", cartesian < 0x1p53 ? Json(std::int64_t(cartesian)) : Json(cartesian)},
         {"valid", valid},
         {"parameters", parameters},
         {"constraints", constraints}});
    if (call.flag("json")) continue;
    fmt::print("{}{} on {}\n", results.size() > 1 ? "\n" : "", detail::describe(workload, problem),
               device.name);
    print_table(table);
    for (const Constraint& constraint : configs.constraints) {
      fmt::print("{}: {}\n", constraint.required ? "requires" : "prefers", constraint.name);
    }
    fmt::print("{} valid configs of {:.0f}\n", valid, cartesian);
  }
  if (call.flag("json")) print_results(results);
}

/// What NVRTC makes of each kernel.
std::string ptx_of(const Case& which, const Settings& config, const DeviceInfo& device) {
  const auto compiled = [&](const detail::Kernel& kernel) {
    std::string ptx = detail::compile_to_ptx(kernel.source, device.architecture);
    const bool may_have_notes = ptx.find("wgmma") != std::string::npos;
    const std::string notes =
        may_have_notes ? detail::compiler_notes(kernel.source, device.architecture) : "";
    if (!notes.empty()) detail::warn({}, notes);
    return ptx;
  };
  return detail::join(detail::make_plan(which.workload, which.problem, config, device).kernels,
                      compiled, "\n");
}

/// `ptx` is the CUDA target, compiled.
std::vector<std::string> emit_targets() {
  std::vector<std::string> targets = target_names();
  targets.emplace_back("ptx");
  return targets;
}

void emit(Invocation call) {
  const bool ptx = call.one_of("target", emit_targets()) == "ptx";
  if (ptx) call.options["target"] = {"cuda"};
  const DeviceInfo device = call.described_device();
  if (ptx && call.has("device") && detail::nvrtc_version(device.architecture).empty())
    throw CompileError(detail::find_nvrtc(device.architecture).failure());
  const LaunchOptions options = call.launch_options();
  Json results = Json::array();
  for (const auto& [workload, problem] : call.cases(device)) {
    detail::Catalog catalog(workload, options);
    const Choice choice = detail::look_up(workload, problem, {device}, options, catalog).choice;
    const std::string source = ptx ? ptx_of({workload, problem}, choice.config, device)
                                   : workload.source(problem, choice.config, device);
    results.push_back({{"workload", workload.name()},
                       {"problem", to_json(problem)},
                       {"match", to_string(choice.match)},
                       {"config", to_json(choice.config)},
                       {"source", source}});
    if (call.flag("json")) continue;
    detail::say(fmt::format("{} with {} ({})\n", detail::describe(workload, problem),
                            to_string(choice.config), to_string(choice.match)));
    fmt::print("{}{}", results.size() > 1 ? "\n" : "", source);
  }
  if (call.flag("json")) print_results(results);
}

}  // namespace

Command devices_command() {
  return {"devices", "List the devices of both back ends", Command::Subject::none, {}, devices};
}

Command list_command() {
  return {"list", "List the workloads and the strategies", Command::Subject::none, {}, list};
}

Command space_command() {
  return {"space",
          "Show a problem's parameters, constraints and number of configs",
          Command::Subject::workload,
          {target_option()},
          space};
}

Command emit_command() {
  return {"emit",
          "Print the source that is generated for a problem",
          Command::Subject::workload,
          {{"target", detail::join(emit_targets(), "|"),
            "use a built-in profile, and no device: cuda is an H100, and opencl plain OpenCL 1.2; "
            "ptx needs NVRTC"},
           {"config", "K=V,...", "use this config, and not the one that a lookup finds"}},
          emit};
}

}  // namespace hone::cli
