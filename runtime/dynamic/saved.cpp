// The winner of a SourceKernel in its entry, and the way from there to a launcher.

#include <fmt/format.h>

#include <filesystem>

#include "dsl/describe/workload.hpp"
#include "dsl/hardware/backends.hpp"
#include "hone/detail/reflect.hpp"
#include "runtime/dynamic/source_model.hpp"
#include "runtime/launch/fronts.hpp"
#include "runtime/source/program_text.hpp"
#include "runtime/store/catalog.hpp"
#include "runtime/store/json.hpp"
#include "runtime/store/paths.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"

namespace hone::detail {
namespace {

using dynamic::SourceCall;

std::vector<std::int64_t> three_at(const Json& object, const char* key, std::int64_t most) {
  std::vector<std::int64_t> sizes = integers_of(array_at(object, key), "size");
  if (sizes.size() != 3 || std::ranges::min(sizes) < 0 || std::ranges::max(sizes) > most)
    throw UsageError(fmt::format("'{}' must be three sizes", key));
  return sizes;
}

Json passed_json(const SourceCall::Passed& passed) {
  if (const auto* own = std::get_if<SourceCall::Argument>(&passed))
    return {{"argument", own->position}};
  if (const auto* bytes = std::get_if<std::vector<std::byte>>(&passed)) return {{"bytes", *bytes}};
  return {{"local_bytes", std::get<SourceCall::LocalMemory>(passed).bytes}};
}

SourceCall::Passed passed_of(const Json& object) {
  if (has(object, "argument"))
    return SourceCall::Argument{static_cast<std::size_t>(integer_at(object, "argument"))};
  if (!has(object, "bytes")) return SourceCall::LocalMemory{integer_at(object, "local_bytes")};
  std::vector<std::byte> bytes;
  for (const std::int64_t byte : integers_of(array_at(object, "bytes"), "byte"))
    bytes.push_back(static_cast<std::byte>(byte));
  return bytes;
}

PortableLaunch::Argument argument_of(const Json& object) {
  const std::vector<std::string>& names = enumerator_names<Type>();
  const std::string name = text_at(object, "type");
  const auto type = static_cast<Type>(std::ranges::find(names, name) - names.begin());
  if (std::ranges::count(names, name) == 0 || type == Type::boolean || type == Type::index)
    throw UsageError(fmt::format("'{}' is not the type of an argument", name));
  PortableLaunch::Argument argument{{text_at(object, "name"), type, Role::scalar}};
  if (!has(object, "count")) {
    if (has(object, "value") && type < Type::index) argument.value = integer_at(object, "value");
    return argument;
  }
  argument.slot.role = Role::in_out;
  argument.slot.count = integer_at(object, "count");
  argument.is_output = boolean_at(object, "output");
  argument.shape = integers_of(array_at(object, "shape"), "size");
  argument.is_column_major = boolean_at(object, "column_major");
  return argument;
}

Json argument_json(const PortableLaunch::Argument& argument) {
  Json object{{"name", argument.slot.name}, {"type", to_string(argument.slot.type)}};
  if (argument.value) object["value"] = *argument.value;
  if (argument.slot.role == Role::scalar) return object;
  object.update({{"count", argument.slot.count},
                 {"shape", argument.shape},
                 {"column_major", argument.is_column_major},
                 {"output", argument.is_output}});
  return object;
}

/// Its problem may be a hash, so people need its arguments to tell it from others.
std::string summary_of(const TunedEntry& entry) {
  const auto text = [](const PortableLaunch::Argument& argument) {
    const std::string type(to_string(argument.slot.type));
    if (argument.slot.role == Role::scalar)
      return argument.value ? std::to_string(*argument.value) : type;
    return fmt::format("{}[{}]", type,
                       join(argument.shape, [](auto n) { return std::to_string(n); }));
  };
  return fmt::format("{}, for ({}), tuned on {}", to_string(entry.problem),
                     join(portable_launch_of(entry.launch).arguments, text), entry.found.date);
}

}  // namespace

std::string to_text(const PortableLaunch& launch) {
  const SourceCall& call = launch.call;
  const SourceLaunch& own = call.launch;
  Json arguments = Json::array(), passed = Json::array(), symbols = Json::array(),
       templates = Json::array();
  for (const auto& argument : launch.arguments) arguments.push_back(argument_json(argument));
  for (const SourceCall::Passed& item : call.passed) passed.push_back(passed_json(item));
  for (const auto& [name, i] : call.symbols) symbols.push_back({{"name", name}, {"argument", i}});
  for (const Setting& value : own.template_arguments) templates.push_back(as_code(value));
  return to_line({{"language", to_string(call.language)},
                  {"kernel", own.kernel},
                  {"template_arguments", templates},
                  {"grid", {own.grid.x, own.grid.y, own.grid.z}},
                  {"block", {own.block.x, own.block.y, own.block.z}},
                  {"shared_bytes", own.shared_bytes},
                  {"alignment", own.alignment},
                  {"macros", to_json(own.macros)},
                  {"without_macro", own.without_macro},
                  {"compiler_options", own.compiler_options},
                  {"include_paths", call.include_paths},
                  {"arguments", arguments},
                  {"passed", passed},
                  {"symbols", symbols},
                  {"fingerprint", launch.fingerprint},
                  {"file", call.file_name},
                  {"source", call.text}});
}

PortableLaunch portable_launch_of(std::string_view text) {
  const Json object = parse_json(text);
  const auto language = backend_named(lower(text_at(object, "language")));
  if (!language) throw UsageError("its language is unknown");
  const auto grid = three_at(object, "grid", INT64_MAX),
             block = three_at(object, "block", INT32_MAX);
  const std::vector<std::string> templates = texts_at(object, "template_arguments");
  PortableLaunch launch{.call = {*language,
                                 text_at(object, "source"),
                                 text_at(object, "file"),
                                 texts_at(object, "include_paths"),
                                 {.kernel = text_at(object, "kernel"),
                                  .grid = {grid[0], grid[1], grid[2]},
                                  .block = {int(block[0]), int(block[1]), int(block[2])},
                                  .macros = settings_at(object, "macros"),
                                  .template_arguments = {templates.begin(), templates.end()},
                                  .shared_bytes = integer_at(object, "shared_bytes"),
                                  .compiler_options = texts_at(object, "compiler_options"),
                                  .alignment = static_cast<int>(integer_at(object, "alignment")),
                                  .without_macro = texts_at(object, "without_macro")}},
                        .fingerprint = text_at(object, "fingerprint")};
  for (const Json& item : array_at(object, "arguments"))
    launch.arguments.push_back(argument_of(item));
  for (const Json& item : array_at(object, "passed")) launch.call.passed.push_back(passed_of(item));
  for (const Json& item : array_at(object, "symbols")) {
    launch.call.symbols.push_back(
        {text_at(item, "name"), static_cast<std::size_t>(integer_at(item, "argument"))});
  }
  return launch;
}

}  // namespace hone::detail

