#include "python/native/overloads.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone::python {
namespace {

bool has_tags(const dynamic::Launcher& launcher, const Settings& fields) {
  return std::ranges::all_of(fields, [&](const Settings::Item& field) {
    const Setting* tag = launcher.tags().find(field.name);
    return tag == nullptr || to_string(*tag) == to_string(field.value);
  });
}

std::size_t misfits(const dynamic::Launcher& launcher, dynamic::Values values) {
  const auto& parameters = launcher.parameters();
  if (parameters.size() != values.size()) return values.size() + 1;
  std::size_t count = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto* array = std::get_if<dynamic::Array>(&values[i]);
    const bool fits = array != nullptr ? parameters[i].is_array && array->type == parameters[i].type
                                       : parameters[i].is_array == (values[i].index() == 0);
    count += fits ? 0 : 1;
  }
  return count;
}

}  // namespace

const dynamic::Launcher& Overloads::choose(dynamic::Values values, Settings& fields) const {
  const dynamic::Launcher* best = nullptr;
  std::size_t least = SIZE_MAX, equals = 0;
  for (const dynamic::Launcher& launcher : all) {
    const std::size_t count = has_tags(launcher, fields) ? misfits(launcher, values) : SIZE_MAX;
    if (count < least) std::tie(best, least, equals) = std::tuple(&launcher, count, 0);
    equals += count == least ? 1 : 0;
  }
  if (best == nullptr || (least == 0 && equals > 1)) {
    throw UsageError(fmt::format(
        "{}: choose one of these by keywords: {}", name(),
        detail::join(all, [](const auto& own) { return to_string(own.tags()); }, "; ")));
  }
  Settings rest;
  for (const auto& [field, value] : fields) {
    if (best->tags().find(field) == nullptr) rest.set(field, value);
  }
  fields = std::move(rest);
  return *best;
}

}  // namespace hone::python
