#pragma once

#include <vector>

#include "hone/dynamic.hpp"

namespace hone::python {

/// The workloads of one name, such as `gemv` in each of its types.
class Overloads {
 public:
  /// There is at least one.
  explicit Overloads(std::vector<dynamic::Launcher> launchers) : all(std::move(launchers)) {}

  [[nodiscard]] const std::string& name() const { return all.front().name(); }

  /// The one that has the tags among the fields, which lose them, and the types of the arrays. If
  /// none has those types, it is the nearest, whose launch then names what is wrong.
  [[nodiscard]] const dynamic::Launcher& choose(dynamic::Values values, Settings& fields) const;

  std::vector<dynamic::Launcher> all;
};

}  // namespace hone::python
