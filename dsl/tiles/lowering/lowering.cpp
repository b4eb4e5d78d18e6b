// Decides which launches one `for_each_tile` becomes. A split of its sum and a copy of an operand
// are written as further tile programs.

#include "dsl/tiles/lowering/lowering.hpp"

#include <algorithm>

#include "dsl/tiles/lowering/block.hpp"
#include "dsl/tiles/lowering/boxes.hpp"
#include "dsl/tiles/lowering/rewrite.hpp"
#include "dsl/tiles/lowering/serial.hpp"
#include "dsl/tiles/lowering/splits.hpp"
#include "dsl/tiles/schedule/space.hpp"

namespace hone::tiling {
namespace {

using detail::Succession;

class Lowering {
 public:
  Lowering(Surroundings surroundings, int position)
      : surroundings_(std::move(surroundings)), position_(position) {}

  void launch(const Program& program, Schedule wanted, const std::string& name,
              Succession succession = Succession::none) {
    const Analysis analysis(program, position_);
    const DeviceInfo& device = surroundings_.plan.device();
    // A box's coordinates have 32 bits.
    const auto is_huge = [](Size size) { return size > INT32_MAX / 2; };
    if (wanted.instruction == Instruction::wgmma &&
        std::ranges::any_of(surroundings_.sizes, is_huge))
      wanted.instruction = Instruction::mma;
    if (analysis.products.empty() && wanted.cluster > 1 && has_too_many_rows(analysis))
      wanted.cluster = 1;
    const std::optional<Schedule> schedule = settle(analysis, device, wanted);
    if (!schedule) return launch_serially(analysis, surroundings_, name);
    if (schedule->split > 1) {
      for (const Stage& stage : split(analysis, *schedule, surroundings_))
        launch(stage.program, stage.schedule, name + stage.suffix, stage.succession);
      return;
    }

    const Geometry geometry(analysis, device, *schedule);
    const Arrangement arrangement(geometry, surroundings_);
    for (const Multiplication& own : geometry.multiplications) {
      for (int side = 0; side < 2; ++side) {
        if (own.feeds[side] != Feed::boxes) continue;
        const Factor& factor = *own.factors[side];
        const int col_span =
            arrangement.has_depth_along_rows(own, side) ? own.depth() : factor.own_span;
        if (!has_boxes(arrangement, factor.node, col_span))
          return launch(with_copy(arrangement, factor.node, col_span, name), *schedule, name,
                        succession);
      }
    }
    launch_blocks(arrangement, name, succession);
  }

 private:
  /// Whether a grid might have no room for a cluster for each tile.
  [[nodiscard]] bool has_too_many_rows(const Analysis& analysis) const {
    Size rows = 1;
    for (const int span : analysis.launch.spans) {
      if (analysis.program.spans[span].kind == SpanInfo::Kind::dealt)
        rows *= surroundings_.sizes[analysis.program.spans[span].axis];
    }
    return rows > 1 << 26;
  }

  /// Copies the tensor of a load to where a tensor map can read it. Returns the program that loads
  /// from there.
  Program with_copy(const Arrangement& arrangement, Id load, int col_span,
                    const std::string& name) {
    const auto& subscripts = arrangement.analysis.subscripts(load);
    const int unit =
        int(std::ranges::find(subscripts, col_span, &Subscript::span) - subscripts.begin());
    const int source = arrangement.program[load].region,
              copy = int(arrangement.program.tensors.size());
    const int source_unit = arrangement.tensor_of(load).unit_axis();
    Program result = arrangement.program;
    const TensorInfo tensor = result.tensors[source];
    result.tensors.push_back(
        {tensor.name + "_aligned", tensor.type, Role::scratch, -1, tensor.axes});
    result.ir[load].region = copy;
    surroundings_.add_temporary(result, unit);

    Rewrite copying(result, position_);
    copying.body().clear();
    copying.launch.spans.clear();
    const bool transposes = source_unit >= 0 && source_unit != unit;
    Schedule schedule{.threads = 256};
    schedule.extents.fill(1);
    for (int axis = 0; axis < std::ssize(subscripts); ++axis) {
      const bool is_second = transposes ? axis == source_unit : subscripts[axis].span >= 0;
      const int extent = axis == unit ? (transposes ? 64 : 256)
                         : is_second  ? (transposes ? 64 : 16)
                                      : 1;
      copying.launch.spans.push_back(
          copying.add_span({.axis = tensor.axes[axis], .extent = {.number = extent}}));
      schedule.extents[copying.launch.spans.back()] = extent;
    }
    copying.access(copy, copying.launch.spans, copying.access(source, copying.launch.spans));
    launch(copying.program, schedule, name + "_align_" + tensor.name);
    return result;
  }

  /// Its own copy, since the temporaries that it adds are this launch's alone.
  Surroundings surroundings_;
  int position_;
};

}  // namespace

void lower(const Program& program, Surroundings surroundings, const Settings* config) {
  while (surroundings.tensors.size() < program.tensors.size())
    surroundings.add_temporary(program,
                               int(program.tensors[surroundings.tensors.size()].axes.size()) - 1);
  for (std::size_t axis = surroundings.sizes.size(); axis < program.axes.size(); ++axis)
    surroundings.sizes.emplace_back(program.axes[axis].size.value_or(0));
  const bool is_plain = config == nullptr || std::ranges::any_of(surroundings.sizes, [](Size size) {
                          return size == 0;
                        });
  for (int position = 0; position < std::ssize(program.launches); ++position) {
    const Analysis analysis(program, position);
    const std::string name =
        program.ir.name + (analysis.launch.name.empty() ? "" : "_" + analysis.launch.name);
    if (is_plain) {
      launch_serially(analysis, surroundings, name + "_serial");
    } else {
      Lowering(surroundings, position)
          .launch(program,
                  schedule_of(analysis, surroundings.plan.device(), surroundings.sizes, *config),
                  name);
    }
  }
}

}  // namespace hone::tiling
