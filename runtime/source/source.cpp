#include "hone/runtime/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "dsl/hardware/backends.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/compile/includes.hpp"
#include "runtime/source/program_text.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace hone {

using detail::LaunchArgument;

namespace {

/// The most that CUDA lets a kernel take.
constexpr std::size_t max_value_bytes = 4096;

/// What Kernel Tuner defines, so that kernels written for it need no change. The grid is left out
/// unless it is used, since it would tie a binary to one problem.
Settings implied_macros(const SourceLaunch& launch, bool with_grid) {
  Settings macros{{"kernel_tuner", std::int64_t{1}},
                  {"block_size_x", std::int64_t{launch.block.x}},
                  {"block_size_y", std::int64_t{launch.block.y}},
                  {"block_size_z", std::int64_t{launch.block.z}}};
  if (!with_grid) return macros;
  macros.set("grid_size_x", launch.grid.x);
  macros.set("grid_size_y", launch.grid.y);
  macros.set("grid_size_z", launch.grid.z);
  return macros;
}

Backend language_of(const std::filesystem::path& file) {
  const std::string ending = detail::lower(file.extension().string());
  for (const detail::BackendTraits& traits : detail::backends) {
    if (std::ranges::count(traits.endings, ending) > 0) return traits.backend;
  }
  return detail::preferred_backend;
}

void check_launch(const SourceLaunch& launch, Backend language, const DeviceInfo& device) {
  const auto& [block, grid] = std::pair(launch.block, launch.grid);
  if (language != device.backend) {
    throw DeviceError(fmt::format("{}: it is {} source, and {} is opened through {}", launch.kernel,
                                  to_string(language), device.name, to_string(device.backend)));
  }
  if (std::min({block.x, block.y, block.z}) < 1 || double(block.x) * block.y * block.z > 0x1p30 ||
      std::min({grid.x, grid.y, grid.z, launch.shared_bytes}) < 0) {
    throw DeviceError(fmt::format(
        "{}: a grid of {} x {} x {} blocks of {} x {} x {} threads, with {} shared bytes, is not "
        "possible",
        launch.kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, launch.shared_bytes));
  }
  if (launch.alignment < 1 || launch.alignment > 256 ||
      (launch.alignment & (launch.alignment - 1)) != 0) {
    throw UsageError(
        fmt::format("{}: the alignment must be a power of two up to 256", launch.kernel));
  }
  if (!detail::traits_of(language).is_cpp &&
      (!launch.template_arguments.empty() || !launch.symbols.empty() || launch.shared_bytes > 0)) {
    throw UsageError(
        fmt::format("{}: {} has no template arguments, symbols or extern shared memory",
                    launch.kernel, detail::traits_of(language).title));
  }
}

}  // namespace

KernelArgument::KernelArgument(Type element, std::span<const std::byte> bytes) {
  if (bytes.empty() || bytes.size() > max_value_bytes) {
    throw UsageError(fmt::format("a value of {} bytes cannot be passed; the limit is {}",
                                 bytes.size(), max_value_bytes));
  }
  data_.type = element;
  data_.bytes = static_cast<int>(bytes.size());
  if (bytes.size() > sizeof data_.bits) {
    data_.wide.assign(bytes.begin(), bytes.end());
  } else {
    std::memcpy(&data_.bits, bytes.data(), bytes.size());
  }
}

KernelArgument KernelArgument::local_memory(std::int64_t bytes) {
  KernelArgument argument;
  argument.data_.kind = LaunchArgument::Kind::local;
  argument.data_.bits = static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 1));
  return argument;
}

struct SourceCode::State {
  State(Backend written_in, std::string file_name, std::string source,
        std::vector<std::string> paths)
      : language(written_in),
        name(std::move(file_name)),
        text(std::move(source)),
        include_paths(std::move(paths)) {
    for (std::string& path : include_paths)
      path = std::filesystem::absolute(path.empty() ? "." : path);
    includes = detail::find_includes(text, include_paths);
    detail::Hasher hasher;
    for (const detail::IncludedFile& file : includes.files) hasher << file.hash;
    if (!includes.files.empty()) includes_hash = hasher.digest();
    members = detail::member_names(text + includes.text);
    uses_grid = mentions("grid_size_");
    // A driver's cache is keyed on the options, so needless ones would tie a binary to a folder.
    if (!mentions("include")) include_paths.clear();
  }

