#include "tuner/tuning/slice.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "hone/dsl/error.hpp"
#include "support/hash.hpp"
#include "tuner/search/watch.hpp"

namespace hone::detail {

DynamicSpace sliced(DynamicSpace space, const std::vector<Parameter>& slice) {
  DynamicSpace unconstrained{space.parameters, {}};
  for (const Parameter& wanted : slice) {
    std::set<std::uint32_t> allowed;
    std::size_t position = 0;
    for (const Setting& value : wanted.values) {
      const Point point = *space.find(unconstrained.complete({{wanted.name, value}}));
      position = std::ranges::find(space.parameters, wanted.name, &Parameter::name) -
                 space.parameters.begin();
      allowed.insert(point[position]);
    }
    space.constraints.push_back(
        {"the chosen values of " + wanted.name,
         {position},
         [=](std::span<const std::uint32_t> point) { return allowed.contains(point[position]); },
         false});
  }
  return space;
}

DynamicSpace sharded(DynamicSpace space, Shard shard) {
  std::vector<std::vector<std::uint64_t>> codes;
  for (const Parameter& parameter : space.parameters) {
    auto& own = codes.emplace_back();
    for (const Setting& value : parameter.values) {
      own.push_back(
          std::stoull((Hasher() << parameter.name << hone::to_string(value)).digest().substr(0, 16),
                      nullptr, 16));
    }
  }
  std::vector<std::size_t> all(space.parameters.size());
  std::iota(all.begin(), all.end(), 0);
  space.constraints.push_back({"the config is in the shard", std::move(all),
                               [codes, shard](std::span<const std::uint32_t> point) {
                                 std::uint64_t sum = 0;
                                 for (std::size_t i = 0; i < codes.size(); ++i)
                                   sum += codes[i][point[i]];
                                 return random_bits(sum, 0) % shard.count ==
                                        std::uint64_t(shard.index);
                               },
                               false});
  return space;
}

std::optional<SearchSpace> unless_empty(DynamicSpace space) {
  try {
    return SearchSpace(std::move(space));
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

SearchSpace slice_to_search(const DynamicSpace& space, const TuneOptions& options) {
  return within(options.seconds, [&] {
    if (options.slice.empty()) return SearchSpace(space);
    if (auto preferred = unless_empty(sliced(space, options.slice))) return std::move(*preferred);
    // The caller's values count for more than a preference that none of them can meet.
    DynamicSpace own = space;
    std::erase_if(own.constraints,
                  [](const Constraint& constraint) { return !constraint.required; });
    SearchSpace found(sliced(own, options.slice));
    for (const Constraint& preference : space.constraints) {
      if (preference.required) continue;
      own.constraints.push_back(preference);
      if (auto narrower = unless_empty(sliced(own, options.slice))) {
        found = std::move(*narrower);
      } else {
        own.constraints.pop_back();
      }
    }
    return found;
  });
}

std::optional<SearchSpace> shard_to_search(const SearchSpace& slice, const TuneOptions& options) {
  if (!options.shard) return slice;
  return within(options.seconds,
                [&] { return unless_empty(sharded(slice.description(), *options.shard)); });
}

}  // namespace hone::detail
