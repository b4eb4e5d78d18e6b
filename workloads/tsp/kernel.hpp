#pragma once

// What TSP's kernels share. City 0 comes first, and a tour's rank is its place in lexicographic
// order.

#include "workloads/tsp/shape.hpp"

namespace hone::detail {

/// `factorials` has n! for each n below 20.
struct TspInputs {
  In<std::uint64_t> weights, factorials;
};

/// One slot for each block of a launch: the least cost that it met, and the least rank with it.
struct TspResults {
  InOut<std::uint64_t> costs, ranks;
};

/// A thread's least cost so far, and the least rank that had it.
class BestTour {
 public:
  void offer(const Value<std::uint64_t>& cost, const Value<std::uint64_t>& rank);
  /// Gives every thread the best of the block.
  void reduce(int block);
  /// Reduces, and writes the block's best to its slot.
  void deliver(const TspResults& results, const Index& slot, int block);

  Var<std::uint64_t> cost{"best_cost", ~std::uint64_t{0}}, rank{"best_rank", ~std::uint64_t{0}};
};

/// Follows the tour of that rank from city 0 for `steps` edges. `visit` is given the number of the
/// edge, from 0, and its two ends. Returns the set of the cities that are left.
Value<std::uint32_t> follow_tour(
    const TspInputs& inputs, const Value<std::uint64_t>& rank, const Index& cities,
    const Index& steps,
    const std::function<void(const Index& step, const Index& from, const Index& to)>& visit);

/// The first city of a set that is not empty.
Index first_city(const Value<std::uint32_t>& set);

/// Traces the kernel that tries every tour of a launch. `launch` is its number among all those of
/// the problem. A result's rank is that of the first tour with the same prefix.
void search_tours(const TspProblem& p, const TspConfig& c, const TspInputs& inputs,
                  const Value<std::uint64_t>& launch, const TspResults& results);

}  // namespace hone::detail
