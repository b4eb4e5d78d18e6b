#include <fmt/format.h>

#include "hone/dsl/dynamic_space.hpp"
#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone {
namespace {

std::optional<std::uint32_t> position_of(const Parameter& parameter, const Setting& value) {
  auto found = std::ranges::find_if(
      parameter.values, [&](const Setting& listed) { return same_value(listed, value); });
  if (const auto* name = std::get_if<std::string>(&value);
      name != nullptr && found == parameter.values.end()) {
    found = std::ranges::find_if(parameter.values, [&](const Setting& listed) {
      const auto* listed_name = std::get_if<std::string>(&listed);
      return listed_name != nullptr &&
             detail::lower(*listed_name) == detail::lower(detail::trim(*name));
    });
  }
  if (found == parameter.values.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - parameter.values.begin());
}

/// As position_of, for a value that a person typed.
std::uint32_t position_of_typed(const Parameter& parameter, const Setting& value) {
  if (const auto position = position_of(parameter, value)) return *position;
  const std::string typed = detail::lower(to_string(value));
  const auto spelling = [](const Setting& listed) { return to_string(listed); };
  for (std::uint32_t i = 0; i < parameter.values.size(); ++i) {
    const Setting& listed = parameter.values[i];
    if (detail::lower(spelling(listed)) == typed) return i;
    try {
      if (parse_setting(parameter.name, typed, listed) == listed) return i;
    } catch (const UsageError&) {
      continue;  // The message below, with the valid values, says more.
    }
  }
  throw UsageError(fmt::format("{}={} is not in the space; valid values: {}", parameter.name,
                               to_string(value), detail::join(parameter.values, spelling)));
}

}  // namespace

Point DynamicSpace::default_point() const {
  Point point;
  for (const Parameter& parameter : parameters) point.push_back(parameter.default_index);
  return point;
}

Settings DynamicSpace::config(std::span<const std::uint32_t> point) const {
  Settings result;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    result.set(parameters[i].name, parameters[i].values.at(point[i]));
  }
  return result;
}

std::optional<Point> DynamicSpace::find(const Settings& config) const {
  Point point = default_point();
  for (const auto& [name, value] : config) {
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    const auto position =
        parameter != parameters.end() ? position_of(*parameter, value) : std::nullopt;
    if (!position) return std::nullopt;
    point[parameter - parameters.begin()] = *position;
  }
  return point;
}

const Constraint* DynamicSpace::broken(std::span<const std::uint32_t> point) const {
  for (const Constraint& constraint : constraints) {
    if (constraint.required && !constraint.holds(point)) return &constraint;
  }
  return nullptr;
}

Settings DynamicSpace::complete(const Settings& choices) const {
  Point point = default_point();
  for (const auto& [name, value] : choices) {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    if (found == parameters.end()) {
      throw UsageError(fmt::format("unknown parameter '{}'; valid parameters: {}", name,
                                   detail::join_names(parameters)));
    }
    point[found - parameters.begin()] = position_of_typed(*found, value);
  }
  if (const Constraint* constraint = broken(point)) {
    const auto chosen = [&](std::size_t i) {
      return parameters[i].name + "=" + to_string(parameters[i].values[point[i]]);
    };
    throw UsageError(fmt::format("{} breaks the constraint \"{}\"",
                                 detail::join(constraint->parameters, chosen), constraint->name));
  }
  return config(point);
}

}  // namespace hone
