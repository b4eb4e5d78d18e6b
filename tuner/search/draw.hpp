#pragma once

// The standard library's shuffle and distributions differ between implementations, so a seed would
// not give the same search everywhere.

#include <utility>
#include <vector>

#include "hone/tuner/search_space.hpp"

namespace hone::detail {

template <class Item>
void shuffle(std::vector<Item>& items, Random& random) {
  for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[random.below(i)]);
}

inline std::uint32_t draw_value(const Parameter& parameter, Random& random) {
  return static_cast<std::uint32_t>(random.below(parameter.values.size()));
}

}  // namespace hone::detail
