#pragma once

// hone's plain data as Python's, and back. All of it needs the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "hone/tuner/tune.hpp"

namespace hone::python {

namespace nb = nanobind;

/// A compiler's log need not be UTF-8.
nb::object to_text(std::string_view text);

/// Raises TypeError for what is no bool, number or text.
Setting setting_of(nb::handle value);
Settings settings_of(nb::handle dictionary);
/// "f32" and so on.
Type type_named(const std::string& name);

nb::dict to_dict(const Settings& settings);
nb::dict to_dict(const Choice& choice);
nb::dict to_dict(const TuneOptions::Trial& trial);
nb::dict to_dict(const TuneResult& result);
TuneOptions::Trial trial_of(nb::handle dictionary);

/// Sets `value` to the dictionary's, unless that is missing or None. Raises TypeError with the key.
template <class T>
void read(nb::handle dictionary, const char* key, T& value) {
  const nb::object given = dictionary.attr("get")(key);
  if (given.is_none()) return;
  if constexpr (std::same_as<T, Settings>) {
    value = settings_of(given);
  } else if constexpr (std::same_as<T, nb::handle>) {
    value = given;
  } else if (!nb::try_cast(given, value)) {
    throw nb::type_error((std::string(key) + " cannot be " + nb::repr(given).c_str()).c_str());
  }
}

}  // namespace hone::python
