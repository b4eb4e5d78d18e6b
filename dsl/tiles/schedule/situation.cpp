// What a launch's problem and device mean for a schedule.

#include <algorithm>
#include <cmath>

#include "dsl/tiles/schedule/space.hpp"

namespace hone::tiling {

Situation::Situation(std::shared_ptr<const Program> first, int position, DeviceInfo target,
                     std::vector<std::int64_t> axis_sizes)
    : program(std::move(first)),
      analysis(*program, position),
      device(std::move(target)),
      sizes(std::move(axis_sizes)) {
  for (std::size_t axis = sizes.size(); axis < program->axes.size(); ++axis)
    sizes.push_back(program->axes[axis].size.value_or(1));
  for (std::int64_t& size : sizes) size = std::max<std::int64_t>(size, 1);
}

bool Situation::is_inner(int span) const {
  for (const auto& accesses : {analysis.loads, analysis.stores}) {
    for (const Id id : accesses) {
      const auto& subscripts = analysis.subscripts(id);
      const std::size_t inner =
          std::ranges::count(program->transposable, (*program)[id].region) > 0 ? 2 : 1;
      for (std::size_t i = subscripts.size() - std::min(inner, subscripts.size());
           i < subscripts.size(); ++i) {
        if (has(analysis.spans(subscripts[i].node), span)) return true;
      }
    }
  }
  return false;
}

double Situation::tiles(const Schedule& schedule) const {
  double count = 1;
  for (const int span : analysis.launch.spans) {
    if (program->spans[span].kind == SpanInfo::Kind::dealt)
      count *= double(ceil_div(size_along(span), schedule.extents[span]));
  }
  return count;
}

std::int64_t Situation::summed_steps(const Schedule& schedule) const {
  if (analysis.summing_loop < 0) return 0;
  const int span = (*program)[analysis.summing_loop].detail;
  return ceil_div(size_along(span), schedule.extents[span]);
}

double estimated_time(const Situation& situation, const Geometry& geometry) {
  constexpr double cache_bytes_per_cycle = 48, memory_bytes_per_cycle = 13,
                   sums_stored_per_cycle = 16;
  constexpr double cycles_per_step = 60, cycles_per_tile = 1000, cycles_per_launch = 6000;
  const Analysis& analysis = situation.analysis;
  const Program& program = analysis.program;
  const Schedule& schedule = geometry.schedule;
  double computing = 0, loading = 0, sums = 0, distinct_bytes = 0;
  for (const Multiplication& own : geometry.multiplications) {
    double steps = 1.0 / schedule.split;
    for (Id around = analysis.parent(own.product->node); around >= 0;
         around = analysis.parent(around)) {
      const int span = program[around].detail;
      if (program[around].op == Op::each_step)
        steps *= double(ceil_div(situation.size_along(span), schedule.extents[span]));
    }
    const double rows = geometry.covers[own.rows()], cols = geometry.covers[own.cols()],
                 depth = geometry.covers[own.depth()];
    const double part_rows = rows / geometry.down, part_cols = cols / schedule.across;
    const int element = size_of(program[own.factors[0]->node].type);
    // For each term: the time to multiply, and to read its part's rows and columns from shared
    // memory.
    const double multiplying =
        std::array{1. / 128, 1. / 1280, 1. / 2048}[int(schedule.instruction)];
    const double reading =
        std::array{lanes_down / part_rows + lanes_across / part_cols, 1 / part_rows + 1 / part_cols,
                   1. / group_rows + 1 / part_cols}[int(schedule.instruction)] /
        64;
    const double term = schedule.instruction == Instruction::fma
                            ? multiplying + reading
                            : std::max(multiplying, reading) + reading / 4;
    computing += steps * (rows * cols * depth * term + cycles_per_step);
    // A row of less than a line of the cache takes about as long as a whole one.
    const double row_bytes =
        schedule.instruction == Instruction::fma ? depth * element : std::max(depth * element, 96.);
    loading += steps * (rows + cols / schedule.cluster) * row_bytes / cache_bytes_per_cycle;
    sums += rows * cols;
    distinct_bytes += double(situation.size_along(own.rows()) + situation.size_along(own.cols())) *
                      double(situation.size_along(own.depth())) * element;
  }
  const double units = situation.device.compute_units,
               tiles = situation.tiles(schedule) * schedule.split;
  const double tile = std::max(computing, loading) + std::min(computing, loading) / 8 +
                      sums / sums_stored_per_cycle + cycles_per_tile;
  const double merging =
      schedule.split == 1 ? 0
                          : cycles_per_launch + tiles * sums * 8 / (units * cache_bytes_per_cycle);
  const double on_chip = std::ceil(tiles / units) * tile,
               from_memory = distinct_bytes / (units * memory_bytes_per_cycle);
  return std::max(on_chip, from_memory) + std::min(on_chip, from_memory) / 8 + merging +
         cycles_per_launch;
}

}  // namespace hone::tiling
