#include "tuner/t1/kernel.hpp"

#include <fmt/core.h>

#include "dsl/hardware/backends.hpp"
#include "runtime/source/program_text.hpp"
#include "support/text.hpp"
#include "tuner/t1/configuration_space.hpp"

namespace hone::t1 {
namespace {

constexpr std::array axes = {"X", "Y", "Z"};

/// Takes the include paths out of the options, so that their files count for the fingerprint.
SourceCode read_source(const Section& section, Backend language,
                       std::vector<std::string>& options) {
  std::vector<std::string> words, folders;
  for (const Section& option : section.items("CompilerOptions")) words.push_back(option.text());
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t flag = words[i].starts_with("-I")                ? 2
                             : words[i].starts_with("--include-path=") ? 15
                                                                       : 0;
    if (flag == 0) {
      if (!words[i].empty()) options.push_back(words[i]);
      continue;
    }
    const bool is_apart = words[i].size() == flag && i + 1 < words.size();
    folders.push_back(section.file().beside(
        is_apart ? words[++i] : std::string(detail::trim(words[i].substr(flag)))));
  }
  const Section file = section.at("KernelFile");
  const std::string path = section.file().beside(file.text());
  return detail::reading(file.place(),
                         [&] { return SourceCode::from_file(path, folders, language); });
}

std::int64_t capped_product(std::int64_t a, std::int64_t b) {
  constexpr double far_past_any_limit = 0x1p60;
  return double(a) * double(b) < far_past_any_limit ? a * b : std::int64_t(far_past_any_limit);
}

}  // namespace

KernelSpecification::KernelSpecification(const Section& section, Backend language,
                                         const DynamicSpace& space, const Scope& constants)
    : name_(section.at("KernelName").text()),
      arguments_(read_arguments(section, language, problem_scope(space, constants))),
      source_(read_source(section, language, options_)) {
  const Scope scope = config_scope(space, constants);
  read_block(section, scope);
  read_grid(section, scope);
  for (const Passed& passed : arguments_.passed)
    local_sizes_.push_back(passed.local_size ? read_size(*passed.local_size, scope) : nullptr);
  const auto shared = section.find("SharedMemory");
  const detail::BackendTraits& traits = detail::traits_of(language);
  if (shared && traits.is_cpp) shared_bytes_ = read_size(*shared, scope);
  if (shared && !traits.is_cpp && shared->json() != 0)
    shared->note(fmt::format("{} has no such memory; pass a Local argument", traits.title));

  const Settings config = space.config(space.default_point());
  for (const auto* sizes : {&block_, &grid_}) {
    for (const Size& size : *sizes) size(config);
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
        source_.mentions("define " + sibling) || std::ranges::any_of(options_, sets_it))
      continue;
    block_names_.emplace_back(sibling, i);
    sizes.note(fmt::format(
        "the kernel uses {}, which nothing defines, so it stands for the block's size in {}",
        sibling, axes.at(i)));
  }
}

void KernelSpecification::read_grid(const Section& section, const Scope& scope) {
  const auto divided = [](const Size& work, const std::vector<Size>& divisors,
                          const std::string& place) {
    return [=](const Settings& config) {
      std::int64_t each = 1;
      for (const Size& divisor : divisors) each = capped_product(each, divisor(config));
      if (each == 0) throw UsageError(place + ": it is divided by zero");
      return ceil_div(work(config), each);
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
  const bool counts_threads = type && type->one_of({"OpenCL", "CUDA", "Vulkan"}) == 0;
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
                      .compiler_options = options_};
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
}

}  // namespace hone::t1
