#pragma once

#include "dsl/tiles/lowering/boxes.hpp"

namespace hone::tiling {

/// Writes tiles that a warpgroup holds as sums through shared memory, a piece at a time. A tensor
/// map takes each piece from there, or where the strides rule that out, the threads do, row by row.
class StagedStores {
 public:
  explicit StagedStores(const Arrangement& arrangement);

  [[nodiscard]] bool takes(Id store) const { return targets_.contains(store); }
  void prefetch() const;
  void store(Evaluator& evaluator, Id store) const;
  /// Comes after the block's last tile.
  void finish() const;

 private:
  struct Target {
    const Multiplication* multiplication;
    /// Whether the tensor's neighbours lie down the rows of the sums.
    bool is_transposed;
    detail::MemoryHandle buffers;
    int piece_cols;
    detail::SwizzledShape shape;
    std::optional<AccessMap> map;
    /// Without a map: the first element that each thread copies, with a slot for each piece.
    Layout copying;
  };

  static void copy_out(Evaluator& evaluator, Id store, const Target& target, int piece,
                       const Index& start);

  std::map<Id, Target> targets_;
};

}  // namespace hone::tiling
