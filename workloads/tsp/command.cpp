// TSP on the command line: its options, and `hone run`.

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <mutex>
#include <set>

#include "support/clock.hpp"
#include "support/text.hpp"
#include "workloads/input/options.hpp"
#include "workloads/tsp/graph.hpp"
#include "workloads/tsp/shape.hpp"

namespace hone {
namespace {

using detail::option_or;

TspGraph requested_graph(const Settings& given, const Settings& problem) {
  if (const Setting* file = given.find("file")) {
    detail::refuse_with("file", given, {"graph-seed", "max-weight", "missing", "undirected"});
    detail::refuse_with("file", problem, {"cities"});
    return read_tsplib(to_string(*file));
  }
  const auto cities = option_or<std::int64_t>(problem, "cities", Tsp::default_problem({}).cities);
  detail::check_city_count(cities);
  const RandomGraphOptions usual;
  return random_graph(
      static_cast<int>(cities),
      {.seed = std::uint64_t(option_or(given, "graph-seed", std::int64_t(usual.seed))),
       .max_weight = option_or(given, "max-weight", usual.max_weight),
       .missing = option_or(given, "missing", usual.missing),
       .directed = !option_or(given, "undirected", false)});
}

void read_chunk_range(const std::string& text, detail::TspRequest& request) {
  const std::vector<std::string> ends = detail::split(text, '-');
  const auto number = [](const std::string& end) {
    return std::get<std::int64_t>(parse_setting("--chunks", end, std::int64_t{}));
  };
  if (ends.size() > 2 || ends.front().empty()) {
    throw UsageError(fmt::format("--chunks: expected N, FIRST-LAST or FIRST-, found '{}'", text));
  }
  request.first_chunk = number(ends.front());
  if (!ends.back().empty()) request.last_chunk = number(ends.back());
}

/// The results of a range of chunks, which arrive in any order.
class Tally {
 public:
  Tally(std::int64_t first, std::int64_t last)
      : best(TspGraph::no_edge, first), first_(first), last_(last), next_(first) {}

  void add(std::int64_t chunk, const Run::Numbers& cost) {
    if (!cost.empty()) best = std::min(best, {cost.front(), chunk});
    early_.insert(chunk);
    while (early_.erase(next_) > 0) ++next_;
  }

  [[nodiscard]] bool complete() const { return next_ > last_; }
  [[nodiscard]] double seconds() const { return detail::now() - start_; }

  [[nodiscard]] std::string progress_bar() const {
    constexpr int width = 30;
    const std::int64_t done = next_ - first_ + std::ssize(early_), count = last_ - first_ + 1;
    const double share = double(done) / double(count);
    const auto left = std::llround(seconds() * (1 - share) / share);
    return fmt::format("  [{:{}}] {} of {} chunks, {}:{:02}:{:02} left",
                       std::string(std::size_t(share * width), '#'), width, done, count,
                       left / 3600, left / 60 % 60, left % 60);
  }

  /// All that it takes to go on later.
  [[nodiscard]] std::string interruption() const {
    return fmt::format(
        "tsp: stopped with {}; the rest is --chunks {}-{}",
        best.first == TspGraph::no_edge
            ? "no tour so far"
            : fmt::format("cost {} in chunk {} the least so far", best.first, best.second),
        next_, last_);
  }

  /// The least cost, and the first chunk that has it.
  std::pair<std::int64_t, std::int64_t> best;

 private:
  std::int64_t first_, last_;
  /// The first chunk that has not arrived, and those after it that have.
  std::int64_t next_;
  std::set<std::int64_t> early_;
  double start_ = detail::now();
};

/// A search for each stream that is given work.
class Searches {
 public:
  Searches(const TspGraph& graph, const LaunchOptions& options, int chunk)
      : graph_(graph), options_(options), chunk_(chunk) {}

  const TourSearch& on(const Stream& stream) {
    const std::scoped_lock lock(mutex_);
    return searches_.try_emplace(stream.native(), stream, graph_, options_, chunk_).first->second;
  }

