#pragma once

// Which tiles a block takes, and which steps its loops take. A producer goes the same way as the
// threads that it feeds.

#include "dsl/tiles/lowering/evaluator.hpp"

namespace hone::tiling {

class TileGrid {
 public:
  explicit TileGrid(const Arrangement& arrangement);

  [[nodiscard]] Size blocks() const;
  /// Records the body for each of the block's tiles, with the starts of the dealt spans set.
  void for_tiles(Evaluator& evaluator, const std::function<void()>& body) const;

 private:
  void enter(Evaluator& evaluator, const Index& tile) const;

  const Arrangement& arrangement_;
  /// The dealt spans, the slowest first, and how many tiles or clusters there are along each.
  std::vector<int> spans_;
  std::vector<Size> counts_;
  Size total_ = 1;
  /// How many blocks or clusters take the tiles in turn, or 0 if each has its own.
  int resident_ = 0;
  /// Whether a block takes two tiles at a turn, from the two ends of the last span. Where a loop
  /// grows along that span, all turns are then equally long.
  bool folds_ = false;
};

/// The part of its axis that a loop of `steps` walks.
struct Stretch {
  Index first, end;
  int extent = 1;
};

Stretch stretch_of(Evaluator& evaluator, Id loop);
/// Whether the loop takes a step in every block.
bool always_runs(const Arrangement& arrangement, Id loop);

/// The part of its axis in which every row of the tile has every position, if a loop's steps are
/// worth a second copy without masks for that.
std::optional<Stretch> interior_of(Evaluator& evaluator, Id loop);
/// Records the step at the span's present start: once, or with an interior twice.
void walk_step(Evaluator& evaluator, int span, const std::optional<Stretch>& interior,
               const std::function<void()>& body);

/// The block's number among those that share the span that is cut, and how many they are.
std::pair<Index, int> part_of_cut(Evaluator& evaluator);

/// Each of these records the body once, in a scope of its own.
void walk_steps(Evaluator& evaluator, int span, const Stretch& stretch,
                const std::function<void()>& body);
/// The block's pieces of the span that is streamed.
void walk_pieces(Evaluator& evaluator, const std::function<void()>& body);
void walk_counted_loop(Evaluator& evaluator, Id loop, const std::function<void(const Body&)>& body);
/// The condition is the same throughout the tile.
void walk_branch(Evaluator& evaluator, Id branch, const std::function<void(const Body&)>& body);

}  // namespace hone::tiling
