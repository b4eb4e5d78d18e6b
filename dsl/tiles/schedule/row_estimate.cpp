// The figures were fitted to 3,300 trials of three row operations on an H100.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "dsl/ir/fragments.hpp"
#include "dsl/tiles/schedule/estimate.hpp"

namespace hone::tiling {
namespace {

/// Of each tensor once.
double bytes_through(const Situation& situation,
                     std::initializer_list<const std::vector<Id>*> accesses) {
  const Program& program = *situation.program;
  std::set<int> tensors;
  for (const std::vector<Id>* own : accesses) {
    for (const Id id : *own) tensors.insert(program[id].region);
  }
  double all = 0;
  for (const int tensor : tensors) {
    double bytes = size_of(program.tensors[tensor].type);
    for (const int axis : program.tensors[tensor].axes) bytes *= double(situation.sizes[axis]);
    all += bytes;
  }
  return all;
}

double blocks_on_a_unit(const Geometry& geometry) {
  constexpr double most_threads = 2048, most_registers = 1 << 16, most_blocks = 32;
  const Schedule& schedule = geometry.schedule;
  const double slots = geometry.tile_registers,
               registers = std::clamp(schedule.lean ? slots + 16 : 1.5 * slots + 32, 32., 255.);
  const double fitting =
      std::floor(std::min(most_threads, most_registers / registers) / schedule.threads);
  return std::clamp(fitting, 1., schedule.persistent > 0 ? schedule.persistent : most_blocks);
}

/// How often a row that is walked in pieces is read.
int readings_of(const Analysis& analysis) {
  std::set<Id> done;
  int count =
      std::ranges::any_of(analysis.stores,
                          [&](Id id) { return has(analysis.spans(id), analysis.streamable); })
          ? 1
          : 0;
  for (const Id id : analysis.reductions) {
    if (done.contains(id)) continue;
    for (const Id other : analysis.reductions_with(id)) done.insert(other);
    ++count;
  }
  return count;
}

/// What one thread holds of a tile, as a blocked layout deals it out.
struct ThreadsShare {
  ThreadsShare(const Geometry& geometry, int piece)
      : width(std::gcd(geometry.schedule.vector, piece)) {
    const int threads = geometry.schedule.threads, vectors = piece / width;
    lanes = std::gcd(vectors, threads);
    if (lanes < std::min(8, vectors))
      lanes = std::gcd(threads, int(std::bit_ceil(unsigned(std::min(vectors, 32)))));
    const auto all_rows =
        geometry.elements(geometry.analysis.tile_spans & ~only(geometry.analysis.streamable));
    const int down = int(std::min<std::int64_t>(all_rows, threads / lanes));
    while (lanes < vectors && lanes * down < threads) lanes *= 2;
    rows = double(ceil_div(all_rows, down));
    slots = rows * double(ceil_div(vectors, lanes) * width);
  }

  /// Its neighbours, and the threads that share a row.
  int width, lanes = 1;
  double rows = 1, slots = 1;
};

/// About, with those that spilled registers add. `moved` is the width of a load or store.
double instructions_of(const Geometry& geometry, const ThreadsShare& share, double pieces,
                       int moved) {
  constexpr double per_element = 3.4, per_access = 8.7, per_row = 44, per_shuffle = 2.5,
                   per_warp = 8.8, per_access_of_a_row = 30, per_spilled_register = 0.007;
  const Analysis& analysis = geometry.analysis;
  double of_elements = 0, of_rows = 0;
  for (const auto* accesses : {&analysis.loads, &analysis.stores}) {
    for (const Id id : *accesses) {
      if (!has(analysis.spans(id), analysis.streamable))
        ++of_rows;
      else if (analysis.spans(id) != only(analysis.streamable) || analysis.dealt_spans() == 0)
        ++of_elements;
    }
  }
  const int warps = share.lanes > detail::warp_threads ? share.lanes / detail::warp_threads : 0;
  const double row = per_row +
                     per_shuffle * std::log2(std::min(share.lanes, detail::warp_threads)) +
                     per_warp * warps + per_access_of_a_row * of_rows;
  const double spilled = share.slots + 3 * share.rows + 16 - geometry.register_limit;
  return (pieces * share.slots * of_elements * (per_element + per_access / moved) +
          share.rows * row) *
         (1 + per_spilled_register * std::max(spilled, 0.));
}

}  // namespace

double estimated_row_time(const Situation& situation, const Geometry& whole) {
  constexpr double bytes_per_cycle = 13.5, shortest_run = 55, further_reading = 1.1;
  // In cycles.
  constexpr double per_load = 535, per_instruction = 2.8, per_exchange = 150, per_cluster = 1400,
                   per_launch = 6700, per_merge = 4200;
  const Analysis& analysis = situation.analysis;
  const int span = analysis.streamable;
  const std::int64_t length = situation.size_along(span);
  Schedule schedule = whole.schedule;
  const int parts = analysis.can_be_split ? parts_of_span(schedule, whole_extent(length)) : 1;
  schedule.extents[span] = whole_extent(length) / parts;
  if (parts > 1) schedule.cluster = 1;
  const Geometry geometry(analysis, situation.device, schedule);

  const int piece = geometry.covers[span];
  const ThreadsShare share(geometry, piece);
  const int moved = int(std::gcd<std::int64_t>(share.width, length));
  const int readings = geometry.streamed >= 0 || parts > 1 ? readings_of(analysis) : 1;
  const auto pieces =
      double(readings * ceil_div(length, std::int64_t{piece} * schedule.cluster * parts));
  const double instructions = instructions_of(geometry, share, pieces, moved);
  const double block = pieces * per_load + instructions * per_instruction +
                       (share.lanes > detail::warp_threads ? per_exchange : 0) +
                       (schedule.cluster > 1 ? per_cluster : 0);

  double bytes = bytes_through(situation, {&analysis.loads, &analysis.stores}) +
                 further_reading * (readings - 1) * bytes_through(situation, {&analysis.loads});
  // Short runs, and neighbours that cannot be moved together, waste parts of the cache's lines.
  const double run = piece * size_of(analysis.program[analysis.loads[0]].type);
  if (piece < length) bytes *= std::max(1., shortest_run / run);
  bytes *= std::cbrt(double(share.width) / moved);

  const double units = situation.device.compute_units,
               blocks = situation.tiles(schedule) * schedule.cluster * parts / units;
  return overlapped(std::ceil(blocks) * instructions * schedule.threads / 128,
                    bytes / (units * bytes_per_cycle),
                    std::ceil(blocks / blocks_on_a_unit(geometry)) * block) +
         per_launch + (parts > 1 ? per_merge : 0);
}

}  // namespace hone::tiling
