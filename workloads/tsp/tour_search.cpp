#include <fmt/format.h>

#include "workloads/tsp/graph.hpp"
#include "workloads/tsp/shape.hpp"

namespace hone {

struct TourSearch::State {
  State(const Stream& on, const TspGraph& graph, const LaunchOptions& options, int chunk)
      : stream(on),
        weights(graph),
        problem(
            Tsp::normalize({graph.cities, weights.costs,
                            chunk != 0 ? chunk : Tsp::default_problem(on.device().info()).chunk})),
        bound(Launcher<Tsp>({}, options).bind(on.device(), problem)),
        edges(on, weights.values),
        cost(on.device(), 1),
        tour(on.device(), graph.cities) {}

  void queue(std::string_view stage, std::int64_t chunk) {
    const std::int64_t count = detail::chunk_count(problem);
    if (chunk < 0 || chunk >= count) {
      throw UsageError(
          fmt::format("tsp: there is no chunk {}; valid chunks are 0 to {}", chunk, count - 1));
    }
    bound.run(stream, stage, 1, cost, tour, edges, chunk);
  }

  Stream stream;
  detail::TspWeights weights;
  TspProblem problem;
  Bound<Tsp> bound;
  Buffer<std::uint64_t> edges, cost;
  Buffer<std::int32_t> tour;
};

TourSearch::TourSearch(const Stream& stream, const TspGraph& graph, const LaunchOptions& options,
                       int chunk)
    : state_(std::make_shared<State>(stream, graph, options, chunk)) {}

TspProblem TourSearch::problem() const { return state_->problem; }
const Choice& TourSearch::choice() const { return state_->bound.choice(); }
std::int64_t TourSearch::chunks() const { return detail::chunk_count(state_->problem); }

std::optional<std::int64_t> TourSearch::least_cost(std::int64_t chunk) const {
  state_->queue("main", chunk);
  return state_->weights.cost_of(state_->cost.download(state_->stream).front());
}

std::optional<Tour> TourSearch::shortest(std::int64_t chunk) const {
  const std::optional<std::int64_t> cost = least_cost(chunk);
  if (!cost) return std::nullopt;
  state_->queue("finish", chunk);
  return Tour{*cost, state_->tour.download(state_->stream)};
}

std::optional<Tour> TourSearch::shortest() const {
  if (chunks() == 1) return shortest(0);
  std::optional<std::int64_t> least;
  std::int64_t winner = 0;
  for (std::int64_t chunk = 0; chunk < chunks(); ++chunk) {
    const std::optional<std::int64_t> cost = least_cost(chunk);
    if (!cost || (least && *least <= *cost)) continue;
    least = cost;
    winner = chunk;
  }
  return least ? shortest(winner) : std::nullopt;
}

}  // namespace hone
