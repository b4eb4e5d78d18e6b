#include "dsl/tiles/schedule/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace hone::tiling {
namespace {

// Bytes in a cycle, for each multiprocessor: into one that loads alone, from the cache when all do,
// from memory, and of the parts of a split sum.
constexpr double alone_rate = 95, cache_rate = 36, memory_rate = 14.5, merging_rate = 18.5;
constexpr double sums_stored_per_cycle = 16;
/// Of an operand that is computed from another product, as a softmax's weights are.
constexpr double elements_per_cycle = 24, cycles_per_reduction = 200;
constexpr double cycles_per_step = 25, cycles_per_load = 1160, cycles_per_launch = 7800,
                 cycles_per_cluster = 2250, cycles_per_merge = 3500;

/// For each term: the time to multiply, and to read its part's rows and columns from shared memory.
double cycles_per_term(Instruction instruction, double part_rows, double part_cols) {
  const double multiplying = std::array{1. / 128, 1. / 1280, 1. / 2048}[int(instruction)];
  const double reading =
      std::array{lanes_down / part_rows + lanes_across / part_cols, 1 / part_rows + 1 / part_cols,
                 1. / group_rows + 1 / part_cols}[int(instruction)] /
      64;
  return instruction == Instruction::fma   ? multiplying + reading
         : instruction == Instruction::mma ? std::max(multiplying, reading) + reading / 4
                                           : std::max(multiplying, 1.15 * reading);
}

/// How often one block does the product.
double steps_of(const Situation& situation, const Schedule& schedule, const Product& product) {
  const Analysis& analysis = situation.analysis;
  double steps = 1;
  for (Id around = analysis.parent(product.node); around >= 0; around = analysis.parent(around)) {
    const int span = analysis.program[around].detail;
    if (analysis.program[around].op == Op::each_step)
      steps *= double(ceil_div(situation.size_along(span), schedule.extents[span]));
  }
  return std::ceil(steps / schedule.split);
}

/// A cluster at the edge has all its blocks too.
double blocks_of(const Situation& situation, const Geometry& geometry) {
  const Schedule& schedule = geometry.schedule;
  const double blocks = situation.tiles(schedule) * schedule.split;
  const int span = geometry.cluster_span;
  if (span < 0) return blocks;
  const std::int64_t along = ceil_div(situation.size_along(span), schedule.extents[span]);
  return blocks / double(along) * double(ceil_div(along, schedule.cluster) * schedule.cluster);
}

}  // namespace

bool has_estimate(const Analysis& analysis) {
  return !analysis.products.empty() ||
         (analysis.can_be_cut && !analysis.loads.empty() &&
          std::ranges::none_of(members(analysis.tile_spans),
                               [&](int span) { return analysis.program.spans[span].loop >= 0; }));
}

