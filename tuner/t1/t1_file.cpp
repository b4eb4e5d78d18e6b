#include "tuner/t1/t1_file.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "dsl/describe/wire.hpp"
#include "dsl/hardware/backends.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "tuner/t1/configuration_space.hpp"
#include "tuner/t1/kernel.hpp"
#include "tuner/t1/requests.hpp"

namespace hone::t1 {
namespace {

constexpr std::int64_t most_t1_bytes = 1 << 20;

class FileModel final : public detail::WorkloadModel {
 public:
  FileModel(std::string kernel_name, Settings problem, DynamicSpace space,
            std::optional<KernelSpecification> kernel)
      : problem_(std::move(problem)), space_(std::move(space)), kernel_(std::move(kernel)) {
    name = std::move(kernel_name);
    for (const auto& [field, value] : problem_) add_field(field.c_str(), value, nullptr);
    for (const Array& array : arrays()) add_parameter(array.slot.type, array.slot.role);
    has_inputs = true;
    has_reference = has_fixed_reference = kernel_ && kernel_->arguments().has_reference;
  }

  [[nodiscard]] std::optional<Settings> default_problem(const DeviceInfo&) const override {
    return problem_;
  }
  [[nodiscard]] Settings normalize(const Settings& problem) const override {
    if (problem != problem_)
      throw UsageError(fmt::format("the file describes {} alone", to_string(problem_)));
    return problem_;
  }
  [[nodiscard]] Arguments arguments(const Settings&) const override {
    Arguments all;
    for (const Array& array : arrays()) all.push_back({array.slot.name, array.slot.count});
    return all;
  }
  void space(DynamicSpace& result, const Settings&, const DeviceInfo&) const override {
    result = space_;
  }
  void plan(Plan& plan, const Settings&, const Settings& config) const override {
    kernel_.value().launch(plan, config);
  }

  void inputs(const Settings&, std::span<const detail::HostView> views) const override {
    for (std::size_t i = 0; i < views.size(); ++i) {
      const Array& array = arrays()[i];
      array.initial ? array.initial(bytes_of(views, i))
                    : void(std::ranges::fill(bytes_of(views, i), std::byte{}));
    }
  }
  [[nodiscard]] std::optional<Tolerance> reference(
      const Settings&, std::span<const detail::HostView> views) const override {
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (arrays()[i].expected) arrays()[i].expected(bytes_of(views, i));
    }
    return std::nullopt;
  }
  [[nodiscard]] std::optional<Tolerance> tolerance_of(std::size_t slot) const override {
    return arrays()[slot].tolerance;
  }

  [[nodiscard]] std::string reference_version() const override {
    detail::Hasher hasher;
    for (const Array& array : arrays()) {
      if (!array.expected) continue;
      std::vector<std::byte> values(array.slot.bytes());
      array.expected(values);
      hasher << array.slot.name << detail::hash(values) << detail::to_bytes(array.tolerance);
    }
    return hasher.digest();
  }

 private:
  [[nodiscard]] std::span<const Array> arrays() const {
    return kernel_ ? std::span(kernel_->arguments().arrays) : std::span<const Array>();
  }
  [[nodiscard]] std::span<std::byte> bytes_of(std::span<const detail::HostView> views,
                                              std::size_t i) const {
    return {static_cast<std::byte*>(views[i].data),
            static_cast<std::size_t>(arrays()[i].slot.bytes())};
  }

  Settings problem_;
  DynamicSpace space_;
  std::optional<KernelSpecification> kernel_;
};

/// The numbers of BenchmarkConfig, and ProblemSize if it is all numbers.
Scope read_constants(const Section& root, const std::optional<Section>& specification) {
  Scope scope;
  if (const auto config = root.find("BenchmarkConfig")) {
    for (const auto& [key, value] : config->members()) {
      if (value.json().is_number()) scope.constants[key] = value.value();
    }
  }
  const std::vector<Section> sizes =
      specification ? specification->items("ProblemSize") : std::vector<Section>{};
  try {
    std::vector<Setting> values;
    values.reserve(sizes.size());
    for (const Section& size : sizes) values.emplace_back(size.count(scope));
    if (!values.empty()) scope.lists["ProblemSize"] = values;
  } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch)
    // It may depend on the config. If it is at fault, that shows when the grid is read.
  }
  return scope;
}

std::optional<Backend> read_language(const Section& specification, bool is_needed) {
  const auto given = is_needed ? specification.at("Language") : specification.find("Language");
  const std::string name = given ? detail::lower(given->text()) : "";
  if (const auto backend = detail::backend_named(name)) return backend;
  if (is_needed)
    given->fail(fmt::format(
        "hone cannot run {}; valid values: {}", given->text(),
        detail::join(detail::backends, [](const auto& traits) { return traits.title; })));
  return std::nullopt;
}

}  // namespace

T1File read_t1_file(const std::string& path, bool space_alone) {
  return parse_t1_file(path, detail::read_existing_file(path, most_t1_bytes), space_alone);
}

T1File parse_t1_file(const std::string& path, std::string_view text, bool space_alone) {
  Reading file{path, detail::reading(path, [&] { return detail::parse_json(text); })};
  const Section root(file);
  const Section configuration_space = root.at("ConfigurationSpace");
  const auto specification =
      space_alone ? root.find("KernelSpecification") : root.at("KernelSpecification");
  const Scope constants = read_constants(root, specification);
  DynamicSpace space = read_space(configuration_space, constants);
  const auto language = specification ? read_language(*specification, !space_alone) : std::nullopt;
  const auto kernel_name = specification ? specification->find("KernelName") : std::nullopt;

  // Tuned configs are kept by the kernel's name, the file's name and a hash of its sizes.
  Settings problem{{"file", std::filesystem::path(path).filename().string()}};
  std::optional<KernelSpecification> kernel;
  if (!space_alone) {
    kernel.emplace(*specification, *language, space, constants,
                   read_without_macro(configuration_space));
    const auto& arrays = kernel->arguments().arrays;
    detail::Hasher sizes;
    sizes << kernel->arguments().shape;
    for (const auto& [list, values] : constants.lists) {
      for (const Setting& value : values) sizes << to_string(value);
    }
    problem.set("sizes", sizes.digest().substr(0, 8));
    if (std::ranges::none_of(arrays, [](const Array& array) { return array.slot.is_written(); })) {
      specification->fail(
          "no argument is written, so there is nothing to verify; give an output the AccessType "
          "WriteOnly or ReadWrite");
    }
  }
  const std::string name =
      kernel_name ? kernel_name->text().substr(0, kernel_name->text().find('<')) : "kernel";
  T1File result{Workload(new FileModel(name, problem, space, std::move(kernel))), problem,
                language};
  if (space_alone) return result;

  read_requests(root, space, result);
  constexpr std::size_t most_named = 20;
  std::vector<std::string> unread = root.unread();
  if (unread.size() > most_named)
    unread.at(most_named) = fmt::format("and {} more", unread.size() - most_named);
  unread.resize(std::min(unread.size(), most_named + 1));
  if (!unread.empty()) root.note("hone does not act on " + detail::join(unread));
  result.notes = std::move(file.notes);
  return result;
}

}  // namespace hone::t1
