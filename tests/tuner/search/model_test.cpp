#include <algorithm>
#include <set>

#include "tests/tuner/search/fixtures.hpp"
#include "tuner/search/draw.hpp"
#include "tuner/search/gaussian_process.hpp"

namespace hone::test {
namespace {

using detail::replay;

Settings winner_of(const Prior& prior) {
  return std::ranges::min(prior.results, {}, [](const auto& r) { return r.time.value_or(1e9); })
      .config;
}

TEST_CASE("the Gaussian process learns which input matters, in one batch or point by point") {
  const detail::KernelShape shape{{0, 1}, {}, {{1, 2}, {1, 2}}};
  Random random(1);
  std::vector<float> rows;
  std::vector<double> targets;
  for (int i = 0; i < 30; ++i) {
    for (int axis = 0; axis < 2; ++axis) rows.push_back(static_cast<float>(random.uniform()));
    targets.push_back(std::sin(6 * rows[rows.size() - 2]));
  }
  const std::vector<float> queries = {0.25F, 3.F, 0.7F, -2.F, 4.F, 0.5F};
  detail::GaussianProcess model(shape, 30, 3);
  model.fit(rows, targets, 30);
  model.restart(rows);
  model.add_candidates(queries);
  const auto whole = model.predict(targets);
  CHECK(std::abs(whole.mean[0] - std::sin(1.5)) < 0.15);
  CHECK(std::abs(whole.mean[1] - std::sin(4.2)) < 0.15);
  CHECK(whole.deviation[2] > 2 * whole.deviation[0]);

  model.restart(std::span(rows).first(20));
  model.add_candidates(queries);
  for (std::size_t i = 10; i < 30; ++i) model.add_observation(std::span(rows).subspan(2 * i, 2));
  const auto stepwise = model.predict(targets);
  const std::vector<float> means = model.means(queries, targets);
  for (std::size_t i = 0; i < 3; ++i) {
    CHECK(std::abs(stepwise.mean[i] - whole.mean[i]) < 0.01);
    CHECK(std::abs(stepwise.deviation[i] - whole.deviation[i]) < 0.01);
    CHECK(std::abs(means[i] - whole.mean[i]) < 0.01);
  }
}

TEST_CASE("a pending observation narrows the deviations nearby, and pessimism lowers the means") {
  detail::GaussianProcess model({{0}, {}, {{1, 1}}}, 1, 2);
  model.add_candidates(std::vector{0.F, 50.F});
  model.add_observation(std::vector{0.F});
  const std::vector<double> pending = {NAN};
  CHECK(model.predict(pending).mean[0] == 0);
  const auto [mean, deviation] = model.predict(pending, 0.5F);
  CHECK(deviation[0] < 0.1 * deviation[1]);
  CHECK(std::abs(mean[0] + 0.5 * deviation[1]) < 0.01);
  CHECK(std::abs(mean[1]) < 0.01);
}

TEST_CASE("auto keeps proposing new configs while no result is in, and while all of them fail") {
  detail::Search search(strategy("auto"), {SearchSpace(grid(4, 7)), 1, 600});
  std::set<Point> tried;
  for (int i = 0; i < 500; ++i) tried.insert(search.propose().value());
  for (const Point& point : tried) search.report(point, std::nullopt);
  for (int i = 0; i < 100; ++i) tried.insert(search.propose().value());
  CHECK(tried.size() == 600);
}

TEST_CASE("auto starts with the default config") {
  DynamicSpace space = grid(4, 6);
  space.parameters[2].default_index = 4;
  for (const std::size_t budget : {10, 2000}) {
    detail::Search search(strategy("auto"), {SearchSpace(space), 9, budget});
    CHECK(search.propose() == Point{0, 0, 4, 0});
  }
}

TEST_CASE("auto finds the very best of 2,760 configs in 80 trials") {
  CHECK(mean_fraction(made_up_recording(), "auto", 80, 5) == 1);
}

TEST_CASE("auto's choices do not depend on names or on the unit of time") {
  Prior renamed;
  for (const auto& [config, time] : made_up_results().results) {
    Settings other;
    for (const auto& [name, value] : config)
      other.set("x" + std::to_string(name.size()) + name[0], value);
    renamed.results.push_back({other, time ? std::optional(*time * 1024) : std::nullopt});
  }
  CHECK(replay(detail::Recording(renamed.results), strategy("auto"), 40, 2).progress ==
        replay(made_up_recording(), strategy("auto"), 40, 2).progress);
}

TEST_CASE("a long search of a rough space tries every neighbour of its winner") {
  const SearchSpace space(grid(8, 5));
  const auto time = [](const Point& point) {
    std::uint64_t hash = 0;
    double slope = 10;
    for (const std::uint32_t value : point) {
      hash = hash * 5 + value;
      slope += std::abs(value - 1.7);
    }
    return slope * (1 + 0.1 * Random(hash).uniform());
  };
  detail::Search search(strategy("auto"), {space, 4, 1000});
  std::set<Point> tried;
  std::vector<Point> flying(25);
  while (tried.size() < 1000) {
    for (Point& point : flying) tried.insert(point = search.propose().value());
    for (const Point& point : flying) search.report(point, time(point));
  }
  for (const Point& neighbour : space.neighbours(std::ranges::min(tried, {}, time))) {
    CHECK(tried.contains(neighbour));
  }
}

TEST_CASE("priors speed the search up") {
  const auto& recording = made_up_recording();
  Prior prior = made_up_results(256, 4);
  Random random(1);
  SUBCASE("whole") {}
  SUBCASE("holding only a winner") { prior.results = {{winner_of(prior), 1.0}}; }
  SUBCASE("covering few configs") {
    detail::shuffle(prior.results, random);
    prior.results.resize(300);
  }
  SUBCASE("with other values and other parameters") {
    for (auto& [config, time] : prior.results) {
      config.set("block", std::get<std::int64_t>(config.at("block")) * 7 / 8);
      config.set("tile", static_cast<double>(std::get<std::int64_t>(config.at("tile"))));
      config.set("prefetch", true);
    }
  }
  CHECK(mean_fraction(recording, "auto", 12, 10, {prior}) >
        mean_fraction(recording, "auto", 12, 10) + 0.02);
}

TEST_CASE("a prior's winner that breaks a constraint is moved to a valid config nearby") {
  DynamicSpace space = grid(3, 20);
  space.constraints = {{"p0 is small", {0}, [](auto p) { return p[0] < 10; }}};
  const Settings winner = {
      {"p0", std::int64_t{12}}, {"p1", std::int64_t{7}}, {"p2", std::int64_t{50}}};
  detail::Search search(strategy("auto"), {SearchSpace(space), 1, 50, {Prior{{{winner, 3.0}}}}});
  CHECK(search.propose() == Point{0, 0, 0});
  CHECK(search.propose() == Point{9, 6, 19});
}

TEST_CASE("a misleading prior costs little") {
  Prior inverted = made_up_results();
  for (auto& result : inverted.results) result.time = 1 / result.time.value_or(100);
  CHECK(mean_fraction(made_up_recording(), "auto", 80, 5, {inverted}) > 0.99);
}

TEST_CASE("priors that say nothing about the space change nothing") {
  const std::vector<Prior> useless = {
      {}, {{{{{"other", true}}, 1.0}}}, {{{winner_of(made_up_results()), std::nullopt}}}};
  CHECK(replay(made_up_recording(), strategy("auto"), 30, 1, useless).configs ==
        replay(made_up_recording(), strategy("auto"), 30, 1).configs);
}

}  // namespace
}  // namespace hone::test
