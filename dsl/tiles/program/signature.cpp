// Checks a kernel's declarations, and numbers its axes and tensors.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/tiles/program/program.hpp"
#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone {

std::int64_t tiles::Sizes::operator[](std::string_view axis) const {
  const Setting* size = problem_.find(axis);
  if (size != nullptr && std::holds_alternative<std::int64_t>(*size))
    return std::get<std::int64_t>(*size);
  throw UsageError(fmt::format("the problem {} has no axis '{}'", to_string(problem_), axis));
}

bool tiles::Sizes::is_transposed(std::string_view tensor) const {
  const Setting* flag = problem_.find(fmt::format("transpose_{}", tensor));
  return flag != nullptr && *flag == Setting(true);
}

namespace tiling {
namespace {

void check_declarations(const detail::TileDefinition& definition) {
  const auto& declared = definition.arguments;
  const auto refuse = [&](const std::string& text) {
    fail(definition.where, fmt::format("{}: {}", definition.name, text));
  };
  if (declared.size() != definition.signature.size()) {
    refuse(fmt::format("{} arguments are declared, but the body takes {}", declared.size(),
                       definition.signature.size()));
  }
  if (declared.size() > most_arguments)
    refuse(fmt::format("a kernel has up to {} arguments", most_arguments));
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const auto& [name, axes, example] = declared[i];
    const bool is_scalar = definition.signature[i].role == Role::scalar;
    if (std::ranges::count(declared, name, &tiles::Declaration::name) > 1)
      refuse(fmt::format("two arguments are named '{}'", name));
    if (is_scalar && !example)
      refuse(fmt::format("the scalar '{0}' needs an example value, as in {{\"{0}\", 1}}", name));
    if (!is_scalar && example)
      refuse(
          fmt::format("'{}' is a tensor, so it is declared with its axes and not a value", name));
    if (axes.size() > detail::most_tensor_axes)
      refuse(fmt::format("'{}' has {} axes, above the limit of {}", name, axes.size(),
                         detail::most_tensor_axes));
    for (const std::string& axis : axes) {
      if (axis.empty() || !std::ranges::all_of(axis, detail::is_word_character))
        refuse(
            fmt::format("the name of an axis is letters, digits and underscores, not '{}'", axis));
      if (definition.tags.find(axis) != nullptr)
        refuse(fmt::format("'{}' is the name of both an axis and a tag", axis));
    }
  }
}

}  // namespace

std::vector<int> members(SpanSet set) {
  std::vector<int> spans;
  for (; set != 0; set &= set - 1) spans.push_back(first_of(set));
  return spans;
}

Signature::Signature(const detail::TileDefinition& definition) {
  check_declarations(definition);
  for (int slot = 0; slot < std::ssize(definition.arguments); ++slot) {
    const detail::Slot& own = definition.signature[slot];
    if (own.role == Role::scalar) continue;
    tensors.push_back({definition.arguments[slot].name, own.type, own.role, slot});
    for (const std::string& name : definition.arguments[slot].axes) {
      auto found = std::ranges::find(axes, name, &AxisInfo::name);
      if (found == axes.end()) found = axes.insert(found, {name});
      tensors.back().axes.push_back(static_cast<int>(found - axes.begin()));
    }
  }
  const auto refuse = [&](const std::string& text) {
    fail(definition.where, fmt::format("{}: {}", definition.name, text));
  };
  if (axes.size() > most_axes) refuse(fmt::format("a kernel has up to {} axes", most_axes));

  const auto position = [&](const std::string& name) {
    const auto found = std::ranges::find(tensors, name, &TensorInfo::name);
    if (found == tensors.end())
      refuse(fmt::format("there is no tensor '{}'; valid tensors: {}", name,
                         detail::join_names(tensors)));
    return static_cast<int>(found - tensors.begin());
  };
  for (const std::string& name : definition.transposable) {
    if (tensors[transposable.emplace_back(position(name))].axes.size() < 2)
      refuse(fmt::format("'{}' has fewer than two axes, so it cannot be transposed", name));
  }
  for (const auto& [written, read] : definition.in_place) {
    in_place.push_back({position(written), position(read)});
    const TensorInfo &out = tensors[in_place.back()[0]], &in = tensors[in_place.back()[1]];
    if (out.role == Role::input || in.role != Role::input || out.type != in.type ||
        out.axes != in.axes)
      refuse("allow_in_place() takes a tensor that is written, and an Input of its type and axes");
  }
}

}  // namespace tiling
}  // namespace hone
