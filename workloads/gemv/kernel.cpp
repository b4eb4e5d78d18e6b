// Both directions have one shape: a block takes a tile of y and walks along its sums in steps. If a
// sum is split, the blocks that share it take turns at the steps and write partial sums, and the
// last of them to finish adds those up with the same threads that summed the matrix. On a
// device with no fence, a second launch does that, in the same order.

#include "workloads/gemv/tiling.hpp"

namespace hone {
namespace {

/// The partial sums that a thread has in flight while it adds them up.
constexpr int gather_unroll = 4;

template <class T>
struct Buffers {
  Out<T> y;
  In<T> a, x;
  InOut<T> partials;
  InOut<std::uint32_t> arrived;
};

/// Writes the block's output at a position within its tile.
template <class T>
using Deliver = std::function<void(const Index& position, const Value<T>& sum)>;

/// What every thread knows at the start.
template <class T>
struct Frame : Buffers<T> {
  Frame(const Buffers<T>& buffers, const GemvProblem& p, const GemvConfig& config,
        const detail::GemvTiling& cut)
      : Buffers<T>(buffers),
        c(config),
        tiling(cut),
        rows(argument("rows", p.rows, Bake{c.baked})),
        cols(argument("cols", p.cols, Bake{c.baked})),
        stride(argument("stride", p.stride, Bake{c.baked})),
        parts(c.split > 0 ? argument("parts", tiling.parts, Bake{c.baked}) : Index(1)),
        part(c.split > 0 ? let("part", block_id(1)) : Index(0)),
        lane(let("lane", thread_id() % c.lanes)),
        team(let("team", thread_id() / c.lanes)),
        first(let("first", block_id() * tiling.block_outputs)) {}

  /// Where a part's sum for a position of this block's tile is kept.
  [[nodiscard]] Index partial(const Index& of_part, const Index& position,
                              bool parts_adjoin) const {
    return parts_adjoin ? (first + position) * parts + of_part
                        : first * parts + of_part * tiling.block_outputs + position;
  }

  const GemvConfig& c;
  const detail::GemvTiling& tiling;
  const Index rows, cols, stride, parts, part, lane, team;
  /// The first output of the block's tile.
  const Index first;
};

/// y = Ax: the lanes of a team run along a row, and each team has `chunk` rows.
template <class T>
class RowSums {
 public:
  static constexpr bool parts_adjoin = true;

  explicit RowSums(const Frame<T>& frame) : f_(frame), c_(frame.c) {
    for (int r = 0; r < c_.chunk; ++r) {
      // Past the end, a team repeats the last row, which spares the loop a guard.
      starts_.push_back(let("row_start", min(f_.first + position(r), f_.rows - 1) * f_.stride));
    }
    sums = variables<T>("sum", c_.chunk, 0);
  }

  [[nodiscard]] Index outputs() const { return f_.rows; }
  [[nodiscard]] Index terms() const { return f_.cols; }

  void add_step(const Index& start, bool guarded) {
    std::vector<Values<T>> xs, as;
    for (int u = 0; u < c_.unroll; ++u) {
      const Index col = start + f_.lane * c_.vector + u * c_.lanes * c_.vector;
      const Value<bool> inside = guarded ? col < f_.cols : Value<bool>(true);
      xs.push_back(f_.x.load_if(inside, col, c_.vector));
      for (const Index& row : starts_)
        as.push_back(f_.a.load_if(inside, row + col, c_.vector, c_.loads));
    }
    for (int r = 0; r < c_.chunk; ++r) {
      Value<T> sum = sums[r];
      for (int u = 0; u < c_.unroll; ++u) {
        for (int v = 0; v < c_.vector; ++v) sum = fma(as[u * c_.chunk + r][v], xs[u][v], sum);
      }
      sums[r] = sum;
    }
  }

  void add_partials() {
    for (const Index base : range(f_.lane, f_.parts, gather_unroll * c_.lanes, Unroll{1})) {
      Values<T> totals = snapshot(sums);
      for (int u = 0; u < gather_unroll; ++u) {
        const Index part = base + u * c_.lanes;
        for (int r = 0; r < c_.chunk; ++r) {
          const Index at = f_.partial(part, position(r), parts_adjoin);
          totals[r] = totals[r] + f_.partials.load_if(part < f_.parts, at, 1, Cache::l2)[0];
        }
      }
      for (int r = 0; r < c_.chunk; ++r) sums[r] = totals[r];
    }
  }

