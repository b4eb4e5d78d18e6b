#pragma once

// The exact shortest tour through 2 to 20 cities, by trying every one.

#include <limits>

#include "hone/runtime.hpp"

namespace hone {

/// A directed graph. An undirected one has the same weight both ways.
struct TspGraph {
  static constexpr int max_cities = 20;
  /// The largest magnitude of a weight. A tour's cost is then exact even as a double.
  static constexpr std::int64_t max_weight = 100'000'000'000'000;
  static constexpr std::int64_t no_edge = std::numeric_limits<std::int64_t>::max();

  int cities = 0;
  /// `weights[from * cities + to]`, or `no_edge`. The diagonal is ignored.
  std::vector<std::int64_t> weights;

  [[nodiscard]] std::int64_t weight(int from, int to) const { return weights[from * cities + to]; }
  bool operator==(const TspGraph&) const = default;
};

struct RandomGraphOptions {
  std::uint64_t seed = 42;
  /// Weights are from 1 to this.
  std::int64_t max_weight = 100;
  /// The chance that an edge is left out.
  double missing = 0;
  bool directed = true;
};

/// The same graph on every machine. Throws UsageError for a value out of range.
TspGraph random_graph(int cities, const RandomGraphOptions& options = {});

/// Reads a TSPLIB file of type TSP or ATSP, gzipped or not. Throws UsageError with the line.
TspGraph read_tsplib(const std::string& path);

struct Tour {
  std::int64_t cost = 0;
  /// Each city once, starting with 0. The last one leads back to it.
  std::vector<int> cities;

  bool operator==(const Tour&) const = default;
};

/// The narrowest type that holds the cost of every tour.
enum class TspCosts { u16, u32, u64 };

/// Tours are numbered in lexicographic order, and cut into chunks of `chunk`! tours. So the tours
/// of a chunk differ in their last `chunk` cities alone.
struct TspProblem {
  int cities = 0;
  TspCosts costs = TspCosts::u16;
  int chunk = 0;
};

/// A thread takes a prefix and a pivot city. It cuts the cities that are left into a head before
/// the pivot and a tail after it, and pairs every order of the one with every order of the other.
struct TspConfig {
  int block = 1;
  /// A launch tries `launch`! tours of a chunk.
  int launch = 1;
  int head = 1;
  int tail = 1;
  /// The threads that share the ways to cut one set of cities.
  int parts = 1;
  /// The running minima of a thread.
  int chains = 1;
  /// Whether a word holds the 16-bit costs of two tours.
  bool packed = false;
  /// If not 0, two of each this many words are added apart from their comparison.
  int unfused = 0;
};

namespace detail {
struct TspRequest;
}

}  // namespace hone

BOOST_HANA_ADAPT_STRUCT(hone::TspProblem, cities, costs, chunk);
BOOST_HANA_ADAPT_STRUCT(hone::TspConfig, block, launch, head, tail, parts, chains, packed, unfused);

namespace hone {

/// The workload behind TourSearch. One call searches the chunk `index`: the main stage gives its
/// least `cost`, and `finish` the first `tour` of that cost. Every edge needs a weight, and no
/// tour's cost may overflow the problem's type.
struct Tsp {
  static constexpr auto name = "tsp";
  static constexpr auto summary = "the shortest tour through 2 to 20 cities, by trying every one";
  static constexpr auto origin_in_hone = detail::Origin::first_release;
  using Problem = TspProblem;
  using Config = TspConfig;

  static std::vector<Option> options();
  [[nodiscard]] Tsp open(const Settings& given, Settings& problem) const;
  void run(const Problem& p, Run& run) const;

  static Problem default_problem(const DeviceInfo& device);
  static Problem normalize(Problem p);
  static std::vector<double> shape(const Problem& p);
  static Arguments arguments(const Problem& p);
  static Work work(const Problem& p);
  static void space(Space<Config>& space, const Problem& p, const DeviceInfo& device);
  static void plan(Plan& plan, const Problem& p, const Config& c, Out<std::uint64_t> cost,
                   Out<std::int32_t> tour, In<std::uint64_t> weights, Scalar<std::int64_t> index);
  void inputs(const Problem& p, std::span<std::uint64_t> cost, std::span<std::int32_t> tour,
              std::span<std::uint64_t> weights, std::int64_t& index) const;
  static void reference(const Problem& p, std::span<std::uint64_t> cost,
                        std::span<std::int32_t> tour, std::span<const std::uint64_t> weights,
                        std::int64_t index);

  /// What `open` has read.
  std::shared_ptr<const detail::TspRequest> request;
};

/// The search of one graph on one stream, a chunk at a time. Each call waits for its result. Use it
/// from one thread at a time.
class TourSearch {
 public:
  /// `chunk` is that of TspProblem; 0 suits the device. Throws UsageError for an invalid graph.
  TourSearch(const Stream& stream, const TspGraph& graph, const LaunchOptions& options = {},
             int chunk = 0);

  [[nodiscard]] TspProblem problem() const;
  [[nodiscard]] const Choice& choice() const;
  [[nodiscard]] std::int64_t chunks() const;

  /// The least cost in a chunk, or nothing if each of its tours lacks an edge.
  [[nodiscard]] std::optional<std::int64_t> least_cost(std::int64_t chunk) const;
  /// The first tour of that cost.
  [[nodiscard]] std::optional<Tour> shortest(std::int64_t chunk) const;
  /// The shortest tour of all chunks. Of several, it is the first in lexicographic order.
  [[nodiscard]] std::optional<Tour> shortest() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace hone
