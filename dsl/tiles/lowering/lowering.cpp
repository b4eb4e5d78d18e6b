// Decides which launches one `for_each_tile` becomes. A split of its sum and a copy of an operand
// are written as further tile programs.

#include "dsl/tiles/lowering/lowering.hpp"

#include <algorithm>

#include "dsl/tiles/lowering/block.hpp"
#include "dsl/tiles/lowering/boxes.hpp"
#include "dsl/tiles/lowering/serial.hpp"
#include "dsl/tiles/schedule/space.hpp"

namespace hone::tiling {
namespace {

using detail::Succession;

/// Adds nodes to a copy of a program, and gives one of its launches a new body.
class Rewrite {
 public:
  Rewrite(Program original, int position)
      : program(std::move(original)),
        launch(program.launches[position]),
        where_(program[launch.node].where) {}
  Rewrite(const Rewrite&) = delete;
  Rewrite& operator=(const Rewrite&) = delete;

  Program program;
  LaunchInfo& launch;

  Body& body() { return program.ir[launch.node].body; }

  Id add(Node node) {
    node.where = where_;
    program.ir.nodes.push_back(std::move(node));
    const Id id = Id(program.ir.nodes.size()) - 1;
    if (!is_floating(program[id].op)) body().push_back(id);
    return id;
  }

  int add_span(SpanInfo span) {
    if (program.spans.size() == 64) fail(where_, "this kernel has too many spans for its config");
    program.spans.push_back(span);
    return int(program.spans.size()) - 1;
  }

  /// A load, or with a value a store, at these spans.
  Id access(int tensor, const std::vector<int>& spans, Id value = -1) {
    Node node{.op = value < 0 ? Op::element : Op::set_element,
              .type = program.tensors[tensor].type,
              .region = tensor};
    if (value >= 0) node.operands.push_back(value);
    for (const int span : spans)
      node.operands.push_back(add({.op = Op::coordinate, .type = Type::index, .detail = span}));
    return add(std::move(node));
  }

 private:
  Location where_;
};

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
    const std::optional<Schedule> schedule = settle(analysis, device, wanted);
    if (!schedule) return launch_serially(analysis, surroundings_, name);
    if (schedule->split > 1) return split(analysis, *schedule, name);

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

  /// Each part of the loop leaves its sums in a temporary. A second launch adds those up in a fixed
  /// order, and does what follows the loop.
  void split(const Analysis& analysis, Schedule schedule, const std::string& name) {
    const int parts = std::exchange(schedule.split, 1);
    const Id loop = analysis.summing_loop;
    Program common = analysis.program;
    common.axes.push_back({"split", parts});
    const int axis = int(common.axes.size()) - 1;
    std::vector<int> axes{axis};
    for (const int span : analysis.launch.spans) axes.push_back(common.spans[span].axis);
    // The sums lie as the product's columns do, so that its threads store neighbours.
    int unit = int(axes.size()) - 1;
    if (const Geometry geometry(analysis, surroundings_.plan.device(), schedule);
        !geometry.multiplications.empty()) {
      const auto found =
          std::ranges::find(analysis.launch.spans, geometry.multiplications.front().cols());
      if (found != analysis.launch.spans.end() && !schedule.swap)
        unit = int(found - analysis.launch.spans.begin()) + 1;
    }
    std::map<Id, int> temporaries;
    for (const Id id : analysis.program[loop].body) {
      if (analysis.program[id].op != Op::assign) continue;
      const Id variable = analysis.program[id].operands[0];
      temporaries[variable] = int(common.tensors.size());
      common.tensors.push_back({"partial", common[id].type, Role::scratch, -1, axes});
      surroundings_.add_temporary(common, unit);
      common.ir[variable].detail = 1;
      common.ir[variable].bits = analysis.spans(variable);
    }

    Rewrite summing(common, position_), merging(common, position_);
    const Body whole = summing.body();
    const auto after = std::ranges::find(whole, loop) + 1;
    summing.body().assign(whole.begin(), after);
    merging.body().assign(whole.begin(), after - 1);
    std::vector<int> spans = analysis.launch.spans;
    spans.insert(spans.begin(),
                 summing.add_span({.axis = axis, .extent = {ExtentRule::Kind::each}}));
    merging.add_span({SpanInfo::Kind::whole, axis, {ExtentRule::Kind::whole}});
    summing.launch.spans = spans;
    summing.program.spans[common[loop].detail].shared_out_by = spans.front();
    for (const auto& [variable, tensor] : temporaries) {
      const Type type = common[variable].type;
      const Id zero = summing.add({.type = type});
      summing.program.ir[variable].operands = {zero};
      summing.access(tensor, spans,
                     summing.add({.op = Op::read, .type = type, .operands = {variable}}));

      const Id total = merging.add({.op = Op::reduce,
                                    .type = type,
                                    .detail = spans.front(),
                                    .bits = std::uint64_t(Op::add),
                                    .operands = {merging.access(tensor, spans)}});
      const Id initial = merging.add({.op = Op::read, .type = type, .operands = {variable}});
      merging.add(
          {.op = Op::assign,
           .type = type,
           .operands = {variable,
                        merging.add({.op = Op::add, .type = type, .operands = {initial, total}})}});
    }
    merging.body().insert(merging.body().end(), after, whole.end());
    launch(summing.program, schedule, name + "_parts", Succession::leads);

    // Small tiles, so that many blocks share the work.
    Schedule merge{.threads = std::min(256, surroundings_.plan.device().max_block),
                   .vector = 4,
                   .extents = schedule.extents};
    merge.extents[spans.front()] = whole_extent(parts);
    int room = std::min(1024, 8192 / merge.extents[spans.front()]);
    for (auto span = spans.rbegin(); span + 1 != spans.rend(); ++span) {
      if (common.spans[*span].kind != SpanInfo::Kind::dealt) continue;
      merge.extents[*span] = std::min(room, int(std::bit_ceil(unsigned(schedule.extents[*span]))));
      room /= merge.extents[*span];
    }
    launch(merging.program, merge, name + "_merge", Succession::follows);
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
