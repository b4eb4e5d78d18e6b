// The default schedule: the best of some usual shapes, by a rough estimate of their time.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "dsl/ir/fragments.hpp"
#include "dsl/tiles/schedule/estimate.hpp"

namespace hone::tiling {
namespace {

struct UsualShape {
  Instruction instruction;
  int rows, cols, depth, threads, across;
};

constexpr std::array<UsualShape, 28> usual_shapes{{
    {Instruction::wgmma, 192, 192, 64, 384, 1}, {Instruction::wgmma, 128, 256, 64, 256, 1},
    {Instruction::wgmma, 128, 224, 64, 256, 1}, {Instruction::wgmma, 128, 192, 64, 256, 1},
    {Instruction::wgmma, 128, 160, 64, 256, 1}, {Instruction::wgmma, 128, 128, 64, 256, 1},
    {Instruction::wgmma, 128, 96, 64, 256, 1},  {Instruction::wgmma, 128, 64, 64, 256, 1},
    {Instruction::wgmma, 64, 128, 64, 128, 1},  {Instruction::wgmma, 128, 48, 64, 256, 1},
    {Instruction::wgmma, 64, 64, 64, 128, 1},   {Instruction::wgmma, 64, 32, 128, 128, 1},
    {Instruction::wgmma, 64, 16, 128, 128, 1},  {Instruction::wgmma, 64, 8, 128, 128, 1},
    {Instruction::wgmma, 64, 8, 256, 128, 1},   {Instruction::mma, 128, 128, 64, 128, 2},
    {Instruction::mma, 128, 64, 32, 128, 1},    {Instruction::mma, 64, 64, 64, 128, 1},
    {Instruction::mma, 64, 32, 64, 128, 1},     {Instruction::mma, 64, 16, 64, 128, 1},
    {Instruction::mma, 16, 16, 16, 32, 1},      {Instruction::fma, 128, 128, 16, 256, 2},
    {Instruction::fma, 128, 64, 16, 128, 1},    {Instruction::fma, 64, 64, 16, 128, 1},
    {Instruction::fma, 32, 32, 16, 64, 1},      {Instruction::fma, 64, 8, 32, 128, 1},
    {Instruction::fma, 16, 16, 16, 32, 1},      {Instruction::fma, 8, 8, 8, 32, 1},
}};

/// Gives the span's parameter its choice that is nearest to the extent.
void aim(const Situation& situation, const Choices& choices, Schedule& schedule, int span,
         int extent) {
  const auto& spans = situation.program->spans;
  const ExtentRule rule = spans[span].extent;
  if (rule.kind != ExtentRule::Kind::tuned) return;
  const int nearest = std::ranges::min(
      choices[rule.number], {}, [&](int own) { return std::abs(std::log(double(own) / extent)); });
  for (const int other : members(situation.analysis.tile_spans)) {
    if (spans[other].extent.kind == rule.kind && spans[other].extent.number == rule.number)
      schedule.extents[other] = nearest;
  }
}

/// Adds what helps any shape: stages, a cluster, bands and persistence.
void round_off(const Situation& situation, Schedule& schedule) {
  const bool has_waves = situation.tiles(schedule) > situation.device.compute_units;
  const bool by_groups = schedule.instruction == Instruction::wgmma;
  schedule.order = has_waves ? 8 : 1;
  schedule.persistent = by_groups ? 1 : 0;
  Schedule more = schedule;
  more.cluster = 2;
  if (const Geometry paired(situation.analysis, situation.device, more);
      has_waves && !schedule.overlap && paired.flaw == nullptr &&
      estimated_time(situation, paired) <
          estimated_time(situation, Geometry(situation.analysis, situation.device, schedule))) {
    schedule = more;
  }

  const int most = by_groups ? (situation.analysis.products.size() > 1 ? 4 : 8)
                   : situation.device.features().async_copies ? 3
                                                              : 2;
  for (const int stages : stage_counts) {
    more = schedule;
    more.stages = stages;
    const Geometry geometry(situation.analysis, situation.device, more);
    // Its tiles are short, so their stores need room too.
    const int spare = schedule.overlap ? geometry.room_for_stores() : 0;
    if (stages <= most && geometry.flaw == nullptr &&
        geometry.shared_bytes + spare <= geometry.shared_limit)
      schedule = more;
  }
}

/// Those of a loop whose second product takes the first one's result. The columns are the steps.
constexpr std::array<UsualShape, 5> chained_shapes{{
    {Instruction::wgmma, 192, 128, 64, 384, 1},
    {Instruction::wgmma, 128, 128, 64, 256, 1},
    {Instruction::wgmma, 128, 80, 64, 256, 1},
    {Instruction::wgmma, 64, 128, 64, 128, 1},
    {Instruction::wgmma, 64, 64, 64, 128, 1},
}};

Schedule likely_with_products(const Situation& situation, const Choices& choices,
                              const Schedule& least, Instruction fastest) {
  const Analysis& analysis = situation.analysis;
  const Product& first = analysis.products.front();
  const auto instructions = instructions_for(analysis, situation.device);
  Schedule best = least;
  double best_time = HUGE_VAL;
  std::vector<UsualShape> shapes(usual_shapes.begin(), usual_shapes.end());
  const Product& last = analysis.products.back();
  const bool is_chained = last.can_follow >= 0 && last.factors[1].is_direct &&
                          last.has_known_course && analysis.has_state(last.factors[0].node) &&
                          last.depth_span == first.factors[1].own_span &&
                          last.factors[0].own_span == first.factors[0].own_span;
  if (is_chained) {
    std::erase_if(shapes,
                  [](const UsualShape& own) { return own.instruction == Instruction::wgmma; });
    shapes.insert(shapes.begin(), chained_shapes.begin(), chained_shapes.end());
  }
  for (const UsualShape& shape : shapes) {
    // A slower instruction is taken only where a faster one fits no shape.
    if (best_time < HUGE_VAL && shape.instruction != best.instruction) break;
    if (std::ranges::count(instructions, shape.instruction) == 0 || shape.instruction > fastest ||
        shape.threads > situation.device.max_block)
      continue;
    for (int swap = 0; swap < (analysis.products.size() == 1 ? 2 : 1); ++swap) {
      // A tensor core takes so few columns in one layout only, and the other is copied first.
      if (shape.instruction != Instruction::fma && shape.cols < 16 &&
          situation.size_along(first.factors[1 - swap].own_span) > shape.cols)
        continue;
      Schedule schedule = least;
      schedule.instruction = shape.instruction, schedule.threads = shape.threads,
      schedule.across = shape.across, schedule.swap = swap != 0;
      schedule.overlap = is_chained && shape.instruction == Instruction::wgmma;
      for (const Product& product : analysis.products) {
        aim(situation, choices, schedule, product.depth_span, shape.depth);
        for (const Factor& factor : product.factors)
          aim(situation, choices, schedule, factor.own_span, group_rows);
      }
      aim(situation, choices, schedule, first.depth_span, shape.depth);
      aim(situation, choices, schedule, first.factors[swap].own_span, shape.rows);
      aim(situation, choices, schedule, first.factors[1 - swap].own_span, shape.cols);
      if (const Geometry geometry(analysis, situation.device, schedule);
          geometry.flaw != nullptr ||
          geometry.tile_registers >
              (is_chained ? geometry.register_limit * 5 / 6 : geometry.register_limit * 2 / 3) ||
          geometry.compiles_slowly())
        continue;
      round_off(situation, schedule);
      for (const int split : split_counts) {
        if (split > 1 && (2 * std::int64_t{split} > situation.summed_steps(schedule) ||
                          situation.tiles(schedule) * split > situation.device.compute_units))
          break;
        schedule.split = split;
        const double time =
            estimated_time(situation, Geometry(analysis, situation.device, schedule)) *
            (swap != 0 ? 1.02 : 1);
        if (time < best_time) best = schedule, best_time = time;
      }
    }
  }
  return best;
}

/// A cluster holds a span that is too long for a block. If that leaves most of the device idle,
/// further launches share the span instead.
void cut_long_span(const Situation& situation, Schedule& schedule) {
  constexpr std::int64_t held_by_a_block = 16384, worth_a_launch = 16 * held_by_a_block;
  const std::int64_t size = situation.size_along(situation.analysis.streamable);
  const int most = largest_cluster(situation.device), units = situation.device.compute_units;
  while (schedule.cluster < most && size > held_by_a_block * schedule.cluster)
    schedule.cluster *= 2;
  if (!situation.analysis.can_be_split || size <= worth_a_launch ||
      situation.tiles(schedule) * most >= units)
    return;
  schedule.cluster = 1;
  while (schedule.split < most_parts && situation.tiles(schedule) * schedule.split < 4 * units &&
         size >= held_by_a_block * schedule.split)
    schedule.split *= 2;
}

/// Few or short rows are quicker in more blocks, or with fewer of them to a thread.
Schedule spread_rows(const Situation& situation, const Choices& choices, const Schedule& usual) {
  constexpr double worth_a_change = 0.9;
  constexpr int most_threads = 256;
  const Analysis& analysis = situation.analysis;
  const auto time = [&](const Schedule& schedule) {
    const Geometry geometry(analysis, situation.device, schedule);
    const bool suits =
        geometry.flaw == nullptr && geometry.streamed < 0 &&
        schedule.threads <=
            std::max<std::int64_t>(geometry.elements(analysis.tile_spans) / schedule.vector, 32);
    return suits ? estimated_time(situation, geometry) : HUGE_VAL;
  };
  double least = worth_a_change * time(usual);
  if (std::isinf(least)) return usual;
  Schedule best = usual;
  for (const int span : members(analysis.dealt_spans())) {
    Schedule other = best;
    for (int extent = other.extents[span]; extent >= 1; extent /= 2) {
      aim(situation, choices, other, span, extent);
      for (const int threads : thread_counts(analysis, situation.device)) {
        other.threads = threads;
        for (other.vector = usual.vector; other.vector <= 8 && threads <= most_threads;
             other.vector *= 2) {
          if (const double own = time(other); own < least) least = own, best = other;
        }
      }
    }
  }
  return best;
}

/// Grows the tile, along its inner spans first, until each thread has a few vectors in flight.
Schedule likely_without_products(const Situation& situation, const Choices& choices,
                                 Schedule schedule) {
  const Analysis& analysis = situation.analysis;
  int element = 8;
  for (const auto& accesses : {analysis.loads, analysis.stores}) {
    for (const Id id : accesses) element = std::min(element, size_of(analysis.program[id].type));
  }
  const int widest = schedule.vector = std::min(8, piece_bytes / element);
  // A thread whose neighbours cannot be moved together had better have none.
  for (const int span : members(analysis.tile_spans)) {
    if (situation.is_inner(span) && !(analysis.can_be_cut && span != analysis.streamable))
      schedule.vector = int(std::gcd(schedule.vector, situation.size_along(span)));
  }
  const auto largest = [&] {
    double most = 1;
    for (const SpanSet family : analysis.families) {
      double count = 1;
      for (const int span : members(family)) count *= schedule.extents[span];
      most = std::max(most, count);
    }
    return most;
  };
  const double enough = 256.0 * 4 * widest;
  for (const bool only_inner : {true, false}) {
    for (int extent = 2; extent <= 8192; extent *= 2) {
      for (const int span : members(analysis.tile_spans)) {
        const bool is_wanted =
            only_inner ? situation.is_inner(span) && extent <= 64 * widest : true;
        if (is_wanted && largest() < enough && extent > schedule.extents[span] &&
            extent < 2 * situation.size_along(span))
          aim(situation, choices, schedule, span, extent);
      }
    }
  }
  if (analysis.can_be_cut) cut_long_span(situation, schedule);
  const double of_a_block = largest() / schedule.cluster / schedule.split;
  for (const int threads : thread_counts(analysis, situation.device)) {
    const int vectors = threads <= 256 ? 2 : schedule.cluster * schedule.split > 1 ? 8 : 4;
    if (threads * widest * vectors <= of_a_block &&
        (threads <= 512 || schedule.cluster * schedule.split == 1))
      schedule.threads = threads;
  }
  for (const int split : split_counts) {
    if (situation.tiles(schedule) * split <= 4.0 * situation.device.compute_units &&
        situation.summed_steps(schedule) >= 16 * std::int64_t{split})
      schedule.split = split;
  }
  return has_estimate(analysis) && situation.device.kind == DeviceKind::gpu &&
                 schedule.cluster * schedule.split == 1
             ? spread_rows(situation, choices, schedule)
             : schedule;
}

}  // namespace

Schedule likely_schedule(const Situation& situation, const Choices& choices, Instruction fastest) {
  Schedule least =
      blank_schedule(situation.analysis, {situation.sizes.begin(), situation.sizes.end()});
  for (const int span : members(situation.analysis.tile_spans))
    aim(situation, choices, least, span, 1);
  return situation.analysis.products.empty()
             ? likely_without_products(situation, choices, least)
             : likely_with_products(situation, choices, least, fastest);
}

}  // namespace hone::tiling
