#pragma once

// From samples to a few configs and their selector.

#include <functional>

#include "runtime/store/selector.hpp"
#include "tuner/ranges/samples.hpp"

namespace hone::detail {

/// Whether a config takes any alignment, and has applied to every sample.
using IsGeneral = std::function<bool(int config)>;

/// Up to `most` of the contenders, each for what it adds to those before it. The first is general,
/// if any is.
std::vector<int> choose_configs(std::span<const Sample> samples, std::span<const int> contenders,
                                const IsGeneral& is_general, std::size_t most,
                                Guide* guide = nullptr);

/// Its leaves hold positions among `configs`, and end with a general one if there is any.
Selector fit_selector(std::span<const Sample> samples, std::span<const int> configs,
                      const IsGeneral& is_general, Guide* guide = nullptr);

/// The config that the selector gives a sample: the first of its leaf that is not ruled out. -1 if
/// there is none.
int selected(const Selector& selector, std::span<const int> configs, const Sample& sample);

}  // namespace hone::detail
