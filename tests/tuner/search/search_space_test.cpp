#include <sys/resource.h>

#include <map>
#include <set>

#include "tests/tuner/search/fixtures.hpp"

namespace hone::test {
namespace {

using doctest::Contains;

DynamicSpace constrained() {
  DynamicSpace space = grid(5, 6);
  space.constraints = {
      {"p3 divides p0", {0, 3}, [](auto p) { return (p[0] + 1) % (p[3] + 1) == 0; }},
      {"a small sum", {1, 3, 4}, [](auto p) { return p[1] + p[3] + p[4] < 7; }},
      {"p2 is worth trying", {2}, [](auto p) { return p[2] != 0; }, false}};
  return space;
}

std::set<Point> by_brute_force(const DynamicSpace& space) {
  std::set<Point> points;
  for (std::uint32_t n = 0; n < 6 * 6 * 6 * 6 * 6; ++n) {
    const Point p = {n % 6, n / 6 % 6, n / 36 % 6, n / 216 % 6, n / 1296};
    if (space.broken(p) == nullptr && p[2] != 0) points.insert(p);
  }
  return points;
}

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TEST_CASE("random numbers are SplitMix64's") {
  Random random(1234567);
  CHECK(random.next() == 6457827717110365317U);
  CHECK(random.next() == 3203168211198807973U);
}

TEST_CASE("counting, visiting, listing and neighbours agree with brute force") {
  const SearchSpace space(constrained());
  const std::set<Point> expected = by_brute_force(constrained());
  CHECK(space.cartesian() == 7776);
  CHECK(space.count() == expected.size());
  std::multiset<Point> visited;
  space.for_each([&](const Point& point) { return visited.insert(point) != visited.end(); });
  CHECK(std::ranges::equal(visited, expected));
  CHECK(space.list(expected.size())->size() == expected.size());
  CHECK_FALSE(space.list(expected.size() - 1));

  const Point centre = {3, 2, 1, 1, 2};
  std::set<Point> adjacent;
  for (const Point& point : expected) {
    int differences = 0;
    for (std::size_t i = 0; i < point.size(); ++i) differences += point[i] != centre[i] ? 1 : 0;
    if (differences == 1) adjacent.insert(point);
  }
  const std::vector<Point> neighbours = space.neighbours(centre);
  CHECK(std::set(neighbours.begin(), neighbours.end()) == adjacent);
  CHECK_FALSE(space.valid({3, 2, 1, 1}));
  CHECK_FALSE(space.valid({3, 2, 6, 1, 2}));
}

TEST_CASE("samples are uniform over the valid points") {
  DynamicSpace triangle = grid(2, 4);
  triangle.constraints = {{"ordered", {0, 1}, [](auto p) { return p[1] <= p[0]; }}};
  const SearchSpace space(triangle);
  Random random(1);
  std::map<Point, int> counts;
  for (int i = 0; i < 10'000; ++i) ++counts[space.sample(random)];
  CHECK(counts.size() == 10);
  for (const auto& entry : counts) CHECK(std::abs(entry.second - 1000) < 120);
}

TEST_CASE("an empty space names the constraint that emptied it") {
  DynamicSpace space = constrained();
  const auto message = [&] { return refusal([&] { return SearchSpace(space); }); };
  SUBCASE("alone") {
    space.constraints.insert(space.constraints.begin() + 1,
                             {"fits", {1}, [](auto p) { return p[1] > 9; }});
    CHECK(message() == "the space is empty: the constraint \"fits\" rules out every config");
  }
  SUBCASE("with another") {
    space.constraints.push_back({"both large", {1, 4}, [](auto p) { return p[1] + p[4] > 8; }});
    CHECK(message() ==
          Contains("\"both large\" rules out every config that meets \"a small sum\""));
  }
  SUBCASE("reading no parameter") {
    space.constraints.push_back({"the device has fp64", {}, [](auto) { return false; }});
    CHECK(message() == Contains("\"the device has fp64\""));
  }
  SUBCASE("or the parameter with no values") {
    space.parameters[2].values.clear();
    CHECK(message() == Contains("'p2' has no values"));
  }
}

TEST_CASE("a constraint runs only where an earlier one that guards it holds") {
  DynamicSpace space = grid(2, 8);
  bool unguarded = false;
  space.constraints = {{"no zero", {1}, [](auto p) { return p[1] != 0; }},
                       {"divides", {0, 1}, [&](auto p) {
                          unguarded = unguarded || p[1] == 0;
                          return p[1] != 0 && p[0] % p[1] == 0;
                        }}};
  CHECK(SearchSpace(space).count() == 7 + 1 + 2 + 2 + 3 + 2 + 4 + 2);
  CHECK_FALSE(unguarded);
}

TEST_CASE("a first config of 10^12 costs little work and memory" * doctest::test_suite("memory")) {
  // One combination in 10^6 is valid, and the default is not.
  DynamicSpace description = grid(12, 10);
  std::size_t tests = 0;
  for (std::size_t i = 0; i + 1 < 12; ++i) {
    description.constraints.push_back({"chain", {i, i + 1}, [&tests, i](auto p) {
                                         ++tests;
                                         return i % 2 == 1 || p[i + 1] == (p[i] + 3) % 10;
                                       }});
  }
  const long before = peak_kilobytes();
  const SearchSpace space(description);
  for (const NamedStrategy& each : built_in_strategies()) {
    CAPTURE(each.name);
    tests = 0;
    detail::Search search(each, {space, 1, 100});
    const auto point = search.propose();
    REQUIRE(point);
    CHECK(space.valid(*point));
    CHECK(tests < 100'000);
  }
  CHECK(peak_kilobytes() - before < 100'000);
}

TEST_CASE("counting multiplies independent parts, and refuses what it cannot hold") {
  DynamicSpace space = grid(12, 10);
  for (std::size_t i = 0; i < 12; i += 2) {
    space.constraints.push_back({"ordered", {i, i + 1}, [i](auto p) { return p[i] <= p[i + 1]; }});
  }
  CHECK(SearchSpace(space).count() == 55ULL * 55 * 55 * 55 * 55 * 55);
  CHECK(refusal([] { return SearchSpace(grid(20, 10)).count(); }) ==
        Contains("too large to count"));
}

TEST_CASE("a listed space holds its points and no others") {
  const SearchSpace space(grid(2, 3).parameters, {{0, 1}, {2, 1}, {2, 2}, {0, 1}});
  CHECK(space.count() == 3);
  CHECK_FALSE(space.valid({0, 0}));
  CHECK(space.neighbours({0, 1}) == std::vector<Point>{{2, 1}});
  CHECK_THROWS_AS(SearchSpace(grid(2, 3).parameters, {{0, 3}}), UsageError);
}

TEST_CASE("a space of which very little is valid is still sampled evenly") {
  DynamicSpace space;
  for (const char* name : {"a", "b", "c"}) {
    auto& values = space.parameters.emplace_back(Parameter{name}).values;
    for (std::int64_t i = 0; i < 100; ++i) values.emplace_back(i);
  }
  // Ten points, of which nine have a = 0.
  space.constraints.push_back({"rare", {0, 1, 2}, [](auto p) {
                                 return p[2] == 0 && (p[0] == 0 ? p[1] < 9 : p[0] + p[1] == 198);
                               }});
  const SearchSpace sparse(space);
  Random random(1);
  int lone = 0;
  for (int i = 0; i < 1000; ++i) lone += sparse.sample(random)[0] == 99 ? 1 : 0;
  CHECK(lone > 60);
  CHECK(lone < 140);
}

TEST_CASE("a sparse space is listed once, and its samples then test no constraint") {
  DynamicSpace space = grid(3, 20);
  int tests = 0;
  space.constraints.push_back({"rare", {0, 1, 2}, [&](auto p) {
                                 ++tests;
                                 return p[0] == p[1] && p[1] == p[2];
                               }});
  const SearchSpace sparse(space);
  Random random(1);
  std::set<Point> seen{sparse.sample(random)};
  tests = 0;
  for (int i = 0; i < 500; ++i) seen.insert(sparse.sample(random));
  CHECK(tests == 0);
  CHECK(seen.size() == 20);
}

}  // namespace
}  // namespace hone::test