namespace hone::dynamic {

Launcher saved(const std::string& name, const DeviceInfo& device, const Settings& problem,
               LaunchOptions options) {
  options.installed_configs = false;
  detail::Catalog catalog(name, options);
  std::vector<const detail::TunedEntry*> all, suited;
  std::string path;
  const detail::Catalog::Files files = catalog.of_device(device);
  std::vector<std::vector<detail::TunedEntry>> offers;
  for (const auto& file : files) {
    for (const detail::TunedEntry& entry :
         offers.emplace_back(detail::asks_for_front(options) ? detail::picks_from(*file, options)
                                                             : file->entries)) {
      if (entry.launch.empty() ||
          std::ranges::count(all, entry.problem, &detail::TunedEntry::problem) > 0)
        continue;
      all.push_back(&entry);
      const auto agrees = [&](const Settings::Item& field) {
        const Setting* own = entry.problem.find(field.name);
        return own != nullptr && to_string(*own) == to_string(field.value);
      };
      if (!std::ranges::all_of(problem, agrees)) continue;
      suited.push_back(&entry);
      path = file->path;
    }
  }
  const auto problems = [](const auto& entries) {
    return detail::join(
        entries, [](const auto* entry) { return "\n  " + detail::summary_of(*entry); }, "");
  };
  if (const auto unreadable = catalog.unreadable(); suited.empty() && !unreadable.empty())
    throw UsageError(unreadable.begin()->second);
  if (suited.empty()) {
    throw NotTuned(
        fmt::format("{}: no winner{} is saved for {} in {}{}", name,
                    problem.empty() ? "" : " of " + to_string(problem), device.name,
                    std::filesystem::absolute(detail::configs_folder(options.configs)).string(),
                    all.empty() ? "" : ". These have one:" + problems(all)));
  }
  if (std::ranges::count(suited, problem, &detail::TunedEntry::problem) > 0)
    std::erase_if(suited, [&](const auto* entry) { return entry->problem != problem; });
  if (suited.size() > 1)
    throw UsageError(fmt::format("{}: name one of these problems:{}", name, problems(suited)));

  const detail::TunedEntry& entry = *suited.front();
  return detail::reading(fmt::format("{}: the launch of {}", path, to_string(entry.problem)), [&] {
    const detail::PortableLaunch launch = detail::portable_launch_of(entry.launch);
    const Workload workload =
        detail::portable_workload(name, entry.problem, entry.best.config, launch);
    const Settings whole = workload.problem({}, device);
    if (detail::make_plan(workload, whole, entry.best.config, device).fingerprint() !=
        launch.fingerprint) {
      const std::string change =
          name + ": its source or a file that it includes has changed since it was tuned";
      if (options.strict) throw NotTuned(change);
      detail::warn(options.warn, change);
    }
    options.pinned = entry.best.config;
    return Launcher(workload, options);
  });
}

}  // namespace hone::dynamic
