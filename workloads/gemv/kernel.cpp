// Both directions have one shape: a block takes a tile of y and walks along its sums in steps. If a
// sum is split, the blocks that share it take turns at the steps and write partial sums, and the
// last of them to finish adds those up with the same threads that summed the matrix. On a
// device with no fence, a second launch does that, in the same order.

#include "workloads/gemv/kernel.hpp"

#include "hone/extras.hpp"

namespace hone::detail {
namespace {

using extras::MatrixView;
using extras::Positions;
using extras::RegisterTile;
using extras::ValueTile;

/// The partial sums that a thread has in flight while it adds them up.
constexpr int gather_unroll = 4;

/// What every thread knows at the start.
template <class T>
struct Frame {
  using Sum = gemv_sum_t<T>;
  /// Takes the block's sum for a position within its tile.
  using Deliver = std::function<void(const Index& position, const Value<Sum>& sum)>;

  void write(const Index& position, const Value<Sum>& sum) const {
    const Index output = first + position;
    when(output < (job.p.transpose ? cols : rows), [&] { job.write(output, sum); });
  }

  const GemvJob<T>& job;
  const GemvTiling<Size>& tiling;
  const InOut<Sum> partials;
  const GemvConfig& c = job.c;
  const Index rows = argument("rows", job.p.rows, Bake{c.baked});
  const Index cols = argument("cols", job.p.cols, Bake{c.baked});
  const Index stride = argument("stride", job.p.stride, Bake{c.baked});
  const Index parts = c.split > 0 ? argument("parts", tiling.parts, Bake{c.baked}) : Index(1);
  const Index part = c.split > 0 ? let("part", block_id(1)) : Index(0);
  const Index lane = let("lane", thread_id() % c.lanes), team = let("team", thread_id() / c.lanes);
  /// The first output of the block's tile.
  const Index first = let("first", block_id() * tiling.block_outputs);
};

/// y = Ax: the lanes of a team run along a row, and each team has `chunk` rows.
template <class T, class Sum = gemv_sum_t<T>>
struct RowSums {
  void add_step(const Index& start, bool guarded) {
    Positions cols(start + f.lane * c.vector, c.unroll, c.lanes * c.vector, c.vector);
    if (guarded) cols = cols.below(f.cols);
    const auto a = cast<Sum>(MatrixView(f.job.a, f.stride).load(rows, cols, c.loads));
    sums += dot(a, cast<Sum>(load(f.job.x, cols)));
  }

  void reduce(const typename Frame<T>::Deliver& deliver) {
    const Values<Sum> totals = group_sum(sums.values(), c.lanes);
    when(f.lane == 0, [&] {
      for (int r = 0; r < c.chunk; ++r) deliver(own[r], totals[r]);
    });
  }

  /// The partial sums have a row for each output, and the lanes take turns at its parts.
  void write_partial(const Index& position, const Value<Sum>& sum) const {
    MatrixView(f.partials, f.parts)(f.first + position, f.part) = sum;
  }
  [[nodiscard]] ValueTile<Sum> read_partials(const Positions& part) const {
    return MatrixView(f.partials, f.parts).load(f.first + own, part, Cache::l2);
  }

  /// Past the end, a team repeats the last row, which spares the loop a guard.
  [[nodiscard]] Positions find_rows() const {
    Positions found = (f.first + own).clamped(f.rows);
    // The loop finds these already computed.
    for (int r = 0; r < c.chunk; ++r) let("row_start", found[r] * f.stride);
    return found;
  }

  const Frame<T>& f;
  const GemvConfig& c = f.c;
  /// The thread's place among those that share its sums, and their number.
  const Index turn = f.lane;
  const int turns = c.lanes;
  const Positions own{f.team, c.chunk, c.rows_per_block}, rows = find_rows();
  RegisterTile<Sum> sums{"sum", c.chunk, 0};
};

/// y = Aᵀx: each lane has `chunk` vectors of columns, and the teams take turns at the rows.
template <class T, class Sum = gemv_sum_t<T>>
struct ColumnSums {
  void add_step(const Index& start, bool guarded) {
    Positions rows(start + f.team, c.unroll, c.rows_per_block);
    if (guarded) rows = rows.below(f.rows);
    const auto a = cast<Sum>(MatrixView(f.job.a, f.stride).load(rows, cols, c.loads));
    sums = sums + dot(transposed(a), cast<Sum>(load(f.job.x, rows)));
  }

  /// Teams of one sub-group add up by shuffles, and the rest through shared memory.
  void reduce(const typename Frame<T>::Deliver& deliver) {
    const auto totals = strided_sum(sums, together * c.lanes, c.lanes);
    const int width = f.tiling.block_outputs;
    const MatrixView by_group(tile, width);
    when(f.team % together == 0, [&] {
      if (groups > 1) return by_group.store(f.team / together, own, totals);
      for (int i = 0; i < totals.size(); ++i) deliver(own[i / c.vector] + i % c.vector, totals[i]);
    });
    if (groups == 1) return;
    barrier();
    for (const Index at : range(thread_id(), width, c.lanes * c.rows_per_block, Unroll{1})) {
      Var<Sum> total("total", 0);
      for (const Index i : range(groups, Unroll{std::min(groups, 32)})) total += by_group(i, at);
      deliver(at, total);
    }
  }

