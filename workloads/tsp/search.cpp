// The kernel that takes all the time. A tour is a prefix, a head, a pivot city and a tail. For one
// set of head cities and one of tail cities, a thread works out in registers the cost up to the
// pivot for each order of the head, and the cost from it for each order of the tail. Each tour is
// then one add of the two and one comparison, which Hopper does in one instruction for two tours.

#include <bit>
#include <numeric>

#include "hone/dsl/packed.hpp"
#include "workloads/tsp/kernel.hpp"

namespace hone::detail {
namespace {

/// Up to 16 small numbers of four bits each.
using Nibbles = Value<std::uint64_t>;

Value<std::uint32_t> nibble(const Nibbles& list, const Value<std::uint32_t>& position) {
  return cast<std::uint32_t>(list >> cast<std::uint64_t>(position * 4)) & 15;
}

Nibbles without(const Nibbles& list, const Value<std::uint32_t>& position) {
  const Nibbles below = (Nibbles(1) << cast<std::uint64_t>(position * 4)) - 1;
  return (list & below) | ((list >> 4) & ~below);
}

/// For each way to cut, the positions of the head's cities and then those of the tail's.
std::vector<std::uint64_t> list_cuts(const TspShape& shape) {
  const int cities = shape.head + shape.tail;
  std::vector<std::uint64_t> cuts;
  for (unsigned in_head = 0; in_head < 1U << cities; ++in_head) {
    if (std::popcount(in_head) != shape.head) continue;
    std::array<int, 2> next{shape.head, 0};
    std::uint64_t& cut = cuts.emplace_back();
    for (int i = 0; i < cities; ++i) cut |= std::uint64_t(i) << (4 * next[in_head >> i & 1]++);
  }
  return cuts;
}

/// The weights among a launch's free cities, which are numbered from 0 here, in shared memory. One
/// more city stands for all the fixed ones: leaving it costs their edges too, and reaching it ends
/// the tour. If packed, a word holds its weight in both halves, and so does a sum of such words.
template <class Cost>
class LocalGraph {
 public:
  LocalGraph(const TspProblem& p, const TspConfig& c, int free, const TspInputs& inputs,
             const Value<std::uint64_t>& first_rank)
      : fixed(free), edges_("edges", (free + 1) * stride) {
    const Index cities = argument("cities", p.cities);
    const Shared<std::int32_t> names("names", free + 1);
    const Shared<std::uint64_t> fixed_cost("fixed_cost", 1);
    when(thread_id() == 0, [&] {
      Var<std::uint64_t> sum("sum", 0);
      Var<std::int32_t> last("last", 0);
      Var<std::uint32_t> left("left", 0);
      left = follow_tour(inputs, first_rank, cities, cities - 1 - free,
                         [&](const Index&, const Index& from, const Index& to) {
                           sum += inputs.weights[from * cities + to];
                           last = cast<std::int32_t>(to);
                         });
      for (const Index i : range(free)) {
        names[i] = cast<std::int32_t>(first_city(left));
        left &= left - 1;
      }
      names[free] = last;
      fixed_cost[0] = sum;
    });
    barrier();
    for (const Index i : range(thread_id(), (free + 1) * (free + 1), c.block)) {
      const Index from = let("from", i / (free + 1)), to = let("to", i % (free + 1));
      const Index target = select(to == free, 0, names[to]);
      const auto weight = cast<Cost>(inputs.weights[Index(names[from]) * cities + target] +
                                     select(from == free, fixed_cost[0], 0));
      edges_[from * stride + to] = c.packed ? weight * 0x10001 : weight;
    }
    barrier();
  }

  Value<Cost> operator()(const Value<std::uint32_t>& from, const Value<std::uint32_t>& to) const {
    return edges_[Index(from) * stride + to];
  }

  const Value<std::uint32_t> fixed;

 private:
  /// Odd, so that the rows of a column lie in different banks.
  static constexpr int stride = 17;
  Shared<Cost> edges_;
};

/// The costs of all the paths from one city through some others to a last one.
template <class Cost>
class Paths {
 public:
  /// The first stop is the start, and the last the end. `before` is added to every path.
  Paths(const LocalGraph<Cost>& graph, const Values<std::uint32_t>& stops,
        const Value<Cost>& before)
      : end_(static_cast<int>(stops.size()) - 1), edges_(stops.size() * stops.size()) {
    for (int from = 0; from < end_; ++from) {
      for (int to = 1; to <= end_; ++to) {
        if (from == to) continue;
        const Value<Cost> weight = graph(stops[from], stops[to]);
        edges_[from * end_ + to] = from == 0 ? before + weight : weight;
      }
    }
  }

  void for_each(const std::function<void(const Value<Cost>&)>& visit) const {
    through(0, (1U << end_) - 2, end_, visit);
  }

  [[nodiscard]] Values<Cost> all() const { return through(0, (1U << end_) - 2, end_); }

 private:
  [[nodiscard]] Values<Cost> through(int from, unsigned stops, int to) const {
    Values<Cost> costs;
    through(from, stops, to, [&](const Value<Cost>& cost) { costs.push_back(cost); });
    return costs;
  }

  /// Halving at the middle stop lets the paths share most of their additions.
  void through(int from, unsigned stops, int to,
               const std::function<void(const Value<Cost>&)>& visit) const {
    if (stops == 0) return visit(edges_[from * end_ + to]);
    for (int middle = 1; middle < end_; ++middle) {
      if ((stops >> middle & 1) == 0) continue;
      const unsigned others = stops & ~(1U << middle);
      for (unsigned early = 0; early <= others; ++early) {
        if ((early & ~others) != 0 || std::popcount(early) != std::popcount(others) / 2) continue;
        const Values<Cost> second_halves = through(middle, others & ~early, to);
        for (const Value<Cost>& first_half : through(from, early, middle)) {
          for (const Value<Cost>& second_half : second_halves) visit(first_half + second_half);
        }
      }
    }
  }

