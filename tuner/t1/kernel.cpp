#include "tuner/t1/kernel.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "dsl/hardware/backends.hpp"
#include "runtime/compile/includes.hpp"
#include "runtime/source/program_text.hpp"
#include "support/text.hpp"
#include "tuner/t1/configuration_space.hpp"

namespace hone::t1 {
namespace {

constexpr std::array axes = {"X", "Y", "Z"};

/// With KernelTypeNames as its template arguments.
std::string read_kernel_name(const Section& section, Backend language) {
  std::string name = section.at("KernelName").text();
  const std::vector<Section> types = section.items("KernelTypeNames");
  if (types.empty()) return name;
  if (const detail::BackendTraits& traits = detail::traits_of(language); !traits.is_cpp) {
    types.front().note(fmt::format("{} has no templates", traits.title));
    return name;
  }
  if (name.ends_with('>')) types.front().fail("the KernelName has template arguments already");
  return name + "<" + detail::join(types, [](const Section& type) { return type.text(); }) + ">";
}

/// KTT looks beside the T1 file. Kernel Tuner also looks in the working folder, and one folder up.
std::string find_kernel_file(const Section& file) {
  const std::string name = file.text();
  std::string beside = file.file().beside(name);
  std::error_code ignored;
  if (std::filesystem::exists(beside, ignored)) return beside;
  for (const std::string& path : {name, file.file().beside("../" + name)}) {
    if (!std::filesystem::exists(path, ignored)) continue;
    file.note(fmt::format("it is not beside this file, so {} is taken, as in Kernel Tuner", path));
    return path;
  }
  return beside;
}

/// Whether the source declares the kernel with `count` parameters, of which the last is `__local`.
bool ends_with_local(std::string_view source, const std::string& kernel, std::size_t count) {
  for (auto at = source.find(kernel); at != std::string_view::npos;
       at = source.find(kernel, at + 1)) {
    const std::string_view rest = detail::trim(source.substr(at + kernel.size()));
    if (!rest.starts_with('(') || (at > 0 && detail::is_word_character(source[at - 1]))) continue;
    const auto parameters = detail::split(rest.substr(0, rest.find(')')), ',');
    if (parameters.size() == count && parameters.back().find("local ") != std::string::npos)
      return true;
  }
  return false;
}

std::int64_t capped_product(std::int64_t a, std::int64_t b) {
  constexpr double far_past_any_limit = 0x1p60;
  return double(a) * double(b) < far_past_any_limit ? a * b : std::int64_t(far_past_any_limit);
}

}  // namespace

KernelSpecification::KernelSpecification(const Section& section, Backend language,
                                         const DynamicSpace& space, const Scope& constants,
                                         std::vector<std::string> without_macro)
    : name_(read_kernel_name(section, language)),
      compiler_(read_compiler_options(section, language)),
      arguments_(read_arguments(section, language, problem_scope(space, constants))),
      path_(find_kernel_file(section.at("KernelFile"))),
      source_(detail::reading(
          section.at("KernelFile").place(),
          [&] { return SourceCode::from_file(path_, compiler_.include_paths, language); })),
      without_macro_(std::move(without_macro)) {
  const Scope scope = config_scope(space, constants);
  const Settings config = space.config(space.default_point());
  read_block(section, scope);
  read_grid(section, scope, config);
  read_shared_memory(section, scope);
  for (const Passed& passed : arguments_.passed)
    local_sizes_.push_back(passed.local_size ? read_size(*passed.local_size, scope) : nullptr);
  for (const auto* sizes : {&block_, &grid_}) {
    for (const Size& size : *sizes) size(config);
  }
}

void KernelSpecification::read_shared_memory(const Section& section, const Scope& scope) {
  const auto shared = section.find("SharedMemory");
  if (!shared) return;
  if (detail::traits_of(source_.language()).is_cpp) {
    shared_bytes_ = read_size(*shared, scope);
  } else if (ends_with_local(detail::read_source(path_), name_, arguments_.passed.size() + 1)) {
    // KTT passes it as one more argument. Kernel Tuner ignores it, so the kernel may have none.
    arguments_.passed.push_back({.local_size = shared, .element_bytes = 1});
  } else if (shared->json() != 0) {
    shared->note("the kernel has no __local parameter for it after its Arguments");
  }
}

KernelSpecification::Size KernelSpecification::read_size(const Section& section,
                                                         const Scope& scope) {
  return [expression = section.expression(scope), names = scope.variables,
          place = section.place()](const Settings& config) {
    std::vector<Object> values;
    for (const std::size_t i : expression.variables())
      values.push_back(Object::of(config.at(names[i])));
    return detail::reading(place, [&] { return as_count(expression.value(values)); });
  };
}

void KernelSpecification::read_block(const Section& section, const Scope& scope) {
  const Section sizes = section.at("LocalSize");
  const std::string first = sizes.at("X").json().is_string() ? sizes.at("X").text() : "";
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto size = sizes.find(axes.at(i));
    block_.at(i) = size ? read_size(*size, scope) : [](const Settings&) { return 1; };
    // As block_size_y goes with block_size_x, whatever the file calls them.
    if (i == 0 || !detail::is_identifier(first) || !detail::lower(first).ends_with("_x") ||
        first == "block_size_x")
      continue;
    std::string sibling = first;
    sibling.back() = static_cast<char>(sibling.back() + i);
    const auto sets_it = [&](const std::string& option) {
      return option.find(sibling) != std::string::npos;
    };
    if (std::ranges::count(scope.variables, sibling) > 0 || !source_.mentions(sibling) ||
        source_.mentions("define " + sibling) || std::ranges::any_of(compiler_.options, sets_it))
      continue;
    block_names_.emplace_back(sibling, i);
    sizes.note(fmt::format(
        "the kernel uses {}, which nothing defines, so it stands for the block's size in {}",
        sibling, axes.at(i)));
  }
}

