// What hone finds on this machine, and what to do about each problem.

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "dsl/hardware/backends.hpp"
#include "runtime/devices/find_device.hpp"
#include "runtime/devices/platform.hpp"
#include "runtime/store/json.hpp"
#include "runtime/store/paths.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/tuning/device_probe.hpp"

namespace hone::cli {
namespace {

using detail::Observation;

struct DoctorSection {
  std::string title;
  std::vector<Observation> observations;
};

bool is_problem(const Observation& observation) { return !observation.advice.empty(); }

Observation observe_cores() {
  const auto quota = detail::core_quota();
  return {"cores", quota ? fmt::format("{}: it may run on {}, and its control group allows {}",
                                       detail::core_count(), detail::allowed_cores(), *quota)
                         : std::to_string(detail::core_count())};
}

Observation observe_worker() {
  try {
    return {"worker", detail::worker_program()};
  } catch (const Error& error) {
    return {"worker", error.what(), "Keep hone-worker beside this program. Tuning needs it"};
  }
}

/// It is not made, so the nearest folder above it that exists decides.
Observation observe_folder(const std::string& topic, const std::string& path, const char* advice) {
  namespace fs = std::filesystem;
  if (path.empty()) return {topic, "none", advice};
  std::error_code ignored;
  fs::path nearest = fs::absolute(path, ignored);
  const std::string whole = nearest;
  while (!fs::exists(nearest, ignored) && nearest.has_relative_path())
    nearest = nearest.parent_path();
  if (fs::is_directory(nearest, ignored) && access(nearest.c_str(), W_OK) == 0)
    return {topic, whole};
  return {topic, whole + ", which cannot be written", advice};
}

DoctorSection own_section(const Invocation& call) {
  const std::string installed = detail::installed_configs_folder(), mpi = detail::mpi_plugin();
  return {"hone " HONE_VERSION,
          {observe_cores(),
           observe_worker(),
           {"MPI", mpi.empty() ? "built without it" : mpi},
           observe_folder("configs", detail::configs_folder(call.text("configs")),
                          "To tune, name another folder with --configs or HONE_CONFIGS"),
           {"installed configs", installed.empty() ? "none" : installed},
           observe_folder("cache", detail::in_cache(""),
                          "Set HONE_CACHE_DIR, or every start compiles its kernels again")}};
}

DoctorSection device_section(const DeviceListing& device, bool can_run) {
  DoctorSection section{
      fmt::format("{}, {}", device.id, device.info.name),
      detail::platform_of(device.info.backend).observe(detail::ordinal_of(device))};
  if (!can_run || std::ranges::any_of(section.observations, is_problem)) return section;
  const std::string fault = detail::probe_device(device.id);
  section.observations.push_back(
      fault.empty()
          ? Observation{"kernel", "compiles, runs and is right"}
          : Observation{"kernel", fault,
                        "Mend that, or choose another device with --device or HONE_DEVICE"});
  return section;
}

std::vector<DoctorSection> examine(const Invocation& call) {
  std::vector sections{own_section(call)};
  const bool has_worker = !is_problem(observe_worker());
  for (const detail::BackendTraits& traits : detail::backends)
    sections.push_back(
        {std::string(traits.title), detail::platform_of(traits.backend).observe_drivers()});
  const std::vector<DeviceListing> devices =
      call.has("device") ? detail::find_devices(call.text("device")) : list_devices();
  for (const DeviceListing& device : devices)
    sections.push_back(device_section(device, has_worker));
  try {
    sections[0].observations.push_back({"default device", detail::find_device("").id});
  } catch (const Error& error) {
    sections[0].observations.push_back(
        {"default device", error.what(),
         devices.empty() ? "Install a driver, or mend one below" : "Correct HONE_DEVICE"});
  }
  return sections;
}

void print_sections(const std::vector<DoctorSection>& sections) {
  constexpr int topic_width = 18;
  const std::string indent = "\n" + std::string(topic_width + 3, ' ');
  for (const auto& [title, observations] : sections) {
    fmt::print("{}\n", title);
    for (const auto& [topic, text, advice] : observations) {
      fmt::print("  {:{}} {}\n", topic, topic_width,
                 detail::join(detail::split(text, '\n'), indent.c_str()));
      if (!advice.empty()) fmt::print("  {:{}} {}.\n", "PROBLEM", topic_width, advice);
    }
  }
}

void doctor(const Invocation& call) {
  const std::vector<DoctorSection> sections = examine(call);
  detail::Json list = detail::Json::array();
  int problems = 0;
  for (const auto& [title, observations] : sections) {
    for (const Observation& own : observations) {
      problems += is_problem(own) ? 1 : 0;
      list.push_back({{"section", title},
                      {"topic", own.topic},
                      {"text", own.text},
                      {"advice", is_problem(own) ? detail::Json(own.advice) : detail::Json()}});
    }
  }
  call.flag("json") ? print_json({{"problems", problems}, {"findings", list}})
                    : print_sections(sections);
  if (problems > 0) throw Reported(fmt::format("{} problem{}", problems, problems > 1 ? "s" : ""));
  if (!call.flag("json")) fmt::print("There is no problem.\n");
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "Show the drivers, compilers, devices and folders, run a kernel on each device, and say "
          "what to do about each problem",
          Command::Subject::none,
          {},
          doctor};
}

}  // namespace hone::cli