 private:
  const TspGraph& graph_;
  const LaunchOptions& options_;
  int chunk_;
  std::mutex mutex_;
  std::map<void*, TourSearch> searches_;
};

/// Throws WrongResult unless Held and Karp's algorithm gives the same for the chunk.
void verify_tour(const std::optional<Tour>& found, const TspGraph& graph, const TspProblem& p,
                 std::int64_t chunk) {
  const detail::TspWeights weights(graph);
  const Tour best = detail::best_of_chunk(p, weights.values, chunk);
  std::optional<Tour> expected;
  if (const auto cost = weights.cost_of(best.cost)) expected = Tour{*cost, best.cities};
  if (found == expected) return;
  const auto text = [](const std::optional<Tour>& tour) {
    const auto city = [](int number) { return std::to_string(number); };
    return tour ? fmt::format("{} at cost {}", detail::join(tour->cities, city, " "), tour->cost)
                : "no tour";
  };
  throw WrongResult(fmt::format("tsp: found {}, expected {}", text(found), text(expected)));
}

}  // namespace

std::vector<Option> Tsp::options() {
  return {{"file", "FILE", "a TSPLIB file, in place of a random graph"},
          {"graph-seed", "N", "the random graph's seed (default: 42)"},
          {"max-weight", "N", "its weights are from 1 to this (default: 100)"},
          {"missing", "SHARE", "the share of its edges that are left out (default: 0)"},
          {"undirected", "", "its edges are the same both ways"},
          {"chunks", "FIRST-LAST", "run only these chunks, counted from 0"}};
}

Tsp Tsp::open(const Settings& given, Settings& problem) const {
  detail::TspRequest asked{requested_graph(given, problem)};
  if (const Setting* range = given.find("chunks")) read_chunk_range(to_string(*range), asked);
  const Setting costs = detail::to_setting(detail::TspWeights(asked.graph).costs);
  if (const Setting* chosen = problem.find("costs"); chosen != nullptr && *chosen != costs) {
    throw UsageError(fmt::format("tsp: costs follows from the graph's weights, and is {}, not {}",
                                 to_string(costs), to_string(*chosen)));
  }
  problem.set("cities", std::int64_t{asked.graph.cities});
  problem.set("costs", costs);
  return {std::make_shared<const detail::TspRequest>(std::move(asked))};
}

void Tsp::run(const Problem& p, Run& run) const {
  if (!request) return run.measure();
  const std::int64_t chunks = detail::chunk_count(p);
  const std::int64_t first = request->first_chunk, last = request->last_chunk.value_or(chunks - 1);
  if (first > last || last >= chunks) {
    throw UsageError(fmt::format("--chunks {}-{}: valid chunks are 0 to {}, of {}! tours each",
                                 first, last, chunks - 1, p.chunk));
  }
  const std::int64_t count = last - first + 1;
  Searches searches(request->graph, run.launch_options(), p.chunk);
  const TourSearch& own = searches.on(run.stream());
  run.report(own.choice(), {});

  Tally tally(first, last);
  run.distribute(
      count,
      [&](const Stream& stream, std::int64_t task) {
        const auto cost = searches.on(stream).least_cost(first + task);
        return cost ? Run::Numbers{*cost} : Run::Numbers{};
      },
      [&](std::int64_t task, const Run::Numbers& cost) {
        tally.add(first + task, cost);
        if (tally.complete()) return;
        if (run.interrupted()) throw Error(tally.interruption());
        run.progress(tally.progress_bar());
      });
  const double us = 1e6 * tally.seconds();
  const auto [least, winner] = tally.best;
  const std::optional<Tour> tour = own.shortest(winner);
  if ((tour ? tour->cost : TspGraph::no_edge) != least) {
    throw WrongResult(fmt::format("tsp: two searches of chunk {} disagree", winner));
  }

  if (count == chunks) {
    verify_tour(tour, request->graph, {p.cities, p.costs, p.cities - 1}, 0);
  } else {
    verify_tour(tour, request->graph, p, winner);
  }
  const std::int64_t tours = count * detail::factorial(p.chunk);
  run.report(own.choice(), {us, us, us, us, 0, 1});
  run.result("cost", tour ? Run::Result(tour->cost) : nullptr);
  run.result("tour",
             tour ? Run::Result(Run::Numbers(tour->cities.begin(), tour->cities.end())) : nullptr);
  if (!tour) {
    run.result("note", std::string(count == chunks ? "the graph has no tour"
                                                   : "these chunks hold no tour"));
  }
  run.result("chunks", chunks);
  run.result("tours_tried", tours);
  run.result("tours_per_second", std::round(1e6 * double(tours) / us));
}

}  // namespace hone
