// The tours a second of whole searches, by the wall clock, for each type of cost.
//
//   tsp_rate [CITIES]      by default 17 on a GPU and 13 elsewhere; HONE_DEVICE picks the device

#include <fmt/format.h>

#include <chrono>

#include "workloads/tsp/graph.hpp"
#include "workloads/tsp/shape.hpp"

namespace {

/// Returns whether the tour is the one that Held and Karp's algorithm gives.
bool measure(const hone::Stream& stream, int cities, std::int64_t max_weight) {
  const hone::TspGraph graph = hone::random_graph(cities, {.max_weight = max_weight});
  const hone::TourSearch search(stream, graph);
  // The first launch loads the kernels.
  static_cast<void>(search.shortest(0));
  const auto start = std::chrono::steady_clock::now();
  const hone::Tour tour = search.shortest().value();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  const hone::detail::TspWeights weights(graph);
  const hone::Tour exact =
      hone::detail::best_of_chunk({cities, weights.costs, cities - 1}, weights.values, 0);
  const bool agrees = tour.cities == exact.cities && tour.cost == weights.cost_of(exact.cost);
  fmt::print("{:5} {:9.3f} {:15.3e}  {:9} {}{}\n",
             hone::to_string(hone::detail::to_setting(weights.costs)), time.count(),
             double(hone::detail::factorial(cities - 1)) / time.count(),
             to_string(search.choice().match), to_string(search.choice().config),
             agrees ? "" : "  WRONG");
  return agrees;
}

}  // namespace

int main(int argc, char** argv) try {
  const hone::Stream stream;
  const hone::DeviceInfo& device = stream.device().info();
  const int cities = argc > 1 ? std::stoi(argv[1]) : device.kind == hone::DeviceKind::gpu ? 17 : 13;
  fmt::print("{} ({}), {} cities\ncosts   seconds  tours a second  match     config\n", device.name,
             to_string(device.backend), cities);
  bool all_agree = true;
  for (const std::int64_t max_weight : {100L, 1'000'000L, 1'000'000'000'000L}) {
    all_agree &= measure(stream, cities, max_weight);
  }
  return all_agree ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
