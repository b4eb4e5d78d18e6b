#include "dsl/check/sampler.hpp"

#include <algorithm>

#include "hone/dsl/workload.hpp"

namespace hone::checker {

Sampler::Sampler(DynamicSpace space, const Settings& fixed, std::uint64_t seed)
    : space_(std::move(space)), decided_(space_.parameters.size()), seed_(seed) {
  // The fixed values need not go with the defaults of the rest.
  const DynamicSpace unconstrained{space_.parameters, {}};
  start_ = unconstrained.find(unconstrained.complete(fixed)).value();
  for (const Parameter& parameter : space_.parameters) {
    fixed_.push_back(fixed.find(parameter.name) != nullptr);
  }
  for (std::size_t i = 0; i < space_.constraints.size() && !decided_.empty(); ++i) {
    const auto& read = space_.constraints[i].parameters;
    decided_[read.empty() ? 0 : std::ranges::max(read)].push_back(i);
  }
}

/// Backtracks through the values from a random one on, so it finds a new config if there is one.
bool Sampler::extend(Point& point, std::size_t position, bool preferred) {
  if (position == point.size()) return taken_.insert(point).second;
  const std::size_t count = fixed_[position] ? 1 : space_.parameters[position].values.size();
  const std::uint64_t first = random_bits(seed_, draws_++) % count;
  for (std::size_t i = 0; i < count && --steps_left_ > 0; ++i) {
    if (!fixed_[position]) point[position] = static_cast<std::uint32_t>((first + i) % count);
    const bool valid = std::ranges::all_of(decided_[position], [&](std::size_t which) {
      const Constraint& constraint = space_.constraints[which];
      return (!preferred && !constraint.required) || constraint.holds(point);
    });
    if (valid && extend(point, position + 1, preferred)) return true;
  }
  return false;
}

std::optional<Settings> Sampler::next() {
  constexpr int restarts = 200;
  constexpr std::int64_t steps = 50'000;
  Point point = start_;
  if (space_.broken(point) == nullptr && taken_.insert(point).second) return space_.config(point);
  const auto draw = [&](bool preferred) {
    for (int i = 0; i < restarts; ++i) {
      steps_left_ = steps;
      if (extend(point, 0, preferred)) return true;
      if (steps_left_ > 0) break;
    }
    return false;
  };
  if (has_preferred_ && taken_.size() % 2 == 1) {
    if (draw(true)) return space_.config(point);
    has_preferred_ = false;
  }
  return draw(false) ? std::optional(space_.config(point)) : std::nullopt;
}

}  // namespace hone::checker
