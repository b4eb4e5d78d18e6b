#pragma once

#include <tuple>

#include "hone/detail/reflect.hpp"
#include "hone/dsl/dynamic_space.hpp"

namespace hone {

/// The value that a parameter has until it is tuned.
template <class T>
struct Default {
  T value;
};
template <class T>
Default(T) -> Default<T>;

/// The powers of two from `least` to `most`.
std::vector<int> powers_of_two(int least, int most);

namespace detail {
void add_parameter(DynamicSpace& space, std::string name, std::vector<Setting> values,
                   const Setting& default_value);
/// Throws UsageError if `constraint` reads a parameter that has not been chosen yet.
std::size_t parameter_position(const DynamicSpace& space, std::string_view name,
                               std::string_view constraint);
/// Throws UsageError unless every field is a parameter and the default config is valid.
void check_space(const DynamicSpace& space, const Settings& fields);
}  // namespace detail

/// Describes the configs of a workload. A workload's `space` is given one.
template <class Config>
class Space {
 public:
  /// Lists the values of a field. Each field is chosen once.
  template <class Field, class Value>
  void choose(Field Config::* field, const std::vector<std::type_identity_t<Field>>& values,
              Default<Value> default_value) {
    std::vector<Setting> settings;
    settings.reserve(values.size());
    for (const Field& value : values) settings.push_back(detail::to_setting(value));
    detail::add_parameter(space_, detail::field_name(field), std::move(settings),
                          detail::to_setting(static_cast<Field>(default_value.value)));
  }

  /// A condition that every correct config meets: a name, the fields that it reads, and then a
  /// function of those fields. The function is kept, so it must capture by value.
  template <class... FieldsThenPredicate>
  void require(std::string name, FieldsThenPredicate... arguments) {
    add(std::move(name), true, std::tuple(arguments...),
        std::make_index_sequence<sizeof...(arguments) - 1>{});
  }

  /// As `require`, for a condition that only narrows the search. A config that breaks it can still
  /// be the default, be pinned, or serve this problem from a nearby one.
  template <class... FieldsThenPredicate>
  void prefer(std::string name, FieldsThenPredicate... arguments) {
    add(std::move(name), false, std::tuple(arguments...),
        std::make_index_sequence<sizeof...(arguments) - 1>{});
  }

  [[nodiscard]] DynamicSpace finish() && {
    Settings fields;
    const Config blank{};
    detail::for_each_field(blank, [&](const char* name, const auto&) { fields.set(name, true); });
    detail::check_space(space_, fields);
    return std::move(space_);
  }

 private:
  /// A field's position in a point, and its values in their own type.
  template <class Field>
  struct Column {
    std::size_t position;
    std::vector<Field> values;
    Field operator()(std::span<const std::uint32_t> point) const { return values[point[position]]; }
  };

  template <class Field>
  Column<Field> column(Field Config::* field, Constraint& constraint) const {
    const char* name = detail::field_name(field);
    Column<Field> result{detail::parameter_position(space_, name, constraint.name), {}};
    for (const Setting& value : space_.parameters[result.position].values) {
      result.values.push_back(detail::from_setting<Field>(name, value));
    }
    constraint.parameters.push_back(result.position);
    return result;
  }

  template <class Arguments, std::size_t... i>
  void add(std::string name, bool required, const Arguments& arguments, std::index_sequence<i...>) {
    Constraint constraint{std::move(name), {}, {}, required};
    auto columns = std::tuple{column(std::get<i>(arguments), constraint)...};
    constraint.holds = [columns = std::move(columns),
                        predicate = std::get<sizeof...(i)>(arguments)](
                           std::span<const std::uint32_t> point) -> bool {
      return predicate(std::get<i>(columns)(point)...);
    };
    space_.constraints.push_back(std::move(constraint));
  }

  DynamicSpace space_;
};

}  // namespace hone
