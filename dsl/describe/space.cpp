#include "hone/dsl/space.hpp"

#include <fmt/format.h>

#include <limits>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone {

std::vector<int> powers_of_two(int least, int most) {
  std::vector<int> values;
  values.reserve(std::numeric_limits<int>::digits);
  for (std::int64_t value = 1; value <= most; value *= 2) {
    if (value >= least) values.push_back(static_cast<int>(value));
  }
  return values;
}

namespace detail {

void add_parameter(DynamicSpace& space, std::string name, const void* values, std::size_t count,
                   Setting (*value_at)(const void*, std::size_t), const Setting& default_value) {
  if (name.empty()) throw UsageError("choose() was given a field that Boost.Hana does not list");
  if (std::ranges::find(space.parameters, name, &Parameter::name) != space.parameters.end()) {
    throw UsageError(fmt::format("the parameter '{}' is chosen twice", name));
  }
  std::vector<Setting> distinct;
  for (std::size_t i = 0; i < count; ++i) {
    Setting value = value_at(values, i);
    if (std::ranges::find(distinct, value) == distinct.end()) distinct.push_back(std::move(value));
  }
  if (!std::holds_alternative<std::string>(default_value)) std::ranges::sort(distinct);
  const auto found = std::ranges::find(distinct, default_value);
  if (found == distinct.end()) {
    throw UsageError(fmt::format("the default {}={} is not among its values: {}", name,
                                 to_string(default_value),
                                 join(distinct, [](const Setting& v) { return to_string(v); })));
  }
  const auto default_index = static_cast<std::uint32_t>(found - distinct.begin());
  space.parameters.push_back({std::move(name), std::move(distinct), default_index});
}

Constraint& add_constraint(DynamicSpace& space, std::string name, bool required) {
  return space.constraints.emplace_back(Constraint{std::move(name), {}, {}, required});
}

std::size_t add_reading(const DynamicSpace& space, Constraint& constraint, std::string_view name) {
  const auto found = std::ranges::find(space.parameters, name, &Parameter::name);
  if (found == space.parameters.end()) {
    throw UsageError(fmt::format("the constraint \"{}\" reads '{}' before choose() has listed it",
                                 constraint.name, name));
  }
  return constraint.parameters.emplace_back(found - space.parameters.begin());
}

void check_space(const DynamicSpace& space, const Settings& fields) {
  for (const auto& field : fields) {
    if (std::ranges::find(space.parameters, field.name, &Parameter::name) ==
        space.parameters.end()) {
      throw UsageError(fmt::format("space() does not choose the field '{}'", field.name));
    }
  }
  if (const Constraint* constraint = space.broken(space.default_point())) {
    throw UsageError(fmt::format("the default config {} breaks the constraint \"{}\"",
                                 to_string(space.config(space.default_point())), constraint->name));
  }
}

}  // namespace detail
}  // namespace hone
