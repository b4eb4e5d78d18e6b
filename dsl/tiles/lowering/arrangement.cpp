#include "dsl/tiles/lowering/arrangement.hpp"

#include <algorithm>
#include <numeric>

#include "dsl/ir/fragments.hpp"
#include "hone/hardware/shared.hpp"

namespace hone::tiling {

Arrangement::Arrangement(const Geometry& shaped, const Surroundings& around)
    : geometry(shaped),
      analysis(shaped.analysis),
      program(analysis.program),
      schedule(shaped.schedule),
      surroundings(around) {
  std::vector<Id> accesses = analysis.stores;
  accesses.insert(accesses.end(), analysis.loads.begin(), analysis.loads.end());
  for (const SpanSet family : analysis.families) {
    const auto product = std::ranges::find(
        geometry.multiplications, family,
        [&](const Multiplication& own) { return analysis.spans(own.product->node); });
    const Id model = std::ranges::max(
        accesses, {}, [&](Id id) { return std::popcount(analysis.spans(id) & family); });
    families_.push_back(product != geometry.multiplications.end() ? product_layout(*product)
                                                                  : blocked_like(model, family));
  }
}

Layout Arrangement::blocked_like(Id access, SpanSet set) const {
  std::vector<int> spans;
  const auto append = [&](SpanSet more) {
    for (const int span : members(more & set)) spans.push_back(span);
    set &= ~more;
  };
  if (const int unit = unit_span(access); unit >= 0) append(only(unit));
  const auto& subscripts = analysis.subscripts(access);
  for (std::size_t i = subscripts.size(); i-- > 0;) append(analysis.spans(subscripts[i].node));
  append(set);
  return Layout::blocked(spans, geometry.covers, schedule.threads, schedule.vector);
}

Layout Arrangement::product_layout(const Multiplication& own) const {
  const int rows = own.rows(), cols = own.cols(), across = schedule.across, down = geometry.down;
  const int part_rows = geometry.covers[rows] / down, part_cols = geometry.covers[cols] / across;
  if (schedule.instruction == Instruction::fma) {
    // A thread reads its neighbours from shared memory as one vector.
    const int own_rows = part_rows / lanes_down, own_cols = part_cols / lanes_across;
    const int high = std::gcd(own_rows, 4), wide = std::gcd(own_cols, 4);
    return {{{lanes_across, cols, wide},
             {lanes_down, rows, high},
             {across, cols, lanes_across * wide},
             {down, rows, lanes_down * high}},
            {{wide, cols, 1},
             {own_cols / wide, cols, lanes_across * across * wide},
             {high, rows, 1},
             {own_rows / high, rows, lanes_down * down * high}}};
  }
  const int warps = schedule.instruction == Instruction::wgmma ? 4 : 1;
  const detail::FragmentTable table = detail::sums_fragment(warps, part_cols);
  const auto along_spans = [&](const std::vector<detail::FragmentTable::Digit>& digits) {
    std::vector<Layout::Digit> result;
    result.reserve(digits.size());
    for (const auto& digit : digits)
      result.push_back(
          {digit.size, digit.direction == detail::FragmentTable::row ? rows : cols, digit.stride});
    return result;
  };
  Layout layout{along_spans(table.of_thread), along_spans(table.of_slot)};
  layout.of_thread.push_back({across, cols, part_cols});
  layout.of_thread.push_back({down, rows, part_rows});
  layout.of_slot.push_back({part_rows / (16 * warps), rows, 16 * warps});
  return layout;
}

const Layout* Arrangement::crosswise(Id load, const Layout& family) const {
  const int inner = family.of_thread.front().span, unit = unit_span(load);
  if (!geometry.multiplications.empty() || geometry.streamed >= 0 || inner < 0 || unit < 0 ||
      unit == inner || !has(analysis.spans(load), inner) || geometry.covers[unit] == 1 ||
      analysis.has_state(load)) {
    return nullptr;
  }
  return &of_loads_.try_emplace(load, blocked_like(load, analysis.spans(load))).first->second;
}

int Arrangement::unit_span(Id access) const {
  const int axis = tensor_of(access).unit_axis();
  return axis >= 0 ? analysis.subscripts(access)[axis].span : -1;
}

int Arrangement::width(Id access, const Layout& layout) const {
  const TensorView& tensor = tensor_of(access);
  const auto& subscripts = analysis.subscripts(access);
  const int span = unit_span(access), axis = tensor.unit_axis();
  const auto has_span = [&](Id id) { return has(analysis.spans(id), span); };
  if (span < 0 || !subscripts[axis].terms.empty() ||
      std::ranges::count_if(subscripts, has_span, &Subscript::node) > 1)
    return 1;

  const bool stores = program[access].op == Op::set_element;
  if (stores) {
    // One mask must serve the whole vector.
    const Id loop = program.spans[span].loop;
    if ((loop >= 0 && !program[loop].operands.empty()) ||
        std::ranges::any_of(analysis.predicates_of(access), has_span, &Predicate::node))
      return 1;
    for (const int other : members(analysis.spans(access))) {
      if (has(analysis.bound_spans(other), span)) return 1;
    }
  }
  int width = std::gcd(layout.run(span).length, piece_bytes / size_of(tensor.type));
  width = int(std::gcd(width, subscripts[axis].shift));
  if (program.spans[span].kind != SpanInfo::Kind::whole || span == geometry.cut)
    width = std::gcd(width, schedule.extents[span]);
  const auto ends_evenly = [&] {
    if (stores && tensor.is_padded && subscripts[axis].is_plain) return true;
    return tensor.sizes[axis] % width == 0 && (!stores || size_along(span) % width == 0);
  };
  while (width > 1 && !(tensor.is_aligned(axis, width) && ends_evenly())) width /= 2;
  return width;
}

bool Arrangement::lies_along_own_span(const Factor& factor) const {
  bool lies_so = false;
  analysis.for_cone(factor.node, [&](Id id) {
    lies_so |= program[id].op == Op::element && analysis.spans(id) == analysis.spans(factor.node) &&
               unit_span(id) == factor.own_span;
  });
  return lies_so && !analysis.has_state(factor.node);
}

bool Arrangement::has_depth_along_rows(const Multiplication& own, int side) const {
  // Vectors along the depth would put both factors of a multiply-add in one bank of registers.
  if (schedule.instruction == Instruction::fma) return false;
  const Factor& factor = *own.factors[side];
  if (!lies_along_own_span(factor)) return true;
  const int cover = geometry.covers[factor.own_span];
  if (cover % 16 != 0) return true;
  // A warpgroup's product takes whole chunks.
  const int chunk = detail::SwizzledShape::of(8, cover, 2, {}).chunk_cols();
  return schedule.instruction == Instruction::wgmma && side == 1 &&
         cover / schedule.across % chunk != 0;
}

}  // namespace hone::tiling
