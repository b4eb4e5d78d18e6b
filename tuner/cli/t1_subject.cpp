// A T1 file as the subject of a command.

#include <fmt/format.h>

#include <cmath>

#include "dsl/hardware/backends.hpp"
#include "hone/dsl/error.hpp"
#include "hone/runtime/device.hpp"
#include "support/environment.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/search/watch.hpp"
#include "tuner/t1/t1_file.hpp"

namespace hone::cli {
namespace {

/// A device of the file's language: the command line's, HONE_DEVICE's, the file's, or the best.
std::string device_for(const Invocation& call, const t1::T1File& file,
                       std::vector<std::string>& notes) {
  std::string language(to_string(*file.language));
  std::string wanted = detail::lower(detail::trim(call.text("device")));
  if (wanted == "all") return language + ":all";
  if (!wanted.empty() && !wanted.starts_with(language)) {
    throw UsageError(fmt::format(
        "{}: KernelSpecification.Language: the kernel is {} source, and cannot run on {}",
        call.subject, language, wanted));
  }
  if (!wanted.empty()) return wanted;
  wanted = detail::lower(detail::trim(detail::environment("HONE_DEVICE")));
  if (wanted == "all") return language + ":all";
  if (wanted.starts_with(language)) return wanted;
  if (file.options.contains("device")) return file.options.at("device");
  if (file.device_name.empty()) return language;
  for (const DeviceListing& device : list_devices()) {
    const bool has_name =
        detail::lower(device.info.name).find(detail::lower(file.device_name)) != std::string::npos;
    if (has_name && device.info.backend == file.language) return device.id;
  }
  notes.push_back(fmt::format(
      "{}: KernelSpecification.Device.Name: there is no '{}' here, so the default device is taken",
      call.subject, file.device_name));
  return language;
}

void adopt_budget(Invocation& call, t1::T1File& file) {
  if (call.has("budget") || call.has("time")) {
    file.options.erase("budget");
    file.options.erase("time");
    return;
  }
  if (!file.fraction) return;
  const auto valid = detail::reading(
      call.subject, [&] { return SearchSpace(file.workload.space(file.problem, {})).count(); });
  const auto share = static_cast<std::int64_t>(std::ceil(*file.fraction * double(valid) - 1e-9));
  const auto own = file.options.find("budget");
  file.options["budget"] = std::to_string(std::clamp<std::int64_t>(
      share, 1, own != file.options.end() ? std::stoll(own->second) : INT64_MAX));
}

}  // namespace

void adopt_t1_file(Invocation& call, const std::string& command, const std::string& path) {
  t1::T1File file = detail::within(call.seconds("time"),
                                   [&] { return t1::read_t1_file(path, command == "space"); });
  call.subject = path;
  call.file_case = Case{file.workload, file.problem};
  call.notes = file.notes;
  if (command == "space" || command == "emit" || command == "check") {
    // These need no device, and a file's space and source depend on none.
    if (!call.has("device") && !call.has("target"))
      call.options["target"] = {
          std::string(to_string(file.language.value_or(detail::preferred_backend)))};
    return;
  }
  call.options["device"] = {device_for(call, file, call.notes)};
  if (command != "tune") return;
  adopt_budget(call, file);
  if (call.has("objective")) file.options.erase("maximize");
  for (const auto& [name, value] : file.options) call.options.try_emplace(name, std::vector{value});
}

}  // namespace hone::cli