double estimated_time(const Situation& situation, const Geometry& geometry) {
  if (geometry.multiplications.empty()) return estimated_row_time(situation, geometry);
  const Schedule& schedule = geometry.schedule;
  double computing = 0, between = 0, waiting = 0, sums = 0, outputs = 0;
  double block_bytes = 0, cached_bytes = 0, distinct_bytes = 0;
  for (const Multiplication& own : geometry.multiplications) {
    const double steps = steps_of(situation, schedule, *own.product);
    const double rows = geometry.covers[own.rows()], cols = geometry.covers[own.cols()],
                 depth = geometry.covers[own.depth()];
    const auto all_rows = double(situation.size_along(own.rows())),
               all_cols = double(situation.size_along(own.cols()));
    const int element = size_of(situation.analysis.program[own.factors[0]->node].type);
    const double term =
        cycles_per_term(schedule.instruction, rows / geometry.down, cols / schedule.across);
    computing += steps * (rows * cols * depth * term + cycles_per_step);
    // A row of less than a line of the cache takes about as long as a whole one.
    const double row_bytes =
        schedule.instruction == Instruction::fma ? depth * element : std::max(depth * element, 96.);
    // An operand that the loop keeps is loaded once, and a computed one never.
    const auto loads = [&](int side) {
      const Factor& factor = *own.factors[side];
      return situation.analysis.has_state(factor.node) ? 0
             : factor.site == own.product->node        ? steps
                                                       : 1;
    };
    const double row_loads = loads(0), col_loads = loads(1) / schedule.cluster;
    block_bytes += (row_loads * rows + col_loads * cols) * row_bytes;
    cached_bytes +=
        (row_loads * std::min(rows, all_rows) + col_loads * std::min(cols, all_cols)) * row_bytes;
    if (situation.analysis.has_state(own.factors[0]->node) ||
        situation.analysis.has_state(own.factors[1]->node)) {
      // Other warpgroups can multiply while one computes its operand.
      between += steps * (rows * depth / elements_per_cycle + cycles_per_reduction) / geometry.down;
      sums += rows * cols;
      outputs = all_rows * all_cols;
      continue;
    }
    // It goes by the stages that would fit, so that tiles compare before those are chosen.
    const double stages =
        std::floor(double(situation.device.max_shared_bytes) / ((rows + cols) * depth * element));
    if (schedule.instruction == Instruction::wgmma)
      waiting += steps * cycles_per_load / std::clamp(stages - 1, 1., 7.);
    sums += rows * cols;
    outputs = all_rows * all_cols;
    distinct_bytes += (all_rows + all_cols) * double(situation.size_along(own.depth())) * element;
  }
  for (const int span : situation.analysis.launch.spans) {
    if (situation.program->spans[span].is_each()) {
      distinct_bytes *= double(situation.size_along(span));
      outputs *= double(situation.size_along(span));
    }
  }
  const double units = situation.device.compute_units, blocks = blocks_of(situation, geometry);
  const double block = overlapped(computing + between, block_bytes / alone_rate, waiting) +
                       sums / sums_stored_per_cycle;
  const double merging =
      cycles_per_merge + outputs * schedule.split * 2 * sizeof(float) / (units * merging_rate);
  return overlapped(std::ceil(blocks / units) * block, blocks * cached_bytes / (units * cache_rate),
                    (distinct_bytes + outputs * sizeof(float)) / (units * memory_rate)) +
         cycles_per_launch + (schedule.split > 1 ? merging : 0) +
         (schedule.cluster > 1 ? cycles_per_cluster : 0);
}

int dealt_extent(const Geometry& geometry, int axis) {
  for (const int span : geometry.analysis.launch.spans) {
    const SpanInfo& own = geometry.analysis.program.spans[span];
    if (own.kind == SpanInfo::Kind::dealt && own.axis == axis)
      return geometry.schedule.extents[span] *
             (span == geometry.cluster_span ? geometry.schedule.cluster : 1);
  }
  return 0;
}

Estimator::Estimator(const std::shared_ptr<const Program>& program, const DeviceInfo& device,
                     const std::vector<std::int64_t>& sizes) {
  for (int position = 0; position < std::ssize(program->launches); ++position) {
    if (!has_estimate(situations_.emplace_back(program, position, device, sizes).analysis))
      situations_.pop_back();
  }
}

Estimator::Geometries Estimator::geometries_of(const Settings& config) const {
  Geometries geometries;
  for (const Situation& own : situations_) {
    const auto schedule =
        settle(own.analysis, own.device,
               schedule_of(own.analysis, own.device, {own.sizes.begin(), own.sizes.end()}, config));
    if (!schedule) return {};
    geometries.emplace_back(own.analysis, own.device, *schedule);
  }
  return geometries;
}

void Estimator::resize(std::span<const std::int64_t> sizes) {
  for (Situation& own : situations_) {
    std::ranges::transform(sizes, own.sizes.begin(),
                           [](std::int64_t size) { return std::max<std::int64_t>(size, 1); });
  }
}

double Estimator::time(const Geometries& geometries) const {
  double total = geometries.empty() ? HUGE_VAL : 0;
  for (std::size_t i = 0; i < geometries.size(); ++i)
    total += estimated_time(situations_[i], geometries[i]);
  return total;
}

}  // namespace hone::tiling
