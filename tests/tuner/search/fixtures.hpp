#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <string>

#include "hone/dsl/error.hpp"
#include "tuner/search/replay.hpp"
#include "tuner/search/search.hpp"

namespace hone::test {

/// A parameter with the values 1 to `size`.
inline Parameter counting(std::string name, std::int64_t size) {
  Parameter parameter{std::move(name)};
  for (std::int64_t value = 1; value <= size; ++value) parameter.values.emplace_back(value);
  return parameter;
}

inline DynamicSpace grid(int parameters, std::int64_t size) {
  DynamicSpace space;
  for (int i = 0; i < parameters; ++i)
    space.parameters.push_back(counting("p" + std::to_string(i), size));
  return space;
}

/// A made-up kernel of 2,760 configs, some of which fail. It is fastest at `best_block` and
/// `best_tile` with 8 lanes, an unroll factor of 3 and the tree method.
inline Prior made_up_results(double best_block = 128, double best_tile = 4) {
  const auto off = [](std::int64_t value, double best) {
    return std::abs(std::log2(static_cast<double>(value) / best));
  };
  Prior prior;
  for (std::int64_t block = 16; block <= 1024; block *= 2) {
    for (std::int64_t lanes = 1; lanes <= std::min<std::int64_t>(block, 64); lanes *= 2) {
      for (std::int64_t tile = 1; tile <= 16; tile *= 2) {
        for (std::int64_t unroll = 1; unroll <= 4; ++unroll) {
          for (const std::string method : {"atomic", "serial", "tree"}) {
            const double time = (1 + 0.3 * off(block * tile, best_block * best_tile) +
                                 0.1 * off(tile, best_tile) + 0.2 * off(lanes, 8)) *
                                (1 + 0.02 * off(unroll, 3)) * (method == "tree" ? 1 : 1.2);
            prior.results.push_back({{{"block", block},
                                      {"lanes", lanes},
                                      {"tile", tile},
                                      {"unroll", unroll},
                                      {"method", method}},
                                     block * tile <= 4096 ? std::optional(time) : std::nullopt});
          }
        }
      }
    }
  }
  return prior;
}

inline const detail::Recording& made_up_recording() {
  static const detail::Recording recording(made_up_results().results);
  return recording;
}

inline const NamedStrategy& strategy(std::string_view name) {
  return detail::find_strategy(name, {});
}

inline double mean_fraction(const detail::Recording& recording, std::string_view name,
                            std::size_t budget, int seeds, const std::vector<Prior>& priors = {},
                            std::size_t in_flight = 1) {
  double sum = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    sum += detail::replay(recording, strategy(name), budget, seed, priors, in_flight)
               .fraction_of_optimum;
  }
  return sum / seeds;
}

/// The message of the UsageError that the action throws.
template <class Action>
doctest::String refusal(Action action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace hone::test
