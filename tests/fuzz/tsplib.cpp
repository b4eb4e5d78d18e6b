// Any text is refused with a UsageError, or gives a graph that can be searched.

#include <cstdlib>

#include "workloads/tsp/graph.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  hone::TspGraph graph;
  try {
    graph = hone::detail::parse_tsplib({reinterpret_cast<const char*>(data), size}, "fuzz");
  } catch (const hone::UsageError&) {
    return 0;
  }
  if (hone::detail::TspWeights(graph).values.size() != graph.weights.size()) std::abort();
  return 0;
}
