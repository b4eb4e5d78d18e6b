#include <fmt/format.h>

#include "dsl/hardware/backends.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/devices/find_device.hpp"
#include "support/text.hpp"
#include "tuner/cli/command.hpp"

namespace hone::cli {

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  names.reserve(detail::backends.size() + detail::profile_names.size());
  for (const detail::BackendTraits& traits : detail::backends) names.emplace_back(traits.name);
  names.insert(names.end(), detail::profile_names.begin(), detail::profile_names.end());
  return names;
}

bool Invocation::flag(const std::string& name) const {
  return has(name) && std::get<bool>(parse_setting("--" + name, text(name), false));
}

std::string Invocation::text(const std::string& name, const std::string& otherwise) const {
  return has(name) ? options.at(name).back() : otherwise;
}

std::vector<std::string> Invocation::all(const std::string& name) const {
  return has(name) ? options.at(name) : std::vector<std::string>{};
}

std::optional<std::int64_t> Invocation::integer(const std::string& name, std::int64_t least) const {
  if (!has(name)) return std::nullopt;
  const auto value = std::get<std::int64_t>(parse_setting("--" + name, text(name), std::int64_t{}));
  if (value >= least) return value;
  throw UsageError(fmt::format("--{} {}: valid values are {} and up", name, value, least));
}

std::optional<double> Invocation::seconds(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  static const std::map<std::string, double> units{{"", 1},   {"s", 1},    {"ms", 1e-3},
                                                   {"m", 60}, {"min", 60}, {"h", 3600}};
  const std::string given = detail::lower(detail::trim(text(name)));
  const std::size_t end = given.find_last_of("0123456789.") + 1;
  const auto unit = units.find(std::string(detail::trim(std::string_view(given).substr(end))));
  if (end > 0 && unit != units.end()) {
    const double value = std::get<double>(parse_setting("--" + name, given.substr(0, end), 0.0));
    if (value > 0) return value * unit->second;
  }
  throw UsageError(
      fmt::format("--{}: expected a time above zero, such as 500ms, 90s, 5m or 2h, found '{}'",
                  name, text(name)));
}

std::string Invocation::one_of(const std::string& name,
                               const std::vector<std::string>& valid) const {
  std::string value = detail::lower(text(name));
  if (!has(name) || std::ranges::find(valid, value) != valid.end()) return value;
  throw UsageError(
      fmt::format("--{} {} is unknown; valid values: {}", name, text(name), detail::join(valid)));
}

std::optional<CacheState> Invocation::cache() const {
  const std::string state = one_of("cache", {"cold", "warm"});
  if (state.empty()) return std::nullopt;
  return state == "cold" ? CacheState::cold : CacheState::warm;
}

LaunchOptions Invocation::launch_options() const {
  LaunchOptions result{.configs = text("configs"), .strict = flag("strict")};
  if (has("config")) result.pinned = parse_settings(detail::join(all("config"), ","));
  return result;
}

DeviceInfo Invocation::described_device() const {
  const std::string target = one_of("target", target_names());
  if (has("device")) {
    DeviceInfo device = detail::find_device(text("device")).info;
    if (target.empty() || target == to_string(device.backend)) return device;
    throw UsageError(
        fmt::format("--target {} does not go with --device {}", target, text("device")));
  }
  if (const auto backend = detail::backend_named(target)) return detail::profile_of(*backend);
  if (!target.empty()) return device_profile(target);
  return list_devices().empty() ? detail::profile_of(detail::preferred_backend)
                                : detail::find_device("").info;
}

std::vector<std::string> Invocation::workload_names() const {
  std::vector<std::string> names;
  for (const Workload& workload : workloads) {
    const bool wanted = subject.empty() || subject == workload.name();
    if (wanted && std::ranges::find(names, workload.name()) == names.end())
      names.push_back(workload.name());
  }
  return names;
}

}  // namespace hone::cli