  /// A tile's partial sums have a row for each part, and the teams take turns at those.
  [[nodiscard]] auto partials() const {
    return MatrixView(f.partials, f.tiling.block_outputs, f.first * f.parts);
  }
  void write_partial(const Index& position, const Value<Sum>& sum) const {
    partials()(f.part, position) = sum;
  }
  [[nodiscard]] ValueTile<Sum> read_partials(const Positions& part) const {
    return partials().load(part, own, Cache::l2);
  }

  const Frame<T>& f;
  const int subgroup;
  const GemvConfig& c = f.c;
  const Index turn = f.team;
  const int turns = c.rows_per_block;
  /// The teams that share a sub-group, and the number of such groups.
  const int together = std::clamp(subgroup / c.lanes, 1, turns), groups = turns / together;
  const Shared<Sum> tile = {"tile", groups* f.tiling.block_outputs};
  const Positions own = Positions(f.lane * c.vector, c.chunk, c.lanes* c.vector, c.vector);
  /// Past the end, a lane repeats the last columns, which spares the loop a guard.
  const Positions cols = (f.first + own).clamped(f.cols).named("col");
  RegisterTile<Sum> sums = {"sum", c.chunk* c.vector, 0};
};

/// Writes the block's sums to y if they are whole, and otherwise to the partial sums.
template <class T, class Direction>
void sum_matrix(const Frame<T>& f, Direction& direction) {
  const int step = f.tiling.step_terms;
  const Index terms = f.job.p.transpose ? f.rows : f.cols;
  const Index whole = let("whole", terms / step * step);
  for (const Index start : range(f.part * step, whole, f.parts * step, Unroll{1}).named("start")) {
    direction.add_step(start, false);
  }
  when(all(whole < terms, f.part == f.parts - 1), [&] { direction.add_step(whole, true); });

  direction.reduce([&](const Index& position, const auto& sum) {
    when(f.parts == 1, [&] { f.write(position, sum); }).otherwise([&] {
      direction.write_partial(position, sum);
    });
  });
}

template <class T, class Direction>
void sum_partials(const Frame<T>& f, Direction& direction) {
  const int turns = direction.turns;
  direction.sums = 0;
  for (const Index base : range(direction.turn, f.parts, gather_unroll * turns, Unroll{1})) {
    ValueTile<gemv_sum_t<T>> totals = direction.sums;
    for (int u = 0; u < gather_unroll; ++u) {
      totals = totals + direction.read_partials(Positions(base + u * turns).below(f.parts));
    }
    direction.sums = totals;
  }
  direction.reduce([&](const Index& position, const auto& sum) { f.write(position, sum); });
}

}  // namespace

template <class T>
void plan_gemv(Plan& plan, const GemvJob<T>& job) {
  const GemvConfig& c = job.c;
  const GemvTiling tiling(job.p, c, plan.device().compute_units);
  // Sums that are whole get a plan of their own, whose launch has no scratch to look after.
  const bool is_split = tiling.parts > 1;
  const Size shared_tiles = is_split ? tiling.tiles : 0;
  const bool has_fence = plan.device().features().device_fence;
  const auto partials = plan.scratch<gemv_sum_t<T>>(
      "partials", is_split ? shared_tiles * tiling.block_outputs * tiling.parts : 0);
  const auto arrived = plan.counters("arrived", has_fence ? shared_tiles : 0);
  const auto launch = [&](const std::string& name, SizeGrid grid, const auto& kernel) {
    plan.launch(name, grid, Block{c.lanes * c.rows_per_block}, [&] {
      const Frame<T> frame{job, tiling, partials};
      job.p.transpose ? kernel(frame, ColumnSums<T>{frame, plan.device().subgroup})
                      : kernel(frame, RowSums<T>{frame});
    });
  };

  const std::string kernel_name = job.name + (job.p.transpose ? "_transposed" : "");
  launch(kernel_name, SizeGrid{tiling.tiles, tiling.parts}, [&](const Frame<T>& f, auto direction) {
    sum_matrix(f, direction);
    if (c.split == 0 || !has_fence) return;
    when(f.parts > 1, [&] {
      when(last_block(arrived[block_id()], f.parts), [&] { sum_partials(f, direction); });
    });
  });
  if (has_fence || !is_split) return;
  launch(kernel_name + "_partials", SizeGrid{tiling.tiles},
         [](const Frame<T>& f, auto direction) { sum_partials(f, direction); });
}

template void plan_gemv(Plan&, const GemvJob<float>&);
template void plan_gemv(Plan&, const GemvJob<double>&);
template void plan_gemv(Plan&, const GemvJob<std::int32_t>&);
template void plan_gemv(Plan&, const GemvJob<f16>&);
template void plan_gemv(Plan&, const GemvJob<bf16>&);

}  // namespace hone::detail