  void reduce(const Deliver<T>& deliver) {
    const Values<T> totals = group_sum(snapshot(sums), c_.lanes);
    when(f_.lane == 0, [&] {
      for (int r = 0; r < c_.chunk; ++r) deliver(position(r), totals[r]);
    });
  }

  std::vector<Var<T>> sums;

 private:
  [[nodiscard]] Index position(int r) const { return f_.team + r * c_.rows_per_block; }

  const Frame<T>& f_;
  const GemvConfig& c_;
  std::vector<Index> starts_;
};

/// y = Aᵀx: each lane has `chunk` vectors of columns, and the teams take turns at the rows.
template <class T>
class ColumnSums {
 public:
  static constexpr bool parts_adjoin = false;

  ColumnSums(const Frame<T>& frame, int subgroup)
      : f_(frame),
        c_(frame.c),
        together_(std::clamp(subgroup / c_.lanes, 1, c_.rows_per_block)),
        groups_(c_.rows_per_block / together_),
        tile_("tile", groups_ * f_.tiling.block_outputs) {
    for (int k = 0; k < c_.chunk; ++k) {
      // Past the end, a lane repeats the last columns, which spares the loop a guard.
      columns_.push_back(let("col", min(f_.first + position(k), f_.cols - c_.vector)));
    }
    sums = variables<T>("sum", c_.chunk * c_.vector, 0);
  }

  [[nodiscard]] Index outputs() const { return f_.cols; }
  [[nodiscard]] Index terms() const { return f_.rows; }

  void add_step(const Index& start, bool guarded) {
    Values<T> totals = snapshot(sums);
    for (int u = 0; u < c_.unroll; ++u) {
      const Index row = start + f_.team + u * c_.rows_per_block;
      const Value<bool> inside = guarded ? row < f_.rows : Value<bool>(true);
      const Value<T> factor = f_.x.load_if(inside, row);
      for (int k = 0; k < c_.chunk; ++k) {
        const auto lanes = f_.a.load_if(inside, row * f_.stride + columns_[k], c_.vector, c_.loads);
        for (int v = 0; v < c_.vector; ++v) {
          totals[k * c_.vector + v] = fma(lanes[v], factor, totals[k * c_.vector + v]);
        }
      }
    }
    keep(totals);
  }

  void add_partials() {
    const int teams = c_.rows_per_block;
    for (const Index base : range(f_.team, f_.parts, gather_unroll * teams, Unroll{1})) {
      Values<T> totals = snapshot(sums);
      for (int u = 0; u < gather_unroll; ++u) {
        const Index part = base + u * teams;
        for (int k = 0; k < c_.chunk; ++k) {
          const Index at = f_.partial(part, position(k), parts_adjoin);
          const auto lanes = f_.partials.load_if(part < f_.parts, at, c_.vector, Cache::l2);
          for (int v = 0; v < c_.vector; ++v) {
            totals[k * c_.vector + v] = totals[k * c_.vector + v] + lanes[v];
          }
        }
      }
      keep(totals);
    }
  }

  /// Teams of one sub-group add up by shuffles, and the rest through shared memory.
  void reduce(const Deliver<T>& deliver) {
    Values<T> totals = snapshot(sums);
    for (int apart = together_ / 2; apart > 0; apart /= 2) {
      for (Value<T>& total : totals) {
        total = total + shuffle_xor(total, apart * c_.lanes, together_ * c_.lanes);
      }
    }
    const int width = f_.tiling.block_outputs;
    when(f_.team % together_ == 0, [&] {
      for (int k = 0; k < c_.chunk; ++k) {
        const Values<T> lanes(totals.begin() + k * c_.vector, totals.begin() + (k + 1) * c_.vector);
        if (groups_ > 1) {
          tile_.store(f_.team / together_ * width + position(k), lanes);
        } else {
          for (int v = 0; v < c_.vector; ++v) deliver(position(k) + v, lanes[v]);
        }
      }
    });
    if (groups_ == 1) return;
    barrier();
    for (const Index at : range(thread_id(), width, c_.lanes * c_.rows_per_block, Unroll{1})) {
      Var<T> total("total", 0);
      for (const Index group : range(groups_, Unroll{std::min(groups_, 32)})) {
        total += tile_[group * width + at];
      }
      deliver(at, total);
    }
  }

