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
/// `value_at(values, i)` is the i-th of `count` values.
void add_parameter(DynamicSpace& space, std::string name, const void* values, std::size_t count,
                   Setting (*value_at)(const void*, std::size_t), const Setting& default_value);
Constraint& add_constraint(DynamicSpace& space, std::string name, bool required);
/// Notes that the constraint reads a parameter, and returns its position. Throws UsageError if it
/// has not been chosen yet.
std::size_t add_reading(const DynamicSpace& space, Constraint& constraint, std::string_view name);
/// Throws UsageError unless every field is a parameter and the default config is valid.
void check_space(const DynamicSpace& space, const Settings& fields);
}  // namespace detail

/// Describes the configs of a workload. A workload's `space` is given one.
template <class Config>
class Space {
 public:
  explicit Space(DynamicSpace& space) : space_(&space) {}
  /// Builds nothing: clears `admits` if the config has a value that is not listed, or breaks a
  /// `require`.
  Space(const Config& tested, bool& admits) : tested_(&tested), admits_(&admits) {}

  /// Lists the values of a field. Each field is chosen once.
  template <class Field, class Value>
  void choose(Field Config::* field, const std::vector<std::type_identity_t<Field>>& values,
              Default<Value> default_value) {
    if (tested_ != nullptr) {
      bool is_listed = false;
      for (const auto& listed : values) is_listed |= listed == tested_->*field;
      *admits_ &= is_listed;
      return;
    }
    const auto value = [](const void* all, std::size_t i) {
      return detail::to_setting<Field>((*static_cast<const std::vector<Field>*>(all))[i]);
    };
    detail::add_parameter(*space_, detail::field_name(field), &values, values.size(), value,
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
    Column<Field> result{detail::add_reading(*space_, constraint, name), {}};
    for (const Setting& value : space_->parameters[result.position].values) {
      result.values.push_back(detail::from_setting<Field>(name, value));
    }

    return result;
  }

  template <class Arguments, std::size_t... i>
  void add(std::string name, bool required, const Arguments& arguments, std::index_sequence<i...>) {
    if (tested_ != nullptr) {
      const auto value = [&](auto field) { return tested_->*field; };
      if (required && *admits_)
        *admits_ = std::get<sizeof...(i)>(arguments)(value(std::get<i>(arguments))...);
      return;
    }
    Constraint& constraint = detail::add_constraint(*space_, std::move(name), required);
    auto columns = std::tuple{column(std::get<i>(arguments), constraint)...};
    constraint.holds = [columns = std::move(columns),
                        predicate = std::get<sizeof...(i)>(arguments)](
                           std::span<const std::uint32_t> point) -> bool {
      return predicate(std::get<i>(columns)(point)...);
    };
  }

  DynamicSpace* space_ = nullptr;
  const Config* tested_ = nullptr;
  bool* admits_ = nullptr;
};

}  // namespace hone
