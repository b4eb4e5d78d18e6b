// The figures were fitted to 1,400 trials of three row operations on an H100. Half of the estimates
// are within 15%, and no problem's fastest config was put at more than 1.7 times the least.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "dsl/ir/fragments.hpp"
#include "dsl/tiles/schedule/estimate.hpp"

namespace hone::tiling {
namespace {

/// A thread's instructions, about.
struct RowInstructions {
  static constexpr double per_element = 8.4, per_access = 10.8, per_row = 26, per_block = 37;
  /// A row that is walked in pieces keeps running totals.
  static constexpr double walked_factor = 7.6;
};

/// In cycles.
struct RowDelays {
  static constexpr double of_a_load = 680, of_an_instruction = 1.9, of_an_exchange = 500,
                          of_a_cluster = 2400, of_a_launch = 6800, of_a_merge = 3300;
};

/// Of each tensor once.
double bytes_through(const Situation& situation, std::initializer_list<std::vector<Id>> accesses) {
  const Program& program = *situation.program;
  std::set<int> tensors;
  for (const std::vector<Id>& own : accesses) {
    for (const Id id : own) tensors.insert(program[id].region);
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

}  // namespace

double estimated_row_time(const Situation& situation, const Geometry& whole) {
  constexpr double bytes_per_cycle = 13.7, shortest_run = 75, second_reading = 1.4;
  const Analysis& analysis = situation.analysis;
  const int span = analysis.streamable;
  const std::int64_t length = situation.size_along(span);
  Schedule schedule = whole.schedule;
  const int parts = analysis.can_be_split ? parts_of_span(schedule, whole_extent(length)) : 1;
  schedule.extents[span] = whole_extent(length) / parts;
  if (parts > 1) schedule.cluster = 1;
  const Geometry geometry(analysis, situation.device, schedule);

  const int piece = geometry.covers[span], width = std::gcd(schedule.vector, piece);
  const int lanes = std::min(schedule.threads, int(std::bit_ceil(unsigned(piece / width))));
  const bool is_walked = geometry.streamed >= 0 || parts > 1, is_aligned = length % width == 0;
  const double slots = geometry.tile_registers,
               rows = std::ceil(slots * lanes / std::max(piece, lanes)),
               steps =
                   is_walked ? 2. * double(ceil_div(length, piece * schedule.cluster * parts)) : 1;
  const double accesses =
      analysis.stores.empty() || !has(analysis.spans(analysis.stores[0]), span) ? 1 : 2;
  using Count = RowInstructions;
  const double instructions =
      steps * slots *
          (Count::per_element + Count::per_access * accesses / (is_aligned ? width : 1)) +
      rows * Count::per_row * (is_walked ? Count::walked_factor : 1) + Count::per_block;
  using Delay = RowDelays;
  const double block = steps * Delay::of_a_load + instructions * Delay::of_an_instruction +
                       (lanes > detail::warp_threads ? Delay::of_an_exchange : 0) +
                       (schedule.cluster > 1 ? Delay::of_a_cluster : 0);

  double bytes = bytes_through(situation, {analysis.loads, analysis.stores});
  if (is_walked) bytes += second_reading * bytes_through(situation, {analysis.loads});
  // Short runs, and neighbours that cannot be moved together, waste parts of the cache's lines.
  const double run = piece * size_of(analysis.program[analysis.loads[0]].type);
  if (piece < length) bytes *= std::max(1., shortest_run / run);
  if (!is_aligned) bytes *= std::cbrt(width);

  const double units = situation.device.compute_units,
               blocks = situation.tiles(schedule) * schedule.cluster * parts / units;
  return overlapped(std::ceil(blocks) * instructions * schedule.threads / 128,
                    bytes / (units * bytes_per_cycle),
                    std::ceil(blocks / blocks_on_a_unit(geometry)) * block) +
         Delay::of_a_launch + (parts > 1 ? Delay::of_a_merge : 0);
}

}  // namespace hone::tiling