  std::vector<Var<T>> sums;

 private:
  [[nodiscard]] Index position(int k) const {
    return f_.lane * c_.vector + k * c_.lanes * c_.vector;
  }

  void keep(const Values<T>& totals) {
    for (std::size_t i = 0; i < totals.size(); ++i) sums[i] = totals[i];
  }

  const Frame<T>& f_;
  const GemvConfig& c_;
  /// The teams that share a sub-group, and the number of such groups.
  int together_, groups_;
  Shared<T> tile_;
  std::vector<Index> columns_;
};

template <class T, class Direction>
void write_y(const Frame<T>& f, const Direction& direction, const Index& position,
             const Value<T>& sum) {
  const Index output = f.first + position;
  when(output < direction.outputs(), [&] { f.y[output] = sum; });
}

/// Writes the block's sums to y if they are whole, and otherwise to the partial sums.
template <class T, class Direction>
void multiply(const Frame<T>& f, Direction& direction) {
  const int step = f.tiling.step_terms;
  const Index whole = let("whole", direction.terms() / step * step);
  for (const Index start : range(f.part * step, whole, f.parts * step, Unroll{1}).named("start")) {
    direction.add_step(start, false);
  }
  when(all(whole < direction.terms(), f.part == f.parts - 1),
       [&] { direction.add_step(whole, true); });

  direction.reduce([&](const Index& position, const Value<T>& sum) {
    when(f.parts == 1, [&] { write_y(f, direction, position, sum); }).otherwise([&] {
      f.partials[f.partial(f.part, position, Direction::parts_adjoin)] = sum;
    });
  });
}

template <class T, class Direction>
void gather(const Frame<T>& f, Direction& direction) {
  for (Var<T>& sum : direction.sums) sum = 0;
  direction.add_partials();
  direction.reduce(
      [&](const Index& position, const Value<T>& sum) { write_y(f, direction, position, sum); });
}

}  // namespace

template <class T>
void Gemv<T>::plan(Plan& plan, const Problem& p, const Config& c, Out<T> y, In<T> a, In<T> x) {
  const detail::GemvTiling tiling(p, c, plan.device().compute_units);
  const std::int64_t shared_tiles = tiling.parts > 1 ? tiling.tiles : 0;
  const bool has_fence = plan.device().features().device_fence;
  const Buffers<T> buffers{
      y, a, x, plan.scratch<T>("partials", shared_tiles * tiling.block_outputs * tiling.parts),
      plan.counters("arrived", has_fence ? shared_tiles : 0)};
  const auto launch = [&](const std::string& name, Grid grid, const auto& kernel) {
    plan.launch(name, grid, Block{c.lanes * c.rows_per_block}, [&] {
      const Frame<T> frame(buffers, p, c, tiling);
      if (p.transpose) {
        kernel(frame, ColumnSums<T>(frame, plan.device().subgroup));
      } else {
        kernel(frame, RowSums<T>(frame));
      }
    });
  };

  const std::string kernel_name = p.transpose ? "gemv_transposed" : "gemv";
  launch(kernel_name, Grid{tiling.tiles, tiling.parts}, [&](const Frame<T>& f, auto direction) {
    multiply(f, direction);
    if (c.split == 0 || !has_fence) return;
    when(f.parts > 1,
         [&] { when(last_block(f.arrived[block_id()], f.parts), [&] { gather(f, direction); }); });
  });
  if (has_fence || tiling.parts == 1) return;
  launch(kernel_name + "_partials", Grid{tiling.tiles},
         [](const Frame<T>& f, auto direction) { gather(f, direction); });
}

template void Gemv<float>::plan(Plan&, const Problem&, const Config&, Out<float>, In<float>,
                                In<float>);
template void Gemv<double>::plan(Plan&, const Problem&, const Config&, Out<double>, In<double>,
                                 In<double>);
template void Gemv<std::int32_t>::plan(Plan&, const Problem&, const Config&, Out<std::int32_t>,
                                       In<std::int32_t>, In<std::int32_t>);

}  // namespace hone
