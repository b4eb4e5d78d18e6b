#pragma once

// What the two ways to split a product share.

#include "hone/extras.hpp"
#include "workloads/ttm/layout.hpp"

namespace hone::detail {

template <class T>
struct TtmJob {
  const TtmProblem& p;
  const TtmConfig& c;
  TtmLayout layout;
  Out<T> y;
  In<std::int32_t> starts, indices;
  In<T> values, u;
};

template <class T>
void plan_by_fibres(Plan& plan, const TtmJob<T>& job);
template <class T>
void plan_by_nonzeros(Plan& plan, const TtmJob<T>& job);

/// A thread's columns of its block's tile: it reads them from U, sums them and writes them. Blocks
/// that follow each other take the tiles of the same non-zeros, and so share those in the cache.
template <class T>
class TtmColumns {
 public:
  /// Teams of another `turn` read their vectors in another order, and so from other banks.
  TtmColumns(const TtmJob<T>& job, const Index& turn)
      : rank(argument("rank", job.p.rank)),
        part(let("part", block_id() / argument("tiles", job.layout.tiles))),
        job_(job),
        c_(job.c),
        first_(let("first_column", block_id() % argument("tiles", job.layout.tiles) * c_.tile)),
        offsets_(offsets(job.layout, turn)) {
    if (job.layout.staged) slab_.emplace("slab", (job.layout.room + 1) * c_.tile);
  }

  /// Copies a slab to shared memory, with zeros after its rows. The whole block calls it.
  void stage(const Index& slab) const {
    const Index rows = argument("slab_rows", job_.layout.slab_rows);
    const Index top = let("top", slab * rows);
    const Index height = let("height", min(rows, argument("mode_size", job_.p.mode_size) - top));
    for (const Index i :
         range(thread_id() * c_.vector, (rows + 1) * c_.tile, c_.block * c_.vector, Unroll{4})) {
      const Index row = let("row", i / c_.tile), offset = i % c_.tile;
      slab_->store(i, job_.u.load_if(all(row < height, in_matrix(offset).exists(0)),
                                     (top + row) * rank + first_ + offset, c_.vector));
    }
    barrier();
  }

  /// A row of U, or of the staged slab. Zeros if it does not exist.
  [[nodiscard]] extras::ValueTile<T> read(const extras::Positions& row) const {
    return slab_ ? extras::MatrixView(*slab_, c_.tile).load(row, offsets_)
                 : extras::MatrixView(job_.u, rank).load(row, in_matrix(offsets_));
  }

  [[nodiscard]] extras::RegisterTile<T> zero_sums() const {
    return {"sum", job_.layout.pieces * c_.vector, 0};
  }

  /// Into a row of a matrix that is as wide as Y.
  void write(const Memory<T>& matrix, const Index& row, const extras::ValueTile<T>& sums) const {
    extras::MatrixView(matrix, rank).store(row, in_matrix(offsets_), sums, c_.stores);
  }

  const Index rank;
  /// The block's number among those with its tile.
  const Index part;

 private:
  [[nodiscard]] extras::Positions offsets(const TtmLayout& layout, const Index& turn) const {
    Values<index_t> list;
    for (int piece = 0; piece < layout.pieces; ++piece) {
      const Index vector = (turn + piece) % layout.pieces * layout.across;
      list.push_back(let("column", (vector + thread_id() % layout.across) * c_.vector));
    }
    return {list, c_.vector};
  }

  [[nodiscard]] extras::Positions in_matrix(const extras::Positions& in_tile) const {
    return job_.p.rank % c_.tile == 0 ? first_ + in_tile : (first_ + in_tile).below(rank);
  }

  const TtmJob<T>& job_;
  const TtmConfig& c_;
  const Index first_;
  const extras::Positions offsets_;
  std::optional<Shared<T>> slab_;
};

}  // namespace hone::detail
