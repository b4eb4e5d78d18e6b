#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hone/dsl/settings.hpp"

namespace hone {

/// A config within a space: for each parameter, the position of its value.
using Point = std::vector<std::uint32_t>;

/// One tunable choice. Numeric values are listed in increasing order.
struct Parameter {
  std::string name;
  std::vector<Setting> values;
  std::uint32_t default_index = 0;
};

/// A named condition on some parameters.
struct Constraint {
  std::string name;
  /// The positions of the parameters that `holds` reads. It reads no other part of the point.
  std::vector<std::size_t> parameters;
  std::function<bool(std::span<const std::uint32_t> point)> holds;
  /// False if configs that break it are still correct, and are only not worth searching.
  bool required = true;
};

/// The configs of one problem on one device, without their C++ type.
struct DynamicSpace {
  std::vector<Parameter> parameters;
  std::vector<Constraint> constraints;

  [[nodiscard]] Point default_point() const;
  [[nodiscard]] Settings config(std::span<const std::uint32_t> point) const;
  /// The point of a config whose names and values are all listed. What it leaves out has its
  /// default, so a stored config outlives the adding of a parameter.
  [[nodiscard]] std::optional<Point> find(const Settings& config) const;
  /// The first required constraint that the point breaks, or null.
  [[nodiscard]] const Constraint* broken(std::span<const std::uint32_t> point) const;
  /// The default config with `choices` laid over it. Values may be given as text. Throws
  /// UsageError, with the valid choices, for an unknown name or value or a broken constraint.
  [[nodiscard]] Settings complete(const Settings& choices) const;
};

}  // namespace hone
