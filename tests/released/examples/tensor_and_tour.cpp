// The two irregular workloads in production: tensor_and_tour [TENSOR.tns]

#include <cstdio>
#include <hone/tsp.hpp>
#include <hone/ttm.hpp>

int main(int argc, char** argv) try {
  const hone::Stream stream;
  hone::SparseTensor<float> tensor{{2, 3, 2}, {0, 0, 1, 0, 2, 1, 1, 1, 0}, {1.5F, 2, -1}};
  if (argc > 1) tensor = hone::read_tns<float>(argv[1]);

  const int mode = 1, rank = 16;
  const hone::Fibres<float> fibres = hone::sort_into_fibres(tensor, mode);
  const hone::TensorTimesMatrix ttm(stream, fibres, rank);
  const hone::Buffer<float> u(stream, std::vector(std::size_t(tensor.sizes[mode]) * rank, 1.F));
  hone::Buffer<float> y(stream.device(), fibres.count() * rank);
  ttm(y, u);
  if (fibres.count() > 0) std::printf("y[0] = %g\n", y.download(stream)[0]);

  hone::TspGraph graph = hone::random_graph(10);
  graph.weights[3 * graph.cities + 4] = hone::TspGraph::no_edge;
  if (const auto tour = hone::TourSearch(stream, graph).shortest()) {
    std::printf("the shortest tour costs %ld\n", tour->cost);
  }
} catch (const hone::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