  int end_;
  Values<Cost> edges_;
};

/// Gives each tour of a head and a tail its add and its comparison.
template <class Cost>
class Minima {
 public:
  explicit Minima(const TspConfig& c)
      : c_(c), least_(variables<Cost>("least", c.chains, ~Cost{0})) {}

  void add_tours(const Paths<Cost>& heads, const Paths<Cost>& tail_paths) {
    const Values<Cost> tails = c_.packed ? paired(tail_paths.all()) : tail_paths.all();
    Values<Cost> least = snapshot(least_);
    std::size_t turn = 0;
    heads.for_each([&](const Value<Cost>& head) {
      for (std::size_t i = 0; i < tails.size();) {
        Value<Cost>& chain = least[turn++ % least.size()];
        chain = compare(head, tails, i, chain);
      }
    });
    for (std::size_t i = 0; i < least.size(); ++i) least_[i] = least[i];
  }

  [[nodiscard]] Value<Cost> least() const {
    Value<Cost> result = ~Cost{0};
    for (const Value<Cost>& chain : snapshot(least_)) {
      result = min(result, c_.packed ? min(chain & 0xFFFF, chain >> 16) : chain);
    }
    return result;
  }

 private:
  static Values<Cost> paired(const Values<Cost>& costs) {
    Values<Cost> pairs;
    for (std::size_t i = 0; i < costs.size(); i += 2) {
      const Value<Cost>& other = costs[std::min(i + 1, costs.size() - 1)];
      pairs.push_back((costs[i] & 0xFFFFU) | (other & 0xFFFF0000U));
    }
    return pairs;
  }

  /// Takes one or two tails from `next` on.
  Value<Cost> compare(const Value<Cost>& head, const Values<Cost>& tails, std::size_t& next,
                      const Value<Cost>& least) const {
    const std::size_t i = next++;
    if constexpr (sizeof(Cost) == 4) {
      // A plain add can run on the multipliers, which the fused instruction leaves idle. No sum
      // carries into the upper half.
      if (c_.packed && c_.unfused > 0 && i % c_.unfused == 0 && next < tails.size()) {
        return min_u16x2(head + tails[i], head + tails[next++], least);
      }
      if (c_.packed) return add_min_u16x2(head, tails[i], least);
    }
    return min(head + tails[i], least);
  }

  const TspConfig& c_;
  std::vector<Var<Cost>> least_;
};

/// What an item's number says: a prefix, and the pivot.
template <class Cost>
struct TourStart {
  TourStart(const TspShape& shape, const LocalGraph<Cost>& graph, Index item) : last(graph.fixed) {
    // The number has a digit for each choice of a city, and the pivot's is the lowest.
    Values<std::uint32_t> digits;
    for (int choices = shape.suffix(); choices <= shape.free; ++choices) {
      digits.push_back(cast<std::uint32_t>(item % choices));
      item = item / choices;
    }
    for (; digits.size() > 1; digits.pop_back()) {
      const Value<std::uint32_t> city = let("city", nibble(left, digits.back()));
      cost = cost + graph(last, city);
      last = city;
      left = without(left, digits.back());
    }
    pivot = let("pivot", nibble(left, digits.front()));
    left = let("left", without(left, digits.front()));
  }

  Value<Cost> cost = 0;
  Value<std::uint32_t> last, pivot;
  Nibbles left = 0xFEDCBA9876543210U;
};

template <class Cost>
void search_with(const TspProblem& p, const TspConfig& c, const TspInputs& inputs,
                 const Value<std::uint64_t>& launch, const TspResults& results) {
  const TspShape shape(p, c);
  const Value<std::uint64_t> first_rank = let("first_rank", launch * factorial(shape.free));
  const LocalGraph<Cost> graph(p, c, shape.free, inputs, first_rank);
  const Table<std::uint64_t> cuts("cuts", list_cuts(shape));
  BestTour best;
  for (const Index item : range(global_id(), shape.items, block_count() * c.block).named("item")) {
    const TourStart<Cost> start(shape, graph, item);
    Minima<Cost> minima(c);
    for (const Index cut : range(block_id(1), shape.cuts, shape.parts, Unroll{1}).named("cut")) {
      const Nibbles positions = let("positions", cuts[cut]);
      Values<std::uint32_t> head{start.last}, tail{start.pivot};
      for (int i = 0; i < shape.head + shape.tail; ++i) {
        (i < shape.head ? head : tail)
            .push_back(let("city", nibble(start.left, nibble(positions, i))));
      }
      head.push_back(start.pivot);
      tail.push_back(graph.fixed);
      const Paths<Cost> tails(graph, tail, 0);
      minima.add_tours(Paths<Cost>(graph, head, start.cost), tails);
    }
    const auto prefix = cast<std::uint64_t>(item / shape.suffix());
    best.offer(cast<std::uint64_t>(minima.least()),
               first_rank + prefix * factorial(shape.suffix()));
  }
  best.deliver(results, block_id(1) * block_count() + block_id(), c.block);
}

}  // namespace

void search_tours(const TspProblem& p, const TspConfig& c, const TspInputs& inputs,
                  const Value<std::uint64_t>& launch, const TspResults& results) {
  if (p.costs == TspCosts::u64) return search_with<std::uint64_t>(p, c, inputs, launch, results);
  search_with<std::uint32_t>(p, c, inputs, launch, results);
}

}  // namespace hone::detail
