// What a launch's problem and device mean for a schedule.

#include <algorithm>

#include "dsl/ir/size_parts.hpp"
#include "dsl/tiles/schedule/space.hpp"

namespace hone::tiling {

std::vector<std::int64_t> sizes_of_axes(const Program& program, std::vector<std::int64_t> sizes) {
  for (std::size_t axis = sizes.size(); axis < program.axes.size(); ++axis)
    sizes.push_back(for_now(program.axes[axis].size.value_or(1)));
  for (std::int64_t& size : sizes) size = std::max<std::int64_t>(size, 1);
  return sizes;
}

Situation::Situation(std::shared_ptr<const Program> first, int position, DeviceInfo target,
                     std::vector<std::int64_t> axis_sizes)
    : program(std::move(first)),
      analysis(*program, position),
      device(std::move(target)),
      sizes(sizes_of_axes(*program, std::move(axis_sizes))) {}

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

}  // namespace hone::tiling
