#pragma once

// Tensor maps, and the loads that a producer makes through them.

#include "dsl/tiles/lowering/operands.hpp"
#include "hone/hardware/copies.hpp"

namespace hone::tiling {

/// Whether a tensor map can move the tile of that access, with this span along the rows of a box.
bool has_boxes(const Arrangement& arrangement, Id access, int col_span);

/// Records the body for the first thread of one warp, which is a whole one.
void in_one_thread(const Condition& is_the_warp, const std::function<void()>& body);

/// Waits for the warps of the thread's warpgroup, which has that number.
void meet_in_group(const Index& group);

/// The tensor map of an access whose subscripts are two spans of their own axes, and uniform
/// values.
class AccessMap {
 public:
  AccessMap(const Arrangement& arrangement, Id access, std::array<int, 2> spans,
            std::array<int, 2> box);

  [[nodiscard]] const detail::BoxMover& mover() const { return *mover_; }
  /// Of the box that starts this far into the tile.
  [[nodiscard]] std::vector<Index> corner(Evaluator& evaluator, const Index& row,
                                          const Index& col) const;

 private:
  Id access_;
  /// Down and along the rows.
  std::array<int, 2> spans_;
  /// The outermost first.
  std::vector<int> axes_;
  std::optional<detail::BoxMover> mover_;
};

/// Stages in shared memory that a producer fills, and that the block then reads and hands back.
class Channel {
 public:
  Channel(const Arrangement& arrangement, std::vector<OperandBuffer*> buffers);

  /// The statement ahead of which a stage is filled and taken.
  [[nodiscard]] Id site() const { return buffers_.front()->factor.site; }
  void prefetch() const;
  /// Each role calls this, ahead of its first tile.
  void begin_role();

  void produce(Evaluator& evaluator);
  /// Waits for the next stage, and makes it the buffers' current copy.
  void take();
  /// Hands back the stage that was taken last, or that many before it.
  void hand_back(int age, const Condition& condition = true) const;

 private:
  [[nodiscard]] Index stage() const;
  void advance();

  const Geometry& geometry_;
  std::vector<OperandBuffer*> buffers_;
  int stages_;
  bool is_multicast_;
  hardware::Barriers full_, empty_;
  std::vector<AccessMap> maps_;
  std::vector<Var<std::int32_t>> stage_and_phase_;
};

}  // namespace hone::tiling
