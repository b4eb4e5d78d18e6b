// TSP's problem, space, inputs and reference.

#include <fmt/format.h>

#include <bit>

#include "workloads/families.hpp"
#include "workloads/tsp/graph.hpp"
#include "workloads/tsp/shape.hpp"

namespace hone {
namespace {

/// The search keeps a launch's free cities and one more in the nibbles of a word.
constexpr int max_launch_cities = 15;
constexpr std::int64_t max_chunk_launches = 4096;
/// The tours in the straight-line code of the inner loop.
constexpr std::int64_t max_unrolled_tours = 2880;

/// The most cities whose orders the device tries well within a second.
int cities_at_once(const DeviceInfo& device) {
  if (device.kind != DeviceKind::gpu) return 11;
  return device.compute_units >= 40 ? 14 : 13;
}

}  // namespace

std::vector<Workload> detail::tsp_family() { return {Tsp{}}; }

TspProblem Tsp::default_problem(const DeviceInfo& device) {
  return {.cities = 12, .chunk = cities_at_once(device)};
}

TspProblem Tsp::normalize(Problem p) {
  detail::check_city_count(p.cities);
  constexpr int max_chunk = 16;
  if (p.chunk < 1 || p.chunk > max_chunk) {
    throw UsageError(fmt::format("chunk={}: valid chunks vary 1 to {} cities", p.chunk, max_chunk));
  }
  p.chunk = std::min(p.chunk, p.cities - 1);
  return p;
}

std::vector<double> Tsp::shape(const Problem& p) {
  // Chunks of one size take the same work, whatever comes before them.
  return {static_cast<double>(std::int64_t{1} << p.chunk)};
}

Arguments Tsp::arguments(const Problem& p) {
  return {{"cost", 1}, {"tour", p.cities}, {"weights", p.cities * p.cities}, {"index"}};
}

Work Tsp::work(const Problem& p) { return {.operations = double(detail::factorial(p.chunk))}; }

void Tsp::space(Space<Config>& s, const Problem& p, const DeviceInfo& device) {
  using C = Config;
  using detail::factorial;
  const int largest = static_cast<int>(std::bit_floor(unsigned(std::min(device.max_block, 512))));
  const bool gpu = device.kind == DeviceKind::gpu;
  const bool can_pack = p.costs == TspCosts::u16;
  const auto few_launches = [=](int launch) {
    return factorial(p.chunk) / factorial(std::min(launch, p.chunk)) <= max_chunk_launches;
  };
  int launch = cities_at_once(device);
  while (!few_launches(launch)) ++launch;
  std::vector<int> launches;
  for (int cities = 6; cities <= max_launch_cities; ++cities) launches.push_back(cities);

  s.choose(&C::block, powers_of_two(std::min(32, largest), largest),
           Default{std::min(gpu ? 128 : 32, largest)});
  s.choose(&C::launch, launches, Default{launch});
  s.choose(&C::head, {1, 2, 3, 4, 5}, Default{gpu ? 4 : 3});
  s.choose(&C::tail, {1, 2, 3, 4, 5}, Default{4});
  s.choose(&C::parts, {1, 2, 5, 7, 14}, Default{1});
  s.choose(&C::chains, {1, 2, 4, 8}, Default{4});
  s.choose(&C::packed, {false, true}, Default{can_pack && device.features().packed_u16});
  s.choose(&C::unfused, {0, 4, 6, 10}, Default{0});

  s.require("packed costs fit in 16 bits", &C::packed,
            [=](bool packed) { return !packed || can_pack; });
  s.require("a chunk is at most 4096 launches", &C::launch, few_launches);
  s.require("the inner loop has at most 2880 tours", &C::head, &C::tail, [](int head, int tail) {
    return factorial(head) * factorial(tail) <= max_unrolled_tours;
  });

  s.prefer("a launch is brief, but not tiny", &C::launch, [=](int cities) {
    return cities == launch || (cities < launch && cities == std::min(launch, p.chunk) - 1);
  });
  s.prefer("the inner loop has many tours", &C::head, &C::tail, [=](int head, int tail) {
    return p.chunk < 10 || factorial(head) * factorial(tail) >= (gpu ? 144 : 36);
  });
  // A long chain takes the compiler many seconds, too.
  s.prefer("a chain has at most 720 tours", &C::head, &C::tail, &C::chains,
           [](int head, int tail, int chains) {
             return factorial(head) * factorial(tail) <= 720 * chains;
           });
  s.prefer("only packed words are added apart", &C::packed, &C::unfused,
           [](bool packed, int unfused) { return packed || unfused == 0; });
}

void Tsp::inputs(const Problem& p, std::span<std::uint64_t>, std::span<std::int32_t>,
                 std::span<std::uint64_t> weights, std::int64_t& index) const {
  // Weights that need the problem's type, so that a config that drops bits gives itself away.
  constexpr std::array<std::int64_t, 3> max_weights{100, 100'000'000, TspGraph::max_weight};
  const TspGraph graph =
      request ? request->graph
              : random_graph(p.cities, {.max_weight = max_weights.at(static_cast<int>(p.costs))});
  std::ranges::copy(detail::TspWeights(graph).values, weights.begin());
  index = detail::chunk_count(p) / 2;
}

void Tsp::reference(const Problem& p, std::span<std::uint64_t> cost, std::span<std::int32_t> tour,
                    std::span<const std::uint64_t> weights, std::int64_t index) {
  const Tour best = detail::best_of_chunk(p, weights, index);
  cost[0] = best.cost;
  std::ranges::copy(best.cities, tour.begin());
}

}  // namespace hone
