#include "tuner/ranges/relatives.hpp"

#include <algorithm>

#include "runtime/launch/neighbours.hpp"

namespace hone::detail {
namespace {

/// Another type changes less than another field, such as a direction. Equal limits on the bytes
/// stand for elements that are as wide.
std::array<int, 3> differences(const Settings& tags, const SizeRange& own, const SizeRange& other) {
  int of_fields = 0, of_tags = 0;
  for (const auto& [name, value] : own.problem) {
    const Setting* theirs = other.problem.find(name);
    if (theirs == nullptr || !same_value(*theirs, value))
      ++(tags.find(name) != nullptr ? of_tags : of_fields);
  }
  const bool has_its_limits = own.sizes == other.sizes && own.min_bytes == other.min_bytes &&
                              own.max_bytes == other.max_bytes;
  return {of_fields, of_tags, has_its_limits ? 0 : 1};
}

}  // namespace

const TunedRange* nearest_relative(const Workload& workload, const Domain& domain,
                                   const DeviceInfo& device, Catalog& catalog) {
  Random random(0);
  const DynamicSpace space = workload.space(domain.problem(domain.draw(random)), device);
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
      if (is_of_use(tuned)) relatives.push_back(&tuned);
    }
  }
  if (relatives.empty()) return nullptr;
  return std::ranges::min(relatives, {}, [&](const TunedRange* own) {
    return differences(workload.model().tags, domain.range, own->range);
  });
}

}  // namespace hone::detail
