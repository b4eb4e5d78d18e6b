#pragma once

// Graphs on the host: their limits, the form that the kernels take, and an exact check.

#include "hone/tsp.hpp"

namespace hone::detail {

/// Throws UsageError, with the reason, unless there are 2 to 20.
void check_city_count(std::int64_t cities);

/// A graph's weights as the kernels need them: none negative, and none missing.
class TspWeights {
 public:
  /// Throws UsageError for an invalid graph.
  explicit TspWeights(const TspGraph& graph);

  /// The graph's cost of a tour whose `values` add up to this, or nothing if it lacks an edge.
  [[nodiscard]] std::optional<std::int64_t> cost_of(std::uint64_t sum) const;

  std::vector<std::uint64_t> values;
  TspCosts costs = TspCosts::u64;

 private:
  /// Taken off every tour's cost, by taking off each city's cheapest way out.
  std::int64_t offset_ = 0;
  /// What a missing edge is given: more than any real tour.
  std::uint64_t penalty_ = 1;
};

/// The first shortest tour of a chunk, by Held and Karp's dynamic programme.
Tour best_of_chunk(const TspProblem& p, std::span<const std::uint64_t> weights, std::int64_t index);

/// `name` is for messages. `most_cities` may be above what can be searched.
TspGraph parse_tsplib(std::string_view text, const std::string& name,
                      int most_cities = TspGraph::max_cities);

/// What the command line asks for.
struct TspRequest {
  TspGraph graph;
  std::int64_t first_chunk = 0;
  /// Empty for the last of all.
  std::optional<std::int64_t> last_chunk;
};

}  // namespace hone::detail
