#include "tuner/ranges/relatives.hpp"

#include <algorithm>

#include "runtime/launch/neighbours.hpp"

namespace hone::detail {
namespace {

/// Another type changes less than another field, such as a direction. Equal limits on the bytes
/// stand for elements that are as wide.
std::array<int, 5> differences(const Settings& tags, const SizeRange& own,
                               const TunedRange& tuned) {
  const SizeRange& other = tuned.range;
  int of_fields = 0, of_tags = 0;
  for (const auto& [name, value] : own.problem) {
    const Setting* theirs = other.problem.find(name);
    if (theirs == nullptr || !same_value(*theirs, value))
      ++(tags.find(name) != nullptr ? of_tags : of_fields);
  }
  const bool has_its_limits = own.sizes == other.sizes && own.min_bytes == other.min_bytes &&
                              own.max_bytes == other.max_bytes;
  return {is_proven(tuned) ? 0 : 1, of_fields, covers(other, own) ? 0 : 1, of_tags,
          has_its_limits ? 0 : 1};
}

}  // namespace

bool covers(const SizeRange& wider, const SizeRange& range) {
  return std::ranges::equal(wider.sizes, range.sizes, [](const auto& outer, const auto& inner) {
    return outer.name == inner.name && outer.low <= inner.low && outer.high >= inner.high &&
           inner.multiple_of % outer.multiple_of == 0;
  });
}

const TunedRange* nearest_relative(const Workload& workload, const Domain& domain,
                                   const DeviceInfo& device, Catalog& catalog) {
  const DynamicSpace space = workload.space(domain.problem(domain.example()), device);
  const auto is_of_use = [&](const TunedRange& tuned) {
    const auto known = std::ranges::count_if(
        tuned.configs, [&](const RangeConfig& own) { return space.find(own.config).has_value(); });
    constexpr auto name = &SizeRange::Bounds::name;
    return 2 * known >= std::ssize(tuned.configs) && tuned.withdrawn.empty() &&
           std::ranges::equal(tuned.range.sizes, domain.range.sizes, {}, name, name);
  };
  Catalog::Files files = catalog.of_device(device);
  std::ranges::move(similar_devices(device, catalog.all()), std::back_inserter(files));
  std::vector<const TunedRange*> relatives;
  for (const auto& file : files) {
    for (const TunedRange& tuned : file->ranges) {
      const bool is_itself = same_model(file->device, device) && &tuned == file->find(domain.range);
      if (!is_itself && is_of_use(tuned)) relatives.push_back(&tuned);
    }
  }
  if (relatives.empty()) return nullptr;
  return std::ranges::min(relatives, {}, [&](const TunedRange* own) {
    return differences(workload.model().tags, domain.range, *own);
  });
}

}  // namespace hone::detail
