#include "runtime/launch/placed_range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "dsl/describe/coordinates.hpp"
#include "hone/dsl/error.hpp"

namespace hone::detail {
namespace {

double octaves_outside(double value, double low, double high) {
  value = std::max(value, 0.5);
  return std::abs(std::log2(value / std::max(std::min(value, high), low)));
}

}  // namespace

std::optional<PlacedRange> PlacedRange::of(const WorkloadModel& model, const SizeRange& range) {
  const auto has_tag = [&](const Settings::Item& tag) {
    const Setting* own = range.problem.find(tag.name);
    return own != nullptr && same_value(*own, tag.value);
  };
  if (range.problem.size() + range.sizes.size() != model.tags.size() + model.fields.size() ||
      model.fields.size() > most_range_fields || !std::ranges::all_of(model.tags, has_tag))
    return std::nullopt;
  PlacedRange placed;
  placed.least_bytes_ = double(range.min_bytes);
  placed.most_bytes_ = range.max_bytes ? double(*range.max_bytes) : HUGE_VAL;
  placed.sizes_.resize(range.sizes.size());
  for (const ProblemField& field : model.fields) {
    Span span{.is_size = field.is_size(), .is_stride = field.is_stride};
    const auto bounds = std::ranges::find(range.sizes, field.name, &SizeRange::Bounds::name);
    if (bounds != range.sizes.end() && field.is_size()) {
      span = {bounds->low, bounds->high, bounds->multiple_of, true};
      placed.sizes_[bounds - range.sizes.begin()] = placed.spans_.size();
    } else {
      try {
        span.low = span.high = word_of(field, range.problem.at(field.name));
      } catch (const UsageError&) {
        return std::nullopt;
      }
    }
    placed.spans_.push_back(span);
  }
  return placed;
}

bool PlacedRange::contains(const Coordinates& place) const {
  for (std::size_t i = 0; i < spans_.size(); ++i) {
    const Span& span = spans_[i];
    const std::int64_t value = place.fields[i];
    if (value < span.low || value > span.high ||
        (span.multiple_of > 1 && value % span.multiple_of != 0))
      return false;
  }
  return place.bytes >= least_bytes_ && place.bytes <= most_bytes_;
}

std::optional<std::vector<double>> PlacedRange::gaps(const Coordinates& place) const {
  std::vector<double> found;
  for (std::size_t i = 0; i < spans_.size(); ++i) {
    const Span& span = spans_[i];
    const std::int64_t value = place.fields[i];
    if (span.is_stride || (value >= span.low && value <= span.high)) continue;
    if (!span.is_size) return std::nullopt;
    found.push_back(
        octaves_outside(double(value), std::max(double(span.low), 0.5), double(span.high)));
  }
  found.push_back(octaves_outside(place.bytes, least_bytes_, most_bytes_));
  return found;
}

std::size_t PlacedRange::select(const Selector& selector, const Coordinates& place) const {
  std::array<std::int64_t, most_range_fields> sizes;
  for (std::size_t i = 0; i < sizes_.size(); ++i) {
    const std::size_t field = sizes_[i];
    sizes[i] = std::clamp(place.fields[field], spans_[field].low, spans_[field].high);
  }
  return selector.select(sizes);
}

double PlacedRange::width() const {
  double product = 1;
  for (const std::size_t field : sizes_)
    product *= 1 + std::log2(double(spans_[field].high) / double(spans_[field].low));
  return product;
}

std::vector<StoredRange> stored_ranges(const Workload& workload, const Catalog::Files& files) {
  std::vector<StoredRange> found;
  for (const auto& file : files) {
    const auto first = std::ssize(found);
    for (const TunedRange& tuned : file->ranges) {
      auto placed = PlacedRange::of(workload.model(), tuned.range);
      const auto hides = [&](const StoredRange& own) {
        return same_model(own.file->device, file->device) &&
               key_of(own.tuned->range) == key_of(tuned.range);
      };
      if (placed && std::ranges::none_of(found, hides))
        found.push_back({file.get(), &tuned, std::move(*placed)});
    }
    std::ranges::stable_sort(found.begin() + first, found.end(), {},
                             [](const StoredRange& own) { return own.placed.width(); });
  }
  return found;
}

Settings problem_at(const Workload& workload, const SizeRange& range,
                    std::span<const std::int64_t> sizes, const DeviceInfo& device) {
  const WorkloadModel& model = workload.model();
  Settings given = range.problem;
  for (std::size_t i = 0; i < sizes.size(); ++i) given.set(range.sizes[i].name, sizes[i]);
  for (const ProblemField& field : model.fields) {
    if (field.is_stride) given.set(field.name, std::int64_t{0});
  }
  Settings problem = workload.problem(given, device);
  for (const ProblemField& field : model.fields) {
    if (!field.is_stride) continue;
    const auto kind = StrideClass(word_of(field, range.problem.at(field.name)));
    if (kind == StrideClass::dense) continue;
    const std::int64_t step = aligned_elements(model),
                       dense = std::get<std::int64_t>(problem.at(field.name));
    problem.set(field.name, (dense / step + 1) * step + (kind == StrideClass::other ? 1 : 0));
    problem = workload.problem(problem, device);
  }
  return problem;
}

Settings as_settings(const SizeRange& range) {
  Settings all = range.problem;
  for (const auto& [name, low, high, multiple_of] : range.sizes) {
    all.set(name, fmt::format("{}..{}{}", low, high,
                              multiple_of > 1 ? fmt::format(":{}", multiple_of) : ""));
  }
  return all;
}

}  // namespace hone::detail
