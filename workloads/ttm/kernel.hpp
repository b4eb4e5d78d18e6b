#pragma once

// What the two ways to split a product share.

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
        first_(let("first_column", block_id() % argument("tiles", job.layout.tiles) * c_.tile)) {
    const TtmLayout& layout = job.layout;
    for (int piece = 0; piece < layout.pieces; ++piece) {
      const Index vector = (turn + piece) % layout.pieces * layout.across;
      offsets_.push_back(let("column", (vector + thread_id() % layout.across) * c_.vector));
    }
    if (layout.staged) slab_.emplace("slab", (layout.room + 1) * c_.tile);
  }

  /// Copies a slab to shared memory, with zeros after its rows. The whole block calls it.
  void stage(const Index& slab) const {
    const Index rows = argument("slab_rows", job_.layout.slab_rows);
    const Index top = let("top", slab * rows);
    const Index height = let("height", min(rows, argument("mode_size", job_.p.mode_size) - top));
    for (const Index i :
         range(thread_id() * c_.vector, (rows + 1) * c_.tile, c_.block * c_.vector, Unroll{4})) {
      const Index row = let("row", i / c_.tile), offset = i % c_.tile;
      slab_->store(i, job_.u.load_if(all(row < height, inside(offset)),
                                     (top + row) * rank + first_ + offset, c_.vector));
    }
    barrier();
  }

  /// A row of U, or of the staged slab, where it is `wanted`. Elsewhere zeros.
  [[nodiscard]] Values<T> read(const Index& row, const Value<bool>& wanted = true) const {
    Values<T> columns;
    for (const Index& offset : offsets_) {
      const Values<T> piece = slab_ ? slab_->load_if(wanted, row * c_.tile + offset, c_.vector)
                                    : job_.u.load_if(all(wanted, inside(offset)),
                                                     row * rank + (first_ + offset), c_.vector);
      columns.insert(columns.end(), piece.begin(), piece.end());
    }
    return columns;
  }

  [[nodiscard]] std::vector<Var<T>> zero_sums() const {
    return variables<T>("sum", job_.layout.pieces * c_.vector, 0);
  }

  static void add(std::vector<Var<T>>& sums, const Value<T>& value, const Values<T>& row) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = fma(value, row[i], sums[i]);
  }

  /// Into a row of a matrix that is as wide as Y.
  void write(const Memory<T>& matrix, const Index& row, const Values<T>& sums) const {
    auto next = sums.begin();
    for (const Index& offset : offsets_) {
      const auto store = [&] {
        matrix.store(row * rank + (first_ + offset), {next, next + c_.vector}, c_.stores);
      };
      if (whole_tiles()) {
        store();
      } else {
        when(inside(offset), store);
      }
      next += c_.vector;
    }
  }

  const Index rank;
  /// The block's number among those with its tile.
  const Index part;

 private:
  [[nodiscard]] bool whole_tiles() const { return job_.p.rank % c_.tile == 0; }
  [[nodiscard]] Value<bool> inside(const Index& offset) const {
    return whole_tiles() ? Value<bool>(true) : first_ + offset < rank;
  }

  const TtmJob<T>& job_;
  const TtmConfig& c_;
  const Index first_;
  std::vector<Index> offsets_;
  std::optional<Shared<T>> slab_;
};

}  // namespace hone::detail
