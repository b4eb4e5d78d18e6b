#pragma once

// Turns Problem and Config structs into Settings and back, with Boost.Hana.

#include <array>
#include <boost/hana/accessors.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/hana/first.hpp>
#include <boost/hana/for_each.hpp>
#include <boost/hana/second.hpp>
#include <utility>

#include "hone/dsl/settings.hpp"
#include "hone/dsl/types.hpp"

namespace hone::detail {

/// Enumerators are found by trying the values below this.
inline constexpr int max_enumerators = 32;

template <auto enumerator>
constexpr const char* spelling() {
  return __PRETTY_FUNCTION__;
}

/// The enumerator that a `spelling` names, or "" if its value has no name.
std::string enumerator_in(std::string_view spelling);
std::string enumerator_name(const std::vector<std::string>& names, std::int64_t value);
int enumerator_value(std::string_view field, const std::vector<std::string>& names,
                     const Setting& name);
/// `value` as the kind of `like`. Throws UsageError, naming the field, if it is another.
Setting coerce(std::string_view field, const Setting& value, const Setting& like);
[[noreturn]] void throw_out_of_range(std::string_view field, std::int64_t value);

/// Indexed by value.
template <class Enum>
const std::vector<std::string>& enumerator_names() {
  static_assert(!std::is_convertible_v<Enum, int>, "hone: use an enum class");
  static const auto names = []<int... value>(std::integer_sequence<int, value...>) {
    std::vector<std::string> result;
    for (const char* text : {spelling<static_cast<Enum>(value)>()...}) {
      result.push_back(enumerator_in(text));
    }
    return result;
  }(std::make_integer_sequence<int, max_enumerators>{});
  return names;
}

template <class Field>
Setting to_setting(const Field& field) {
  if constexpr (std::is_enum_v<Field>) {
    return enumerator_name(enumerator_names<Field>(), static_cast<std::int64_t>(field));
  } else if constexpr (Integer<Field>) {
    return static_cast<std::int64_t>(field);
  } else if constexpr (std::floating_point<Field>) {
    return static_cast<double>(field);
  } else {
    static_assert(std::same_as<Field, bool> || std::same_as<Field, std::string>,
                  "hone: a field is a number, a bool, an enum class or a std::string");
    return field;
  }
}

template <class Field>
Field from_setting(std::string_view name, const Setting& value) {
  if constexpr (std::is_enum_v<Field>) {
    return static_cast<Field>(enumerator_value(name, enumerator_names<Field>(), value));
  } else if constexpr (Integer<Field>) {
    const auto number = std::get<std::int64_t>(coerce(name, value, std::int64_t{}));
    if (!std::in_range<Field>(number)) throw_out_of_range(name, number);
    return static_cast<Field>(number);
  } else if constexpr (std::floating_point<Field>) {
    return static_cast<Field>(std::get<double>(coerce(name, value, 0.0)));
  } else {
    return std::get<Field>(coerce(name, value, Field{}));
  }
}

/// Calls `visit(name, field)` for each field.
template <class Struct, class Visit>
void for_each_field(Struct& object, const Visit& visit) {
  namespace hana = boost::hana;
  hana::for_each(hana::accessors<std::remove_const_t<Struct>>(), [&](const auto& accessor) {
    visit(hana::first(accessor).c_str(), hana::second(accessor)(object));
  });
}

template <class Struct>
Settings to_settings(const Struct& object) {
  Settings settings;
  for_each_field(
      object, [&](const char* name, const auto& field) { settings.set(name, to_setting(field)); });
  return settings;
}

template <class Struct>
Struct from_settings(const Settings& settings) {
  Struct object{};
  for_each_field(object, [&]<class Field>(const char* name, Field& field) {
    field = from_setting<Field>(name, settings.at(name));
  });
  return object;
}

/// The name of a member, or "" if Hana does not know it.
template <class Struct, class Field>
const char* field_name(Field Struct::* member) {
  const Struct object{};
  const char* result = "";
  for_each_field(object, [&](const char* name, const auto& field) {
    if (static_cast<const void*>(&field) == &(object.*member)) result = name;
  });
  return result;
}

}  // namespace hone::detail
