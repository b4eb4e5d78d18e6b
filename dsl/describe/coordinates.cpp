#include "dsl/describe/coordinates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone::detail {

std::int64_t aligned_elements(const WorkloadModel& model) {
  constexpr int aligned_bytes = 16;
  int least = aligned_bytes;
  for (const Slot& slot : model.signature) {
    if (slot.role != Role::scalar) least = std::min(least, size_of(slot.type));
  }
  return aligned_bytes / least;
}

std::int64_t word_of(const ProblemField& field, const Setting& value) {
  if (field.is_stride) return enumerator_value(field.name, enumerator_names<StrideClass>(), value);
  if (!field.choices.empty()) return enumerator_value(field.name, field.choices, value);
  return std::visit([](const auto& own) { return word_of(own); },
                    coerce(field.name, value, field.like));
}

std::optional<Settings> coarse_problem(const Workload& workload, Settings problem,
                                       const DeviceInfo& device) {
  for (const ProblemField& field : workload.model().fields) {
    if (field.is_stride) problem.set(field.name, std::int64_t{0});
    if (field.is_size())
      problem.set(field.name, coarse(std::get<std::int64_t>(problem.at(field.name))));
  }
  try {
    return workload.problem(problem, device);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Coordinates WorkloadModel::coordinates(const Settings& problem) const {
  if (fields.size() > most_range_fields || fields.size() + signature.size() > most_symbols) {
    throw UsageError(
        fmt::format("{}: for symbols and ranges, a problem has up to {} fields and {} arguments",
                    name, most_range_fields, most_symbols - most_range_fields));
  }
  Coordinates place{};
  for (const ProblemField& field : fields) {
    const Setting& value = problem.at(field.name);
    const std::size_t i = place.symbol_count++;
    place.fields.at(i) = place.symbols.at(i) =
        field.is_stride ? std::get<std::int64_t>(value) : word_of(field, value);
    if (!field.is_stride) continue;
    Settings dense = problem;
    dense.set(field.name, std::int64_t{0});
    classify(i, std::get<std::int64_t>(normalize(dense).at(field.name)), place);
  }
  add_counts(arguments(problem), place);
  return place;
}

void WorkloadModel::locate(const void*, Coordinates&) const {}
std::shared_ptr<const void> WorkloadModel::typed_config(const Settings&) const { return nullptr; }
bool WorkloadModel::admits(const void*, const void*, const DeviceInfo&) const { return true; }

void WorkloadModel::mark_stride(std::string_view field) {
  const auto found = std::ranges::find(fields, field, &ProblemField::name);
  const bool is_integer = found != fields.end() && found->is_size();
  if (is_integer) found->is_stride = true;
  // A struct that derives from a built-in one may have another problem.
  if (is_integer || origin != Origin::user) return;
  throw UsageError(
      fmt::format("{}: the stride '{}' is not an integer field of the problem; its fields: {}",
                  name, field, join_names(fields)));
}

void WorkloadModel::classify(std::size_t field, std::int64_t dense, Coordinates& place) const {
  const std::int64_t stride = place.symbols.at(field);
  place.fields.at(field) = int(stride == dense                         ? StrideClass::dense
                               : stride % aligned_elements(*this) == 0 ? StrideClass::aligned
                                                                       : StrideClass::other);
}

void WorkloadModel::add_counts(const Arguments& arguments, Coordinates& place) const {
  for (std::size_t i = 0; i < signature.size(); ++i) {
    const bool is_buffer = signature[i].role != Role::scalar && i < arguments.size();
    const std::int64_t count = place.symbols.at(place.symbol_count++) =
        is_buffer ? arguments[i].count : 0;
    place.bytes += double(count) * size_of(signature[i].type);
  }
}

void WorkloadModel::bind_symbols(Plan& plan, const Settings& problem) const {
  const Coordinates place = coordinates(problem);
  const auto symbol = [&](std::size_t i) { return plan.symbol(int(i), place.symbols.at(i)); };
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (!fields[i].is_size() && !fields[i].is_stride) static_cast<void>(symbol(i).fixed());
  }
  for (std::size_t i = 0; i < signature.size(); ++i) {
    if (signature[i].role != Role::scalar) plan.set_count(int(i), symbol(fields.size() + i));
  }
}

}  // namespace hone::detail