void KernelSpecification::read_grid(const Section& section, const Scope& scope,
                                    const Settings& config) {
  const auto divided = [](const Size& work, const std::vector<Size>& divisors,
                          const std::string& place) {
    return [=](const Settings& chosen) {
      std::int64_t each = 1;
      for (const Size& divisor : divisors) each = capped_product(each, divisor(chosen));
      if (each == 0) throw UsageError(place + ": it is divided by zero");
      return ceil_div(work(chosen), each);
    };
  };
  const std::vector<Section> problem = section.items("ProblemSize");
  const auto divisors_of = [&](std::size_t i) {
    return section.items(std::string("GridDiv") + axes.at(i));
  };
  const bool has_divisors =
      !divisors_of(0).empty() || !divisors_of(1).empty() || !divisors_of(2).empty();
  if (has_divisors && problem.empty())
    section.fail("GridDivX, GridDivY and GridDivZ need a ProblemSize");
  const auto global = problem.empty() ? section.at("GlobalSize") : section.find("GlobalSize");
  const auto type = section.find("GlobalSizeType");
  const bool counts_threads = type ? type->one_of({"OpenCL", "CUDA", "Vulkan"}) == 0
                                   : !detail::traits_of(source_.language()).is_cpp;
  const bool uses_problem = has_divisors || !global;
  if (!uses_problem) static_cast<void>(global->at("X"));
  if (problem.size() > axes.size()) problem.back().fail("a grid has three dimensions at most");

  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto of_global = global ? global->find(axes.at(i)) : std::nullopt;
    const auto work = !uses_problem        ? of_global
                      : i < problem.size() ? std::optional(problem[i])
                                           : std::nullopt;
    std::vector<Size> divisors;
    for (const Section& divisor : divisors_of(i)) divisors.push_back(read_size(divisor, scope));
    if (divisors.empty() && (uses_problem || counts_threads)) divisors = {block_.at(i)};
    grid_.at(i) = work ? Size(divided(read_size(*work, scope), divisors, work->place()))
                       : [](const Settings&) { return 1; };
    if (uses_problem || i >= problem.size() || !problem[i].json().is_number_unsigned()) continue;
    const std::int64_t blocks = grid_.at(i)(config);
    const std::int64_t other =
        ceil_div(problem[i].count(), std::max<std::int64_t>(block_.at(i)(config), 1));
    if (blocks == other) continue;
    problem[i].note(fmt::format(
        "Kernel Tuner would launch {} blocks for this, and hone launches the {} of GlobalSize, as "
        "KTT does; give GridDiv{} for Kernel Tuner's grid",
        other, blocks, axes.at(i)));
  }
}

/// With the values of parameters that it names as template arguments.
std::string KernelSpecification::kernel_name(const Settings& config) const {
  const std::size_t open = name_.find('<');
  if (open == std::string::npos || !name_.ends_with('>')) return name_;
  const auto value_of = [&](const std::string& word) {
    return config.find(word) != nullptr ? detail::as_code(config.at(word)) : word;
  };
  return name_.substr(0, open + 1) +
         detail::join(detail::split(name_.substr(open + 1, name_.size() - open - 2), ','),
                      value_of) +
         " >";
}

void KernelSpecification::launch(Plan& plan, const Settings& config) const {
  const auto threads = [&](std::size_t i) {
    return static_cast<int>(std::min<std::int64_t>(block_.at(i)(config), INT32_MAX));
  };
  SourceLaunch launch{.kernel = kernel_name(config),
                      .grid = {grid_[0](config), grid_[1](config), grid_[2](config)},
                      .block = {threads(0), threads(1), threads(2)},
                      .macros = config,
                      .shared_bytes = shared_bytes_ ? shared_bytes_(config) : 0,
                      .compiler_options = compiler_.options,
                      .without_macro = without_macro_};
  for (const auto& [name, axis] : block_names_)
    launch.macros.set(name, std::int64_t{threads(axis)});
  // The plan knows each buffer's type, so any will do for its handle.
  const auto buffer = [&](int array) {
    return KernelArgument(In<std::uint8_t>(plan.handle(array)));
  };
  for (std::size_t i = 0; i < arguments_.passed.size(); ++i) {
    const Passed& passed = arguments_.passed[i];
    const std::int64_t local_bytes =
        local_sizes_[i] ? capped_product(local_sizes_[i](config), passed.element_bytes) : 0;
    if (local_sizes_[i] && detail::traits_of(source_.language()).is_cpp) {
      launch.shared_bytes = capped_product(launch.shared_bytes + local_bytes, 1);
    } else {
      launch.arguments.push_back(
          passed.array ? buffer(*passed.array)
                       : passed.value.value_or(KernelArgument::local_memory(local_bytes)));
    }
  }
  for (std::size_t i = 0; i < arguments_.arrays.size(); ++i) {
    if (arguments_.arrays[i].is_symbol)
      launch.symbols.push_back({arguments_.arrays[i].slot.name, buffer(static_cast<int>(i))});
  }
  source_.launch(plan, launch);
  for (std::size_t i = 0; i < arguments_.arrays.size(); ++i) {
    const Array& array = arguments_.arrays[i];
    if (array.layout.is_padded && array.slot.is_written())
      clear_padding(plan, static_cast<int>(i), array.slot);
  }
}

}  // namespace hone::t1
