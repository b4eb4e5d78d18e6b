#include <set>

#include "tests/tuner/search/fixtures.hpp"

namespace hone::test {
namespace {

using detail::replay;
using detail::Search;

/// Tries up to `budget` points in batches, reporting each batch backwards, and checks each point.
std::set<Point> drive(const NamedStrategy& named, const SearchSpace& space, std::size_t budget,
                      std::size_t batch,
                      const std::function<std::optional<double>(const Point&)>& time) {
  Search search(named, {space, 7, budget});
  std::set<Point> tried;
  while (true) {
    std::vector<Point> flying;
    while (flying.size() < batch && tried.size() < budget) {
      const auto point = search.propose();
      if (!point) break;
      REQUIRE(space.valid(*point));
      REQUIRE(tried.insert(*point).second);
      flying.push_back(*point);
    }
    if (flying.empty()) return tried;
    for (; !flying.empty(); flying.pop_back()) search.report(flying.back(), time(flying.back()));
  }
}

std::optional<double> sloped(const Point& point) {
  double time = 1;
  for (const std::uint32_t value : point) time += std::abs(value - 2.2);
  return time;
}

TEST_CASE("every strategy ends on a space that is smaller than its budget") {
  DynamicSpace triangle = grid(3, 4);
  triangle.constraints = {{"ordered", {0, 1}, [](auto p) { return p[1] < p[0]; }}};
  for (const NamedStrategy& each : built_in_strategies()) {
    CAPTURE(each.name);
    for (const std::size_t batch : {1, 16}) {
      CHECK(drive(each, SearchSpace(grid(1, 3)), 100, batch, sloped).size() == 3);
      CHECK(drive(each, SearchSpace(grid(0, 0)), 100, batch, sloped).size() == 1);
      CHECK(drive(each, SearchSpace(grid(1, 40)), 100, batch, sloped).size() == 40);
      CHECK(drive(each, SearchSpace(triangle), 100, batch, sloped).size() == 24);
    }
  }
}

TEST_CASE("every strategy spends its budget when all configs fail, or all tie") {
  const SearchSpace space(grid(4, 5));
  for (const NamedStrategy& each : built_in_strategies()) {
    CAPTURE(each.name);
    CHECK(drive(each, space, 50, 4, [](const Point&) { return std::nullopt; }).size() == 50);
    CHECK(drive(each, space, 50, 4, [](const Point&) { return 1.0; }).size() == 50);
  }
}

TEST_CASE("every strategy searches a space that is too large to list") {
  DynamicSpace space = grid(12, 10);
  space.constraints = {{"ordered", {0, 5}, [](auto p) { return p[0] < p[5]; }}};
  for (const NamedStrategy& each : built_in_strategies()) {
    CAPTURE(each.name);
    CHECK(drive(each, SearchSpace(space), 60, 8, sloped).size() == 60);
  }
}

TEST_CASE("every strategy keeps 64 trials in flight") {
  const auto& recording = made_up_recording();
  for (const NamedStrategy& each : built_in_strategies()) {
    CAPTURE(each.name);
    Search search(each, {recording.space(), 3, 500});
    for (int i = 0; i < 30; ++i) {
      const Point point = search.propose().value();
      search.report(point, recording.time(point));
    }
    for (int i = 0; i < 64; ++i) REQUIRE(search.propose());
  }
}

TEST_CASE("a seed repeats a replay exactly, and another seed does not") {
  const std::vector<Prior> priors = {made_up_results(256, 2)};
  for (const NamedStrategy& each : built_in_strategies()) {
    CAPTURE(each.name);
    const auto configs = [&](std::uint64_t seed) {
      return replay(made_up_recording(), each, 40, seed, priors, 4).configs;
    };
    const std::vector<Settings> first = configs(5);
    CHECK(first.size() == 40);
    CHECK(first != configs(6));
    CHECK(first == configs(5));
  }
}

TEST_CASE("every strategy that learns beats random, also with trials in flight") {
  for (const std::size_t in_flight : {1, 8}) {
    const double random = mean_fraction(made_up_recording(), "random", 120, 200);
    for (const NamedStrategy& each : built_in_strategies()) {
      if (each.name == "random" || each.name == "exhaustive" || each.name == "model") continue;
      CAPTURE(each.name);
      CAPTURE(in_flight);
      CHECK(mean_fraction(made_up_recording(), each.name, 120, 10, {}, in_flight) > random);
    }
  }
}

TEST_CASE("without a budget, exhaustive tries everything and the others stop early") {
  const auto& recording = made_up_recording();
  for (const NamedStrategy& each : built_in_strategies()) {
    CAPTURE(each.name);
    const auto run = replay(recording, each, std::nullopt, 1);
    if (each.name == "exhaustive") {
      CHECK(run.configs.size() == recording.space().count());
      CHECK(run.fraction_of_optimum == 1);
    } else {
      CHECK(run.configs.size() > 60);
      CHECK(run.configs.size() < recording.space().count() / 2);
    }
  }
}

TEST_CASE("results that were reported unasked are never proposed") {
  const SearchSpace space(grid(2, 5));
  for (const NamedStrategy& each : built_in_strategies()) {
    CAPTURE(each.name);
    Search search(each, {space, 1, 100});
    space.for_each([&](const Point& point) {
      if (point != Point{3, 1}) search.report(point, sloped(point));
      return true;
    });
    CHECK(search.propose() == Point{3, 1});
    search.report({3, 1}, 1.0);
    CHECK_FALSE(search.propose());
  }
}

using Told = std::vector<std::pair<Point, std::optional<double>>>;

/// Asks for the points of a script, and then for its last one for ever.
struct Scripted final : Strategy {
  Scripted(std::vector<Point> points, Told& log) : script(std::move(points)), told(log) {}
  std::optional<Point> ask() override { return script[std::min(asks++, script.size() - 1)]; }
  void tell(const Point& point, std::optional<double> time) override {
    told.emplace_back(point, time);
  }

  std::vector<Point> script;
  Told& told;
  std::size_t asks = 0;
};

TEST_CASE("a user's repeated and invalid points are answered and cost no trial") {
  Told told;
  const NamedStrategy own{"own", "", [&](const SearchSetup&) {
                            return std::make_unique<Scripted>(
                                std::vector<Point>{{0}, {9}, {0}, {1}, {0}, {2}}, told);
                          }};
  Search search(own, {SearchSpace(grid(1, 4))});
  CHECK(search.propose() == Point{0});
  CHECK(search.propose() == Point{1});
  search.report({0}, 5.0);
  search.report({0}, 6.0);
  search.report({7}, 1.0);
  CHECK(search.propose() == Point{2});
  search.report({1}, 0.0);
  search.report({2}, NAN);
  CHECK(told == Told{{{9}, {}}, {{0}, 5.0}, {{0}, 5.0}, {{0}, 5.0}, {{1}, {}}, {{2}, {}}});
  CHECK_FALSE(search.propose());
}

TEST_CASE("strategies are found by name, the user's first") {
  const std::vector<NamedStrategy> own = {{"random", "mine"}, {"spiral", "mine"}};
  CHECK(built_in_strategies().front().name == "auto");
  CHECK(detail::find_strategy("random", own).summary == "mine");
  CHECK(detail::find_strategy("DIRECT_L", own).name == "direct-l");
  CHECK(refusal([&] { detail::find_strategy("best", own); }) ==
        doctest::Contains("unknown strategy 'best'; valid strategies: random, spiral, auto"));
}

}  // namespace
}  // namespace hone::test
