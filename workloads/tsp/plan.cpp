// The search finds the least cost and the first prefix that has it. Only `finish` looks for the
// tour itself, among those of that one prefix, so the search's inner loop tracks no position.

#include <bit>

#include "workloads/tsp/kernel.hpp"

namespace hone {
namespace detail {

void BestTour::offer(const Value<std::uint64_t>& other_cost,
                     const Value<std::uint64_t>& other_rank) {
  when(any(other_cost < cost, all(other_cost == cost, other_rank < rank)), [&] {
    cost = other_cost;
    rank = other_rank;
  });
}

void BestTour::reduce(int block) {
  const Value<std::uint64_t> least = group_min(cost, block);
  rank = group_min(select(cost == least, rank, ~std::uint64_t{0}), block);
  cost = least;
}

void BestTour::deliver(const TspResults& results, const Index& slot, int block) {
  reduce(block);
  when(thread_id() == 0, [&] {
    results.costs[slot] = cost;
    results.ranks[slot] = rank;
  });
}

Index first_city(const Value<std::uint32_t>& set) {
  return cast<std::int32_t>(popcount(~set & (set - 1)));
}

Value<std::uint32_t> follow_tour(
    const TspInputs& inputs, const Value<std::uint64_t>& rank, const Index& cities,
    const Index& steps,
    const std::function<void(const Index&, const Index&, const Index&)>& visit) {
  Var<std::uint32_t> unvisited("unvisited", (1U << cast<std::uint32_t>(cities)) - 2);
  Var<std::uint64_t> rest("rest", rank);
  Var<std::int32_t> here("here", 0);
  for (const Index step : range(steps, Unroll{1}).named("step")) {
    const Value<std::uint64_t> tours = let("tours", inputs.factorials[cities - 2 - step]);
    const auto skipped = let("skipped", cast<std::uint8_t>(rest / tours));
    rest -= cast<std::uint64_t>(skipped) * tours;
    Var<std::uint32_t> later("later", unvisited);
    for ([[maybe_unused]] const Index i : range(skipped, Unroll{1})) later &= later - 1;
    const Index next = let("next", first_city(later));
    visit(step, here, next);
    here = cast<std::int32_t>(next);
    unvisited ^= 1U << cast<std::uint32_t>(next);
  }
  return unvisited;
}

namespace {

/// More blocks would only make the reduction longer.
constexpr std::int64_t max_search_blocks = 16384;

/// As few blocks as do the items in the least number of rounds.
std::int64_t blocks_for(std::int64_t items, int block, std::int64_t most) {
  return ceil_div(items, ceil_div(items, most * block) * block);
}

}  // namespace
}  // namespace detail

void Tsp::plan(Plan& plan, const Problem& p, const Config& c, Out<std::uint64_t> cost,
               Out<std::int32_t> tour, In<std::uint64_t> weights, Scalar<std::int64_t> index) {
  using namespace detail;
  const TspShape shape(p, c);
  const DeviceInfo& device = plan.device();
  const int block = static_cast<int>(std::bit_floor(unsigned(std::min(device.max_block, 256))));
  const std::int64_t suffixes = factorial(shape.suffix());
  const Grid search_grid{blocks_for(shape.items, c.block, max_search_blocks / shape.parts),
                         shape.parts};
  const Grid resolve_grid{blocks_for(suffixes, block, 8 * device.compute_units)};
  const std::int64_t slots = std::max(search_grid.x * search_grid.y, resolve_grid.x);
  std::vector<std::uint64_t> factorials(TspGraph::max_cities);
  for (int n = 0; n < TspGraph::max_cities; ++n) factorials[n] = factorial(n);
  const TspInputs inputs{weights, plan.table("factorials", factorials)};
  const TspResults results{plan.scratch<std::uint64_t>("costs", slots),
                           plan.scratch<std::uint64_t>("ranks", slots)};
  const auto winner = plan.scratch<std::uint64_t>("winner", 1);
  // The launches of a chunk are all alike, and count themselves here.
  const auto launched = plan.counters("launched", 1);

  const auto reduce = [&](std::int64_t count, std::int64_t launches) {
    plan.launch("tsp_reduce", Grid{1}, Block{block}, [&] {
      BestTour best;
      for (const Index slot : range(thread_id(), argument("slots", count), block, Unroll{4})) {
        best.offer(results.costs[slot], results.ranks[slot]);
      }
      best.reduce(block);
      when(thread_id() == 0, [&] {
        const Value<std::uint32_t> earlier = let("earlier", launched[0]);
        when(earlier > 0, [&] { best.offer(cost[0], winner[0]); });
        launched[0] = (earlier + 1) % argument("launches", std::uint32_t(launches));
        cost[0] = best.cost;
        winner[0] = best.rank;
        const Index cities = argument("cities", p.cities);
        tour[0] = 0;
        follow_tour(inputs, best.rank, cities, cities - 1,
                    [&](const Index& step, const Index&, const Index& to) {
                      tour[step + 1] = cast<std::int32_t>(to);
                    });
      });
    });
  };

  plan.stage("launch", [&] {
    plan.launch("tsp_search", search_grid, Block{c.block}, [&] {
      const auto launches = argument("launches", std::uint64_t(shape.launches));
      search_tours(p, c, inputs,
                   cast<std::uint64_t>(index) * launches + cast<std::uint64_t>(launched[0]),
                   results);
    });
    reduce(search_grid.x * search_grid.y, shape.launches);
  });
  plan.include("launch", static_cast<int>(shape.launches));

  plan.stage("finish", [&] {
    plan.launch("tsp_resolve", resolve_grid, Block{block}, [&] {
      const Index cities = argument("cities", p.cities);
      const Value<std::uint64_t> first = let("first", winner[0]);
      BestTour best;
      for (const Index i :
           range(global_id(), argument("suffixes", suffixes), block_count() * block)) {
        const Value<std::uint64_t> rank = let("rank", first + cast<std::uint64_t>(i));
        Var<std::uint64_t> sum("sum", 0);
        Var<std::int32_t> last("last", 0);
        follow_tour(inputs, rank, cities, cities - 1,
                    [&](const Index&, const Index& from, const Index& to) {
                      sum += weights[from * cities + to];
                      last = cast<std::int32_t>(to);
                    });
        best.offer(sum + weights[Index(last) * cities], rank);
      }
      best.deliver(results, block_id(), block);
    });
    reduce(resolve_grid.x, 1);
  });
}

}  // namespace hone