  [[nodiscard]] bool mentions(std::string_view part) const {
    return text.find(part) != std::string::npos || includes.text.find(part) != std::string::npos;
  }

  Backend language;
  std::string name, text;
  std::vector<std::string> include_paths;
  detail::Includes includes;
  std::string includes_hash, members;
  bool uses_grid;
};

SourceCode SourceCode::from_file(const std::string& path, std::vector<std::string> include_paths,
                                 std::optional<Backend> language) {
  const std::filesystem::path file(path);

  include_paths.insert(include_paths.begin(), file.parent_path());
  return SourceCode(std::make_shared<const State>(language.value_or(language_of(file)),
                                                  file.filename(), detail::read_source(path),
                                                  std::move(include_paths)));
}

SourceCode SourceCode::from_text(Backend language, std::string_view text,
                                 std::vector<std::string> include_paths) {
  return from_text(language, text, std::move(include_paths), "source");
}

SourceCode SourceCode::from_text(Backend language, std::string_view text,
                                 std::vector<std::string> include_paths, std::string name) {
  return SourceCode(std::make_shared<const State>(
      language, std::move(name), detail::clean_source(text), std::move(include_paths)));
}

Backend SourceCode::language() const { return state_->language; }

bool SourceCode::mentions(std::string_view text) const { return state_->mentions(text); }

LaunchArgument SourceCode::resolve(Plan& plan, const KernelArgument& argument, int alignment,
                                   Location where) {
  LaunchArgument result = argument.data_;
  if (result.kind != LaunchArgument::Kind::buffer && result.kind != LaunchArgument::Kind::scalar)
    return result;
  detail::Slot& slot = plan.slot(argument.handle_, where);
  result.slot = argument.handle_.index;
  result.type = slot.type;
  if (result.kind == LaunchArgument::Kind::scalar) {
    result.bytes = size_of(slot.type);
  } else {
    slot.alignment = std::max(slot.alignment, alignment);
  }
  return result;
}

void SourceCode::launch(Plan& plan, const SourceLaunch& launch, Location where) const {
  check_launch(launch, state_->language, plan.device());
  std::string name = detail::as_code(launch.kernel);
  if (!launch.template_arguments.empty())
    name += "<" + detail::join(launch.template_arguments, detail::as_code) + " >";

  detail::ProgramParts parts{state_->language,
                             state_->name,
                             state_->text,
                             state_->includes_hash,
                             implied_macros(launch, state_->uses_grid),
                             launch.macros,
                             name,
                             {},
                             state_->members,
                             launch.without_macro};
  detail::Launch added{0, {launch.grid.x, launch.grid.y, launch.grid.z}, {}};
  std::int64_t local_bytes = 0;
  for (const KernelArgument& given : launch.arguments) {
    const LaunchArgument& argument =
        added.arguments.emplace_back(resolve(plan, given, launch.alignment, where));
    parts.parameters.push_back(
        {argument, argument.slot >= 0 ? plan.slot(given.handle_, where).name : ""});
    if (argument.kind != LaunchArgument::Kind::local) continue;
    if (const auto& traits = detail::traits_of(state_->language); traits.is_cpp)
      throw UsageError(
          fmt::format("{}: {} takes shared_bytes, not local memory", name, traits.title));
    local_bytes += static_cast<std::int64_t>(argument.bits);
  }

  added.kernel =
      plan.add(detail::Kernel{.source = {name, program_text(parts), launch.compiler_options, true,
                                         state_->include_paths, state_->includes.files},
                              .block = {launch.block.x, launch.block.y, launch.block.z},
                              .shared_bytes = launch.shared_bytes + local_bytes,
                              .dynamic_shared_bytes = launch.shared_bytes});
  for (const SymbolContents& symbol : launch.symbols) {
    if (symbol.buffer.data_.kind != LaunchArgument::Kind::buffer) {
      throw UsageError(
          fmt::format("{}: the symbol '{}' must be filled from a buffer", name, symbol.name));
    }
    plan.add({added.kernel, {1, 1, 1}, {resolve(plan, symbol.buffer, 1, where)}, symbol.name},
             detail::prepare_stage);
  }
  plan.add(std::move(added));
  if (state_->uses_grid) plan.set_baked();
}

}  // namespace hone
