#pragma once

// How a config cuts up the tours of a problem.

#include <algorithm>

#include "hone/tsp.hpp"

namespace hone::detail {

/// 20! is the last that fits.
constexpr std::int64_t factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

/// The chunks of a normalised problem.
constexpr std::int64_t chunk_count(const TspProblem& p) {
  return factorial(p.cities - 1) / factorial(p.chunk);
}

/// A config's numbers, cut down to what a small problem has room for.
struct TspShape {
  TspShape(const TspProblem& p, const TspConfig& c)
      : free(std::min(c.launch, p.chunk)), head(c.head), tail(c.tail) {
    while (suffix() > free) --(head > tail ? head : tail);
    launches = factorial(p.chunk) / factorial(free);
    cuts = factorial(head + tail) / factorial(head) / factorial(tail);
    parts = std::min<std::int64_t>(c.parts, cuts);
    items = factorial(free) / factorial(head + tail);
  }

  /// The cities after a prefix.
  [[nodiscard]] int suffix() const { return head + 1 + tail; }

  /// The cities whose order varies within a launch.
  int free;
  int head, tail;
  /// In a chunk.
  std::int64_t launches;
  /// The ways to cut a thread's cities into a head and a tail, and the threads that share them.
  std::int64_t cuts, parts;
  /// The pairs of a prefix and a pivot in a launch.
  std::int64_t items;
};

}  // namespace hone::detail
