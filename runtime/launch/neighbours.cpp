#include "runtime/launch/neighbours.hpp"

#include <algorithm>
#include <cmath>

#include "hone/dsl/error.hpp"

namespace hone::detail {
namespace {

std::optional<double> number(const Setting& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

/// Whether the two have the same fields, and agree in their tags and in all that is not a number.
bool same_kind(const Workload& workload, const Settings& problem, const Settings& other) {
  return problem.size() == other.size() && std::ranges::all_of(problem, [&](const auto& item) {
           const Setting* value = other.find(item.name);
           const bool is_size = number(item.value) && !workload.model().tags.find(item.name);
           return value != nullptr && (is_size ? number(*value).has_value() : *value == item.value);
         });
}

/// The workload's own dimensions, or else the problem's numbers, in the order of `like`.
std::vector<double> shape(const Workload& workload, const Settings& problem, const Settings& like) {
  if (auto own = workload.model().shape(problem)) return *own;
  std::vector<double> sizes;
  for (const auto& item : like) {
    if (const auto size = number(problem.at(item.name))) sizes.push_back(*size);
  }
  return sizes;
}

/// A logarithm to base 2 that passes through zero, an octave below 1.
double octaves(double size) {
  const double magnitude = std::abs(size);
  return std::copysign(magnitude < 1 ? magnitude : 1 + std::log2(magnitude), size);
}

/// `gaps` are in octaves.
Neighbour neighbour_at(const TunedFile& file, const std::vector<double>& gaps) {
  double squares = 0, widest = 0;
  for (const double gap : gaps) {
    squares += gap * gap;
    widest = std::max(widest, gap);
  }
  return {&file, nullptr, std::sqrt(squares), widest <= std::log2(max_shape_ratio)};
}

void sort_by_distance(std::vector<Neighbour>& found, const Settings& problem) {
  std::ranges::stable_sort(found, {}, [&](const Neighbour& own) {
    return std::pair(own.distance,
                     own.distance > 0 || own.entry == nullptr || own.entry->problem != problem);
  });
}

}  // namespace

std::vector<Neighbour> neighbours(const Workload& workload, const Settings& problem,
                                  const Catalog::Files& files) {
  const std::vector<double> own = shape(workload, problem, problem);
  std::vector<Neighbour> found;
  for (const auto& file : files) {
    for (const TunedEntry& entry : file->entries) {
      if (!same_kind(workload, problem, entry.problem)) continue;
      std::vector<double> other;
      try {
        other = shape(workload, entry.problem, problem);
      } catch (const UsageError&) {
        continue;  // The entry is from a time when the problem had other fields or values.
      }
      if (other.size() != own.size()) continue;
      for (std::size_t i = 0; i < own.size(); ++i)
        other[i] = std::abs(octaves(own[i]) - octaves(other[i]));
      found.push_back(neighbour_at(*file, other));
      found.back().entry = &entry;
    }
  }
  sort_by_distance(found, problem);
  return found;
}

std::vector<Neighbour> neighbours_with_ranges(const Workload& workload, const Settings& problem,
                                              const Settings& guide, const Catalog::Files& files) {
  std::vector<Neighbour> found = neighbours(workload, guide, files);
  for (Neighbour& neighbour : found) {
    if (neighbour.entry->problem == problem) neighbour = {neighbour.file, neighbour.entry, 0, true};
  }
  for (const auto& [file, tuned, placed] : stored_ranges(workload, files)) {
    const Coordinates place = workload.model().coordinates(guide);
    const auto gaps = placed.gaps(place);
    if (!gaps) continue;
    found.push_back(neighbour_at(*file, *gaps));
    found.back().range = tuned;
    found.back().leaf = placed.select(tuned->selector, place);
  }
  sort_by_distance(found, problem);
  return found;
}

Catalog::Files similar_devices(const DeviceInfo& device, Catalog::Files files) {
  std::erase_if(files, [&](const auto& file) {
    return file->device.vendor != device.vendor || file->device.kind != device.kind ||
           same_model(file->device, device);
  });
  // A generation counts as much as twice the compute units, and another back end half as much.
  std::ranges::stable_sort(files, {}, [&](const auto& file) {
    const DeviceInfo& other = file->device;
    return std::abs(other.architecture - device.architecture) / 10.0 +
           std::abs(std::log2(double(other.compute_units) / device.compute_units)) +
           (other.backend != device.backend ? 0.5 : 0) + (other.name != device.name ? 0.1 : 0);
  });
  return files;
}

}  // namespace hone::detail
