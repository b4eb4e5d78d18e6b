#pragma once

// The tree that picks among a range's configs, from a problem's sizes.

#include <cstdint>
#include <span>
#include <vector>

#include "hone/dsl/plan.hpp"

namespace hone::detail {

/// Whether a product of sizes, over another, is below a number; or whether one size is a multiple.
struct SizeTest {
  /// Positions among the range's sizes.
  std::vector<int> over, under;
  double below = 0;
  /// If it is not 0, this is the test, of `over[0]`.
  std::int64_t multiple_of = 0;
  /// Beside `over`: each size counts in whole pieces of this length, or of 1 if there is none.
  std::vector<std::int64_t> pieces;

  [[nodiscard]] std::int64_t piece(std::size_t i) const { return pieces.empty() ? 1 : pieces[i]; }
  [[nodiscard]] double quotient(std::span<const std::int64_t> sizes) const {
    double top = 1, bottom = 1;
    for (std::size_t i = 0; i < over.size(); ++i)
      top *= double(piece(i) == 1 ? sizes[over[i]] : ceil_div(sizes[over[i]], piece(i)));
    for (const int i : under) bottom *= double(sizes[i]);
    return top / bottom;
  }
  [[nodiscard]] bool holds(std::span<const std::int64_t> sizes) const {
    return multiple_of != 0 ? sizes[over[0]] % multiple_of == 0 : quotient(sizes) < below;
  }
};

struct Selector {
  struct Node {
    /// A leaf's, as positions among the range's configs. The first that applies serves.
    std::vector<int> configs;
    SizeTest test;
    std::size_t then = 0, otherwise = 0;
  };

  /// The root first.
  std::vector<Node> nodes;

  /// The position of the leaf.
  [[nodiscard]] std::size_t select(std::span<const std::int64_t> sizes) const {
    std::size_t at = 0;
    while (nodes[at].configs.empty())
      at = nodes[at].test.holds(sizes) ? nodes[at].then : nodes[at].otherwise;
    return at;
  }
};

}  // namespace hone::detail
