#include "dsl/tiles/lowering/splits.hpp"

#include <algorithm>
#include <ranges>

#include "dsl/ir/passes.hpp"
#include "dsl/tiles/lowering/rewrite.hpp"

namespace hone::tiling {
namespace {

using detail::Succession;

/// The program with an axis for the parts, and with the tensors that they are left in.
class Parts {
 public:
  Parts(const Analysis& analysis, int count)
      : program(analysis.program),
        position(analysis.program[analysis.launch.node].detail),
        span(int(program.spans.size())),
        analysis_(analysis) {
    program.axes.push_back({"split", count});
  }

  Program program;
  const int position;
  /// Each stage adds one along the parts first, so it has this position in all.
  const int span;

  [[nodiscard]] int axis() const { return int(program.axes.size()) - 1; }
  [[nodiscard]] SpanInfo one_at_a_time() const {
    return {.axis = axis(), .extent = {ExtentRule::Kind::each}};
  }
  [[nodiscard]] SpanInfo all_at_once() const {
    return {SpanInfo::Kind::whole, axis(), {ExtentRule::Kind::whole}};
  }

  /// The spans along which a node's parts are kept: the launch's first.
  [[nodiscard]] std::vector<int> spans_of(Id id) const {
    std::vector<int> spans = analysis_.launch.spans;
    std::erase_if(spans, [&](int own) {
      return program.spans[own].kind != SpanInfo::Kind::dealt && !has(analysis_.spans(id), own);
    });
    for (const int own : members(analysis_.spans(id))) {
      if (std::ranges::count(spans, own) == 0) spans.push_back(own);
    }
    return spans;
  }

  void add_tensor(Id id, std::vector<int> spans, int unit, Surroundings& surroundings) {
    std::vector<int> axes(spans.size());
    std::ranges::transform(spans, axes.begin(),
                           [&](int own) { return own == span ? axis() : program.spans[own].axis; });
    kept_[id] = {int(program.tensors.size()), std::move(spans)};
    program.tensors.push_back({"partial", program[id].type, Role::scratch, -1, axes});
    surroundings.add_temporary(program, unit);
  }

  void store(Rewrite& stage, Id id, Id value) const {
    stage.access(kept_.at(id).tensor, kept_.at(id).spans, value);
  }
  /// With `along` in place of `span`.
  Id load(Rewrite& stage, Id id, int along) const {
    std::vector<int> spans = kept_.at(id).spans;
    std::ranges::replace(spans, span, along);
    return stage.access(kept_.at(id).tensor, spans);
  }

 private:
  struct Kept {
    int tensor = -1;
    std::vector<int> spans;
  };

