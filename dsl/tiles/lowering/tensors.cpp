#include "dsl/tiles/lowering/tensors.hpp"

#include "dsl/ir/size_parts.hpp"
#include "dsl/tiles/schedule/schedule.hpp"

namespace hone::tiling {

int TensorView::unit_axis() const {
  int found = -1;
  for (int axis = int(sizes.size()) - 1; axis >= 0; --axis) {
    if (strides[axis] != 1) continue;
    if (sizes[axis] > 1) return axis;
    found = std::max(found, axis);
  }
  return found;
}

bool TensorView::is_aligned(int unit, int width) const {
  for (int axis = 0; axis < std::ssize(sizes); ++axis) {
    if (axis != unit && strides[axis] % width != 0 && sizes[axis] != 1) return false;
  }
  return misalignment % (std::int64_t{width} * size_of(type)) == 0;
}

Size TensorView::reach() const {
  Size last = 0, is_any = 1;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    last = last + (sizes[axis] - 1) * strides[axis];
    is_any = min(is_any, sizes[axis]);
  }
  return (last + 1) * is_any;
}

void Surroundings::add_temporary(const Program& program, int unit_axis) {
  for (std::size_t axis = sizes.size(); axis < program.axes.size(); ++axis)
    sizes.emplace_back(program.axes[axis].size.value_or(0));
  const TensorInfo& tensor = program.tensors[tensors.size()];
  TensorView view{.name = tensor.name, .type = tensor.type, .is_padded = true};
  for (const int axis : tensor.axes) view.sizes.push_back(sizes[axis]);
  view.strides.resize(view.sizes.size(), 1);
  // Rows start at a line of the cache, unless they are shorter than one.
  constexpr int line_bytes = 128;
  const bool is_long = unit_axis >= 0 && view.sizes[unit_axis] > line_bytes;
  const int step = (is_long ? line_bytes : piece_bytes) / size_of(tensor.type);
  Size count = unit_axis >= 0 ? ceil_div(view.sizes[unit_axis], step) * step : 1;
  for (int axis = int(view.sizes.size()) - 1; axis >= 0; --axis) {
    if (axis == unit_axis) continue;
    view.strides[axis] = count;
    count = count * view.sizes[axis];
  }
  view.memory = plan.scratch(tensor.name, tensor.type, count);
  tensors.push_back(std::move(view));
}

Index Surroundings::size(const Program& program, int axis) const {
  return on_device(program.axes[axis].name, sizes[axis]);
}

Index Surroundings::stride(const Program& program, int tensor, int axis) const {
  const TensorView& view = tensors[tensor];
  if (axis == view.unit_axis()) return 1;
  return on_device(
      view.name + "_" + program.axes[program.tensors[tensor].axes[axis]].name + "_stride",
      view.strides[axis]);
}

Index on_device(std::string_view name, Size size) {
  if (formula_of(size) >= 0) return argument(name, size, {}, {});
  return Index(detail::record_constant(Type::index, detail::to_bits(for_now(size)), {}));
}

}  // namespace hone::tiling
