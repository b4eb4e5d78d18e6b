#include "workloads/tsp/graph.hpp"

#include <fmt/format.h>

#include <numeric>

#include "workloads/tsp/shape.hpp"

namespace hone {

void detail::check_city_count(std::int64_t cities) {
  if (cities < 2) throw UsageError(fmt::format("a tour needs 2 cities or more, not {}", cities));
  if (cities <= TspGraph::max_cities) return;
  throw UsageError(
      fmt::format("{} cities are above the limit of {}: every tour is tried, and 21 cities have "
                  "2.4e18, which is a day's work or more for the fastest GPU",
                  cities, TspGraph::max_cities));
}

TspGraph random_graph(int cities, const RandomGraphOptions& options) {
  detail::check_city_count(cities);
  if (options.max_weight < 1 || options.max_weight > TspGraph::max_weight) {
    throw UsageError(fmt::format("the largest weight is from 1 to {}, not {}", TspGraph::max_weight,
                                 options.max_weight));
  }
  if (!(options.missing >= 0 && options.missing <= 1)) {
    throw UsageError(
        fmt::format("the share of missing edges is from 0 to 1, not {}", options.missing));
  }
  TspGraph graph{cities, std::vector<std::int64_t>(cities * cities)};
  for (int from = 0; from < cities; ++from) {
    for (int to = 0; to < cities; ++to) {
      if (from == to) continue;
      const bool mirrored = !options.directed && from > to;
      const int edge = (mirrored ? to : from) * TspGraph::max_cities + (mirrored ? from : to);
      const double chance = double(random_bits(options.seed, 2 * edge + 1) >> 11) * 0x1p-53;
      graph.weights[from * cities + to] =
          chance < options.missing
              ? TspGraph::no_edge
              : 1 + std::int64_t(random_bits(options.seed, 2 * edge) % options.max_weight);
    }
  }
  return graph;
}

namespace detail {

TspWeights::TspWeights(const TspGraph& graph) {
  const int n = graph.cities;
  check_city_count(n);
  if (std::ssize(graph.weights) != n * n) {
    throw UsageError(
        fmt::format("{} cities need {} weights, not {}", n, n * n, graph.weights.size()));
  }
  std::vector<std::int64_t> cheapest(n);
  for (int from = 0; from < n; ++from) {
    std::vector<std::int64_t> ways;
    for (int to = 0; to < n; ++to) {
      const std::int64_t weight = graph.weight(from, to);
      if (from == to || weight == TspGraph::no_edge) continue;
      if (weight < -TspGraph::max_weight || weight > TspGraph::max_weight) {
        throw UsageError(fmt::format("the weight {} from city {} to {} is beyond the limit of {}",
                                     weight, from, to, TspGraph::max_weight));
      }
      ways.push_back(weight);
    }
    if (ways.empty()) continue;
    cheapest[from] = std::ranges::min(ways);
    offset_ += cheapest[from];
    penalty_ += std::ranges::max(ways) - cheapest[from];
  }

  values.resize(n * n);
  // A tour leaves each city once, so none costs more than this.
  std::uint64_t dearest = 0;
  for (int from = 0; from < n; ++from) {
    for (int to = 0; to < n; ++to) {
      if (from == to) continue;
      const std::int64_t weight = graph.weight(from, to);
      values[from * n + to] = weight == TspGraph::no_edge ? penalty_ : weight - cheapest[from];
    }
    dearest += std::ranges::max(std::span(values).subspan(from * n, n));
  }
  if (dearest <= 0xFFFFFFFF) costs = dearest <= 0xFFFF ? TspCosts::u16 : TspCosts::u32;
}

std::optional<std::int64_t> TspWeights::cost_of(std::uint64_t sum) const {
  if (sum >= penalty_) return std::nullopt;
  return static_cast<std::int64_t>(sum) + offset_;
}

Tour best_of_chunk(const TspProblem& p, std::span<const std::uint64_t> weights,
                   std::int64_t index) {
  const auto weight = [&](int from, int to) { return std::int64_t(weights[from * p.cities + to]); };
  Tour tour{0, {0}};
  const auto go_to = [&](int city) {
    tour.cost += weight(tour.cities.back(), city);
    tour.cities.push_back(city);
  };
  std::vector<int> free(p.cities - 1);
  std::iota(free.begin(), free.end(), 1);
  while (std::ssize(free) > p.chunk) {
    const std::int64_t chunks_each = factorial(int(free.size()) - 1) / factorial(p.chunk);
    const auto next = free.begin() + index / chunks_each;
    index %= chunks_each;
    go_to(*next);
    free.erase(next);
  }

  // to_home[set * chunk + i]: the least cost from free city i through the set to city 0.
  std::vector<std::int64_t> to_home(std::size_t(p.chunk) << p.chunk);
  const auto best_step = [&](int from, unsigned set) {
    std::pair best{set == 0 ? weight(from, 0) : TspGraph::no_edge, 0};
    for (int i = 0; i < p.chunk; ++i) {
      if ((set >> i & 1) == 0) continue;
      best = std::min(best, {weight(from, free[i]) + to_home[(set ^ 1U << i) * p.chunk + i], i});
    }
    return best;
  };
  const unsigned all = (1U << p.chunk) - 1;
  for (unsigned set = 0; set < all; ++set) {
    for (int i = 0; i < p.chunk; ++i) {
      if ((set >> i & 1) == 0) to_home[set * p.chunk + i] = best_step(free[i], set).first;
    }
  }
  for (unsigned set = all; set != 0;) {
    const int next = best_step(tour.cities.back(), set).second;
    go_to(free[next]);
    set ^= 1U << next;
  }
  tour.cost += weight(tour.cities.back(), 0);
  return tour;
}

}  // namespace detail
}  // namespace hone
