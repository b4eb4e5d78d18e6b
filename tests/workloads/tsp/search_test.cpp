#include <numeric>

#include "dsl/describe/workload.hpp"
#include "hone/tsp.hpp"
#include "runtime/compile/nvrtc.hpp"
#include "tests/workloads/irregular_fixtures.hpp"
#include "workloads/tsp/graph.hpp"

namespace hone::test {
namespace {

std::optional<std::int64_t> length_of(const TspGraph& graph, const std::vector<int>& cities) {
  std::int64_t sum = 0;
  for (std::size_t i = 0; i < cities.size(); ++i) {
    const std::int64_t weight = graph.weight(cities[i], cities[(i + 1) % cities.size()]);
    if (weight == TspGraph::no_edge) return std::nullopt;
    sum += weight;
  }
  return sum;
}

std::vector<int> first_order(int cities) {
  std::vector<int> order(cities);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Forwards from city 0, on the graph's own weights: nothing is shared with the workload's check.
std::optional<std::int64_t> held_karp(const TspGraph& graph) {
  const int n = graph.cities;
  std::vector<std::vector<std::optional<std::int64_t>>> least(
      1 << n, std::vector<std::optional<std::int64_t>>(n));
  least[1][0] = 0;
  std::optional<std::int64_t> best;
  for (int set = 1; set < 1 << n; set += 2) {
    for (int last = 0; last < n; ++last) {
      for (int next = 0; next < n && least[set][last]; ++next) {
        const bool closes = next == 0 && set == (1 << n) - 1;
        if (((set >> next & 1) != 0 && !closes) || graph.weight(last, next) == TspGraph::no_edge) {
          continue;
        }
        auto& target = closes ? best : least[set | 1 << next][next];
        const std::int64_t cost = *least[set][last] + graph.weight(last, next);
        target = std::min(target.value_or(cost), cost);
      }
    }
  }
  return best;
}

/// The first shortest tour of each run of `count` tours in lexicographic order.
std::vector<std::optional<Tour>> by_enumeration(const TspGraph& graph, int count) {
  std::vector<std::optional<Tour>> best;
  std::vector<int> order = first_order(graph.cities);
  int rank = 0;
  do {
    if (rank++ % count == 0) best.emplace_back();
    const auto cost = length_of(graph, order);
    if (cost && (!best.back() || *cost < best.back()->cost)) best.back() = Tour{*cost, order};
  } while (std::next_permutation(order.begin() + 1, order.end()));
  return best;
}

void check_tour(const TspGraph& graph, const Tour& tour, std::int64_t cost) {
  CHECK(tour.cost == cost);
  REQUIRE(std::ranges::is_permutation(tour.cities, first_order(graph.cities)));
  CHECK(length_of(graph, tour.cities) == cost);
}

const LaunchOptions quiet{.warn = [](const std::string&) {}};

TEST_CASE("100 seeded graphs of 2 to 11 cities agree with Held-Karp") {
  int without_a_tour = 0;
  for (int seed = 0; seed < 100; ++seed) {
    INFO("seed ", seed);
    const TspGraph graph = random_graph(2 + seed % 10, {.seed = std::uint64_t(seed),
                                                        .max_weight = seed % 3 == 0 ? 9999999 : 100,
                                                        .missing = 0.2 * (seed / 10 % 4),
                                                        .directed = seed % 7 > 1});
    const std::optional<Tour> tour = TourSearch(stream(), graph, quiet).shortest();
    const std::optional<std::int64_t> cost = held_karp(graph);
    REQUIRE(tour.has_value() == cost.has_value());
    if (tour) check_tour(graph, *tour, *cost);
    without_a_tour += tour ? 0 : 1;
  }
  CHECK(without_a_tour > 5);
  CHECK(without_a_tour < 50);
}

TEST_CASE("every config gives each chunk's first shortest tour") {
  constexpr int cities = 9, chunk = 7;
  for (int seed = 0; seed < case_count("HONE_TEST_TSP_CASES", 40, 4); ++seed) {
    Random random(seed);
    // Few weights make many ties. Scaling them reaches every type of cost.
    TspGraph graph = random_graph(cities, {std::uint64_t(seed), 3, 0.2});
    const std::array<std::int64_t, 4> scales{1, 400, 1'000'000, TspGraph::max_weight};
    for (std::int64_t& weight : graph.weights) {
      if (weight != TspGraph::no_edge) weight = (weight - 2) * scales[seed % 4];
    }
    const TspProblem p{cities, detail::TspWeights(graph).costs, chunk};
    const Settings config =
        any_config(Tsp{}, detail::to_settings(p), device().info(), random,
                   {{"launch", std::int64_t{6 + seed % 3}}, {"packed", seed % 4 < 2}});
    INFO(to_string(config));
    const TourSearch search(stream(), graph, {.pinned = config}, chunk);
    const auto expected = by_enumeration(graph, 5040);
    REQUIRE(search.chunks() == std::ssize(expected));
    for (int i = 0; i < search.chunks(); ++i) CHECK(search.shortest(i) == expected[i]);
    CHECK(search.shortest() == by_enumeration(graph, 40320).front());
  }
}

TEST_CASE("costs take the narrowest type in which none overflows") {
  // The only dear tour is 0 1 2, and it costs three times the weight.
  const auto ring = [](std::int64_t weight) {
    return TspGraph{3, {0, weight, 0, 0, 0, weight, weight, 0, 0}};
  };
  for (const auto& [weight, costs] :
       {std::pair{21'845L, TspCosts::u16}, std::pair{21'846L, TspCosts::u32},
        std::pair{1'431'655'765L, TspCosts::u32}, std::pair{1'431'655'766L, TspCosts::u64}}) {
    const TourSearch search(stream(), ring(weight), quiet, 1);
    CHECK(search.problem().costs == costs);
    CHECK(search.shortest(0) == Tour{3 * weight, {0, 1, 2}});
    CHECK(search.shortest() == Tour{0, {0, 2, 1}});
  }
}

TEST_CASE("the last chunk of 20 cities holds the last tours") {
  TspGraph graph = random_graph(20);
  std::vector<int> last = first_order(20);
  std::reverse(last.begin() + 1, last.end());
  for (int i = 0; i < 20; ++i) graph.weights[last[i] * 20 + last[(i + 1) % 20]] = 0;
  const TourSearch search(stream(), graph, quiet, 10);
  CHECK(search.chunks() == 33'522'128'640);
  CHECK(search.shortest(search.chunks() - 1) == Tour{0, last});
  check_holds(message_of<UsageError>([&] { return search.least_cost(search.chunks()); }),
              "valid chunks are 0 to 33522128639");
}

TEST_CASE("an invalid graph is refused") {
  const auto refusal = [](const TspGraph& graph) {
    return message_of<UsageError>([&] { return TourSearch(stream(), graph); });
  };
  check_holds(refusal({1, {0}}), "2 cities or more");
  check_holds(refusal({21, std::vector<std::int64_t>(441)}), "limit of 20: every tour is tried");
  check_holds(refusal({2, {0, 1, 1}}), "need 4 weights");
  check_holds(refusal({2, {0, TspGraph::max_weight + 1, 1, 0}}), "from city 0 to 1");
}

TEST_CASE("the command line gives the tour, or says that there is none") {
  const TempFolder folder;
  const TspGraph graph = random_graph(9, {.seed = 7, .max_weight = 50});
  const std::string command = "run tsp --cities 9 --graph-seed 7 --max-weight 50";
  const auto whole = json_from(folder, command);
  CHECK(whole["verified"] == true);
  CHECK(whole["result"]["tours_tried"] == 40320);
  check_tour(graph, {whole["result"]["cost"], whole["result"]["tour"]}, held_karp(graph).value());

  const auto part = json_from(folder, command + " --chunk 7 --chunks 2-3")["result"];
  CHECK(Tour{part["cost"], part["tour"]} == by_enumeration(graph, 2 * 5040)[1]);
  CHECK(part["chunks"] == 8);

  const auto none = json_from(folder, "run tsp --cities 9 --missing 1")["result"];
  CHECK(none.at("cost").is_null());
  CHECK(none.at("tour").is_null());
  check_holds(hone_in(folder, "run tsp --cities 9 --missing 1").out, "the graph has no tour");

  check_refused(folder, "run tsp --cities 21", "above the limit of 20");
  check_refused(folder, "run tsp --missing 1.5", "from 0 to 1");
  check_refused(folder, command + " --chunk 7 --chunks 7-8", "valid chunks are 0 to 7");
  check_refused(folder, "run tsp --file absent.tsp", "absent.tsp: cannot be read");
  check_refused(folder, "run tsp --file a.tsp --cities 5", "not both");
}

TEST_CASE("the command line, when it is stopped, says where to go on") {
  const TempFolder folder;
  // The progress bar shows that the search has begun.
  const Finished stopped = shell(
      "cd " + folder.path() +
      " && { " HONE_BINARY_DIR
      "/bin/hone run tsp --cities 20 --chunk 10 "
      "--device " +
      device().id() +
      " 2>log & "
      "until grep -qs 'chunks, ' log || ! kill -0 $!; do sleep 0.1; done; kill $!; wait $!; }");
  CHECK(stopped.status == 1);
  check_holds(read_text(folder / "log"), "the least so far; the rest is --chunks ");
  check_holds(read_text(folder / "log"), "-33522128639");
}

TEST_CASE("the CUDA form compiles, and packs costs for Hopper" * doctest::test_suite("nvrtc")) {
  require_nvrtc();
  const DeviceInfo h100 = device_profile("h100");
  const Workload workload = Tsp{};
  for (const std::string costs : {"u16", "u64"}) {
    const Settings problem = workload.problem({{"cities", "17"}, {"costs", costs}}, h100);
    const Settings config = workload.space(problem, h100).complete(parse_settings("unfused=4"));
    const auto plan = detail::make_plan(workload, problem, config, h100);
    CHECK((plan.kernels.at(0).source.text.find("add.u16x2") != std::string::npos) ==
          (costs == "u16"));
    for (const auto& kernel : plan.kernels) {
      CHECK(detail::compile_cuda(kernel.source, 90).starts_with("\177ELF"));
    }
  }
}

TEST_CASE("the published optima are found" * doctest::test_suite("real_files")) {
  const std::vector<std::pair<std::string, std::int64_t>> optima{
      {"burma14.tsp", 3323}, {"ulysses16.tsp", 6859}, {"gr17.tsp", 2085}, {"br17.atsp", 39}};
  for (const auto& [name, optimum] : optima) {
    INFO(name);
    const TspGraph graph = read_tsplib(sample_file("tsplib/" + name));
    const TourSearch search(stream(), graph, quiet);
    if (device().info().kind == DeviceKind::gpu) {
      check_tour(graph, search.shortest().value(), optimum);
      continue;
    }
    // A CPU would take hours, so it searches only the chunk that the host's algorithm points to.
    const TspProblem p = search.problem();
    const std::vector<int> hint = detail::best_of_chunk({p.cities, p.costs, p.cities - 1},
                                                        detail::TspWeights(graph).values, 0)
                                      .cities;
    std::int64_t chunk = 0;
    for (auto city = hint.begin() + 1; city < hint.end() - p.chunk; ++city) {
      chunk = chunk * (hint.end() - city) +
              std::count_if(city, hint.end(), [&](int later) { return later < *city; });
    }
    check_tour(graph, search.shortest(chunk).value(), optimum);
  }
}

}  // namespace
}  // namespace hone::test
