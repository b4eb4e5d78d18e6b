// Spaces of which next to nothing is valid.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "tests/tuner/search/fixtures.hpp"
#include "tuner/search/foresight.hpp"
#include "tuner/search/nearest.hpp"
#include "tuner/search/watch.hpp"
#include "tuner/t1/t1_file.hpp"

namespace hone::test {
namespace {

using PointTest = std::function<bool(std::span<const std::uint32_t>)>;

/// 10^14 combinations under one constraint, which can be tested only on a whole point.
DynamicSpace opaque_space(const PointTest& holds, std::uint64_t& tests) {
  DynamicSpace space = grid(14, 10);
  std::vector<std::size_t> all(14);
  std::iota(all.begin(), all.end(), 0);
  space.constraints.push_back({"tight", all, [holds, &tests](auto point) {
                                 ++tests;
                                 return holds(point);
                               }});
  return space;
}

std::uint32_t sum_of(std::span<const std::uint32_t> point) {
  return std::accumulate(point.begin(), point.end(), 0U);
}

/// From a T1 file with the parameters a, b, c and so on.
DynamicSpace t1_space(int parameters, const std::string& values, const std::string& condition) {
  std::string list;
  for (int i = 0; i < parameters; ++i) {
    list += fmt::format(R"({}{{"Name": "{:c}", "Type": "int", "Values": "{}"}})", i > 0 ? "," : "",
                        'a' + i, values);
  }
  const t1::T1File file = t1::parse_t1_file(
      "tight.json",
      fmt::format(R"({{"ConfigurationSpace": {{"TuningParameters": [{}], "Conditions": ["{}"]}}}})",
                  list, condition),
      true);
  return file.workload.space(file.problem, {});
}

std::string all_joined_by(const std::string& sign) {
  std::string text = "a";
  for (char name = 'b'; name <= 'n'; ++name) text += sign + name;
  return text;
}

/// How many points the strategy proposes, up to the budget.
std::size_t proposals(const NamedStrategy& each, const SearchSpace& space, std::size_t budget) {
  detail::Search search(each, {space, 3, budget});
  std::size_t count = 0;
  for (; count < budget; ++count) {
    const auto point = search.propose();
    if (!point) break;
    search.report(*point, 1.0 + sum_of(*point) + point->front());
  }
  return count;
}

TEST_CASE(
    "a T1 file's tight conditions are counted exactly, and searched to the budget or the end") {
  for (const auto& [condition, valid] : std::vector<std::pair<std::string, std::size_t>>{
           {all_joined_by("+") + " <= 16", 1 + 14 + 105},
           {"sum([" + all_joined_by(",") + "]) == 139", 14},
           {all_joined_by("*") + " == 6", 14 + 14 * 13},
           {all_joined_by("=="), 10},
           {"min(" + all_joined_by(",") + ") > 6 and not max(" + all_joined_by(",") + ") > 7",
            1}}) {
    CAPTURE(condition);
    const SearchSpace space(t1_space(14, "range(1, 11)", condition));
    CHECK(space.count() == valid);
    for (const NamedStrategy& each : built_in_strategies()) {
      CAPTURE(each.name);
      CHECK(proposals(each, space, 12) == std::min<std::size_t>(valid, 12));
    }
  }
  CHECK(refusal([] { return t1_space(14, "range(1, 11)", all_joined_by("+") + " > 140"); }) ==
        doctest::Contains("the space is empty"));
}

TEST_CASE("foresight rules out some starts, and none of a valid config") {
  for (const char* condition :
       {"a * b - c * d > -e * 3", "(a - b) // (abs(c) + 1) == d + e", "a / 4 + b / 3 <= c - d * e",
        "a != 0 and b % a == 1 or c + d + e > 7", "(a if b > c else -d) + e == 4",
        "2 ** a + 2 ** b + (c + 5) ** 2 <= d + e + 20", "(a or b) + (c and d) == e",
        "not a <= b < c != d >= e", "a + b in [3, 4] and str(c) == '2' and d < e",
        "a * 2 ** 55 + b - a * 2 ** 55 == c + d + e", "max(a, b) + min([c, d, 2]) == abs(e - 1)"}) {
    CAPTURE(condition);
    const DynamicSpace space = t1_space(5, "range(-3, 4)", condition);
    const auto& test = *space.constraints[0].holds.target<detail::TestWithForesight>();
    int rightly = 0, wrongly = 0;
    Random random(1);
    const SearchSpace all(DynamicSpace{space.parameters});
    all.for_each([&](const Point& point) {
      std::vector<bool> chosen(5);
      for (auto&& is_chosen : chosen) is_chosen = random.below(4) > 0;
      const bool is_whole = std::ranges::count(chosen, false) == 0;
      if (!is_whole && !test.may_hold(point, chosen)) ++(test.holds(point) ? wrongly : rightly);
      return true;
    });
    CHECK(rightly > 0);
    CHECK(wrongly == 0);
  }
}

TEST_CASE("every strategy gives configs with bounded work under a tight constraint of C++") {
  const auto is_level = [](auto p) { return std::ranges::count(p, p[0]) == 14; };
  for (const auto& [holds, valid] : std::vector<std::pair<PointTest, std::size_t>>{
           {[](auto p) { return sum_of(p) <= 3; }, 680},
           {[](auto p) { return sum_of(p) == 124; }, 105},
           {is_level, 10}}) {
    std::uint64_t tests = 0;
    const SearchSpace space(opaque_space(holds, tests));
    CHECK(detail::nearest_points(space, Point(14, 4), 8).size() == 8);
    CHECK(tests < 1'000'000);
    for (const NamedStrategy& each : built_in_strategies()) {
      CAPTURE(each.name);
      CAPTURE(valid);
      tests = 0;
      CHECK(proposals(each, space, 8) == 8);
      CHECK(tests < 3'000'000);
    }
  }
}

TEST_CASE("a search ends where only its default is valid, and no walk could prove it") {
  std::uint64_t tests = 0;
  const SearchSpace space(opaque_space([](auto p) { return p[13] + sum_of(p) == 0; }, tests));
  for (const char* name : {"exhaustive", "random"}) {
    tests = 0;
    CHECK(proposals(strategy(name), space, 5) == 1);
    CHECK(tests < 12'000'000);
  }
}

TEST_CASE("a watch stops each loop over a space at once") {
  struct Halt {};
  std::uint64_t tests = 0;
  const SearchSpace space(opaque_space([](auto p) { return sum_of(p) == 0; }, tests));
  const DynamicSpace empty = opaque_space([](auto) { return false; }, tests);
  Random random(0);
  std::vector<std::function<void()>> loops{
      [&] { const SearchSpace other(empty); },
      [&] { static_cast<void>(space.sample(random)); },
      [&] { static_cast<void>(space.count()); },
      [&] { static_cast<void>(space.list(10)); },
      [&] { space.for_each([](const Point&) { return true; }); },
      [&] { detail::nearest_points(space, Point(14, 1), 4); }};
  for (const NamedStrategy& each : built_in_strategies())
    loops.emplace_back([&] { proposals(each, space, 5); });
  constexpr std::uint64_t allowed = 1000;
  const detail::Watch watch([&] { tests > allowed ? throw Halt() : void(); }, 0);
  for (const auto& loop : loops) {
    tests = 0;
    CHECK_THROWS_AS(loop(), Halt);
    CHECK(tests < allowed + 100);
  }
}

}  // namespace
}  // namespace hone::test