  const Analysis& analysis_;
  std::map<Id, Kept> kept_;
};

/// A rescaled sum's factor, from another old maximum to another new one.
Id factor_between(Rewrite& stage, const Analysis& analysis, Id node, const Total& maximum, Id old,
                  Id updated) {
  if (node == maximum.updated) return updated;
  if (analysis.program[node].op == Op::read) return old;
  if (!analysis.is_inside(node, analysis.summing_loop)) return node;
  Node copy = analysis.program[node];
  for (Id& operand : copy.operands)
    operand = factor_between(stage, analysis, operand, maximum, old, updated);
  return stage.add(std::move(copy));
}

/// Sets each variable to its total over the parts.
void merge_totals(Rewrite& merging, const Analysis& analysis, const Parts& parts) {
  struct Maximum {
    Id initial, of_parts, of_all;
  };
  std::map<Id, Maximum> maxima;
  for (const Total& total : analysis.totals) {
    const Id own = parts.load(merging, total.variable, parts.span);
    const auto rescaled = [&](Id value, Id Maximum::* from) {
      if (total.factor < 0) return value;
      const Maximum& maximum = maxima.at(total.maximum);
      return merging.apply(
          Op::mul, value,
          factor_between(merging, analysis, total.factor,
                         *std::ranges::find(analysis.totals, total.maximum, &Total::variable),
                         maximum.*from, maximum.of_all));
    };
    const Id of_parts = merging.reduce(total.op, rescaled(own, &Maximum::of_parts), parts.span);
    const Id initial = merging.read(total.variable);
    const Id result = merging.apply(total.op, rescaled(initial, &Maximum::initial), of_parts);
    if (total.op == Op::max) maxima[total.variable] = {initial, own, result};
    merging.add({.op = Op::assign,
                 .type = merging.program[result].type,
                 .operands = {total.variable, result}});
  }
}

/// Small tiles, so that many blocks share the work.
Schedule merging_schedule(const Analysis& analysis, const Schedule& summing, const Parts& parts,
                          int count, const DeviceInfo& device) {
  Schedule merge{
      .threads = std::min(256, device.max_block), .vector = 4, .extents = summing.extents};
  merge.extents[parts.span] = whole_extent(count);
  int room = std::min(1024, 8192 / merge.extents[parts.span]);
  for (const int span : members(analysis.tile_spans)) {
    if (analysis.program.spans[span].kind == SpanInfo::Kind::whole)
      room = std::max(room / merge.extents[span] / 2, 1);
  }
  for (const int span : std::views::reverse(analysis.launch.spans)) {
    if (analysis.program.spans[span].kind != SpanInfo::Kind::dealt) continue;
    merge.extents[span] = std::min(room, int(std::bit_ceil(unsigned(summing.extents[span]))));
    room /= merge.extents[span];
  }
  return merge;
}

/// Each part of the loop leaves its totals in temporaries. A second launch combines those in a
/// fixed order, and does what follows the loop.
std::vector<Stage> split_loop(const Analysis& analysis, Schedule schedule,
                              Surroundings& surroundings) {
  const int count = std::exchange(schedule.split, 1);
  const Id loop = analysis.summing_loop;
  Parts parts(analysis, count);
  const Geometry geometry(analysis, surroundings.plan.device(), schedule);
  for (const Total& total : analysis.totals) {
    std::vector<int> spans = parts.spans_of(total.variable);
    spans.insert(spans.begin(), parts.span);
    // The sums lie as the product's columns do, so that its threads store neighbours.
    auto unit = spans.end() - 1;
    if (!geometry.multiplications.empty() && !schedule.swap)
      unit = std::find(spans.begin(), unit, geometry.multiplications.front().cols());
    parts.add_tensor(total.variable, spans, int(unit - spans.begin()), surroundings);
    parts.program.ir[total.variable].detail = 1;
    parts.program.ir[total.variable].bits = analysis.spans(total.variable);
  }

  Rewrite summing(parts.program, parts.position), merging(parts.program, parts.position);
  const Body whole = summing.body();
  const auto after = std::ranges::find(whole, loop) + 1;
  summing.body().assign(whole.begin(), after);
  summing.launch.spans.insert(summing.launch.spans.begin(),
                              summing.add_span(parts.one_at_a_time()));
  summing.program.spans[analysis.program[loop].detail].shared_out_by = parts.span;
  for (const Total& total : analysis.totals) {
    if (total.op == Op::add) {
      const Id zero = summing.add({.type = analysis.program[total.variable].type});
      summing.program.ir[total.variable].operands = {zero};
    }
    parts.store(summing, total.variable, summing.read(total.variable));
  }

  merging.body().assign(whole.begin(), after - 1);
  merging.add_span(parts.all_at_once());
  merge_totals(merging, analysis, parts);
  merging.body().insert(merging.body().end(), after, whole.end());
  return {{summing.program, schedule, "_parts", Succession::leads},
          {merging.program,
           merging_schedule(analysis, schedule, parts, count, surroundings.plan.device()), "_merge",
           Succession::follows}};
}

/// For each reduction along the span, how many others it has to wait for, one after the other.
std::map<Id, int> levels_of(const Analysis& analysis) {
  std::map<Id, int> levels;
  for (const Id id : analysis.reductions) {
    if (analysis.program[id].detail != analysis.streamable) continue;
    int level = 0;
    analysis.for_cone(id, [&](Id inner) {
      level = std::max(level, levels.contains(inner) ? levels[inner] + 1 : 0);
    });
    levels[id] = level;
  }
  return levels;
}

/// The launch that leaves the parts of that level's reductions, or after the last level stores the
/// results. It takes those of earlier levels from their parts.
Program stage_of_span(const Analysis& analysis, const Parts& parts, const std::map<Id, int>& levels,
                      int level, bool is_last) {
  Rewrite stage(parts.program, parts.position);
  stage.add_span(parts.one_at_a_time());
  const int all = stage.add_span(parts.all_at_once());
  for (const Id id : std::exchange(stage.body(), {})) {
    const auto own = levels.find(id);
    if (own != levels.end() && own->second < level) {
      const Id loaded = parts.load(stage, id, all);
      Node& node = stage.program.ir[id];
      node.op = Op::reduce, node.detail = all, node.bits = std::uint64_t(analysis.combiner_of(id)),
      node.operands = {loaded};
    }
    if (is_last || analysis.program[id].op != Op::set_element) stage.body().push_back(id);
    if (own != levels.end() && own->second == level) parts.store(stage, id, id);
  }
  detail::drop_dead_code(stage.program.ir);
  const auto has_the_span = [&](Id id) { return has(analysis.spans(id), analysis.streamable); };
  if (!is_last || std::ranges::any_of(analysis.stores, has_the_span)) {
    stage.launch.spans.push_back(parts.span);
    stage.program.spans[analysis.streamable].shared_out_by = parts.span;
  }
  return stage.program;
}

/// Each block takes some pieces of a whole span. They are read again in each launch.
std::vector<Stage> split_span(const Analysis& analysis, Schedule schedule,
                              Surroundings& surroundings) {
  const int count = parts_of_span(schedule, schedule.extents[analysis.streamable]);
  schedule.split = 1;
  const Schedule unsplit = schedule;
  if (count < 2) return {{analysis.program, unsplit}};
  const std::map<Id, int> levels = levels_of(analysis);
  Parts parts(analysis, count);
  for (const Id id : std::views::keys(levels)) {
    std::vector<int> spans = parts.spans_of(id);
    spans.push_back(parts.span);
    parts.add_tensor(id, spans, int(spans.size()) - 1, surroundings);
  }
  schedule.cluster = 1;
  schedule.extents[analysis.streamable] /= count;
  std::vector<Stage> stages;
  const int last = std::ranges::max(std::views::values(levels)) + 1;
  for (int level = 0; level <= last; ++level) {
    Stage& stage = stages.emplace_back(
        Stage{stage_of_span(analysis, parts, levels, level, level == last), schedule,
              level == last ? "_merge" : "_parts" + std::to_string(level + 1),
              level == 0 ? Succession::leads : Succession::follows});
    stage.schedule.extents[parts.span + 1] = whole_extent(count);
    // The plainest lowering knows no parts.
    if (!settle(Analysis(stage.program, parts.position), surroundings.plan.device(),
                stage.schedule)) {
      surroundings.tensors.resize(analysis.program.tensors.size());
      surroundings.sizes.resize(analysis.program.axes.size());
      return {{analysis.program, unsplit}};
    }
  }
  return stages;
}

}  // namespace

std::vector<Stage> split(const Analysis& analysis, const Schedule& schedule,
                         Surroundings& surroundings) {
  return analysis.summing_loop >= 0 ? split_loop(analysis, schedule, surroundings)
                                    : split_span(analysis, schedule, surroundings);
}

}  // namespace hone::tiling
