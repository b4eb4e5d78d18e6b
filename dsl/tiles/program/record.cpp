// Runs a kernel's body, and records its parameters, spans and loops.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/ir/passes.hpp"
#include "dsl/ir/size_parts.hpp"
#include "dsl/tiles/program/recording.hpp"
#include "support/text.hpp"

namespace hone {

using detail::fail;
using detail::TileRecording;

TileRecording& TileRecording::current(Location where) {
  Trace* active = Trace::current_or_null();
  if (active == nullptr || active->tiles == nullptr)
    fail(where, "tiles exist only inside the body of tiles::kernel()");
  return *Trace::current(where).tiles;
}

TileRecording& TileRecording::in_launch(Location where) {
  TileRecording& recording = current(where);
  if (recording.trace.scopes.size() == 1) fail(where, "this belongs inside a for_each_tile");
  return recording;
}

int TileRecording::own(ProgramPart part, Location where) const {
  if (part.trace != trace.owner) fail(where, "this belongs to another kernel");
  return part.position;
}

int TileRecording::own(const tiles::Span& span, Location where) const {
  static_cast<void>(trace.use(span.operand(where)));
  return span.position();
}

namespace tiling {
namespace {

constexpr int largest_extent = 1 << 16;

bool is_of_tile_programs(Op op) {
  using namespace detail::state;
  const bool is_for_threads = detail::is_access(op) ||
                              detail::reads(op, position_in_block | lanes) ||
                              detail::writes(op, order | flow) || op == Op::block_id ||
                              op == Op::block_count || op == Op::address;
  return !is_for_threads;
}

/// Also of what is dead, which the user meant to have an effect.
void refuse_thread_level(const detail::Ir& ir) {
  for (const Node& node : ir.nodes) {
    if (is_of_tile_programs(node.op)) continue;
    fail(node.where,
         fmt::format("a tile kernel has no threads, arrays or jumps, so it cannot use {}; "
                     "write this kernel with plan.launch()",
                     operation(node.op).name));
  }
  for (const Id id : ir.body) {
    if (is_statement(ir[id].op) && ir[id].op != Op::each_tile)
      fail(ir[id].where, "this belongs inside a for_each_tile");
  }
}

void check_names(const Program& program, const detail::TileDefinition& definition) {
  for (const TunedInfo& parameter : program.parameters) {
    const std::string& name = parameter.name;
    for (const LaunchInfo& launch : program.launches) {
      if (std::ranges::none_of(reserved_names,
                               [&](auto own) { return name_in(launch, own) == name; }))
        continue;
      fail(parameter.where,
           fmt::format("the name '{}' is reserved for a parameter that the layer adds", name));
    }
    if (definition.tags.find(name) != nullptr ||
        std::ranges::any_of(program.axes,
                            [&](const AxisInfo& axis) { return axis.name == name && !axis.size; }))
      fail(parameter.where,
           fmt::format("'{}' is a field of the problem, so it cannot name a parameter", name));
  }
}

Program trace_program(const detail::TileDefinition& definition, const Signature& signature,
                      const std::vector<Size>& sizes, const Program* first, const Settings* config,
                      const DeviceInfo& device, const detail::TraceOptions& options) {
  Program program(signature);
  detail::PlanData scalars{definition.signature};
  for (std::size_t i = 0; i < scalars.slots.size(); ++i)
    scalars.slots[i].name = definition.arguments[i].name;
  {
    const std::uint32_t owner = detail::new_owner();
    detail::Trace trace(device, options, scalars, owner, definition.where);
    TileRecording recording{trace, definition, program, sizes, first, config};
    trace.tiles = &recording;
    for (const TensorInfo& tensor : program.tensors)
      trace.ir.regions.push_back(
          {detail::Storage::global, tensor.name, tensor.type, 0, tensor.slot});
    definition.body(owner);
    program.ir = std::move(detail::Trace::current(definition.where).ir);
  }
  program.ir.name = definition.name;
  if (program.launches.empty()) fail(definition.where, "the kernel's body has no for_each_tile");
  refuse_thread_level(program.ir);
  check_names(program, definition);
  number_values(program.ir);
  drop_dead_code(program.ir);
  order_values(program.ir);
  for (const LaunchInfo& launch : program.launches) {
    if (std::ranges::count(program.ir.body, launch.node) == 0)
      fail(program[launch.node].where, "this for_each_tile stores nothing");
  }
  return program;
}

int declare_parameter(TunedInfo parameter) {
  const Location where = parameter.where;
  const TileRecording& recording = TileRecording::current(where);
  const std::string& name = parameter.name;
  if (name.empty() || !std::ranges::all_of(name, detail::is_word_character))
    fail(where,
         fmt::format("the name of a parameter is letters, digits and underscores, not '{}'", name));
  if (parameter.default_value &&
      std::ranges::count(parameter.values, *parameter.default_value) == 0)
    fail(where, fmt::format("the default of '{}' is not among its values", name));
  if (recording.first != nullptr &&
      std::ranges::count(recording.first->parameters, name, &TunedInfo::name) == 0) {
    fail(where,
         fmt::format("'{}' is not declared with the default config. Which parameters exist may "
                     "not depend on another's value, so declare it ahead of the branch",
                     name));
  }
  auto& known = recording.program.parameters;
  auto found = std::ranges::find(known, name, &TunedInfo::name);
  if (found == known.end()) found = known.insert(found, parameter);
  if (!parameter.values.empty() && found->values != parameter.values)
    fail(where,
         fmt::format("'{}' was declared at line {} with other values", name, found->where.line));
  return static_cast<int>(found - known.begin());
}

tiles::Tuned declare_with_values(TunedInfo parameter) {
  if (parameter.values.empty())
    fail(parameter.where, fmt::format("'{}' has no values", parameter.name));
  return tiles::Tuned(ExtentRule{ExtentRule::Kind::tuned, declare_parameter(std::move(parameter))});
}

int add_span(TileRecording& recording, SpanInfo span, Location where) {
  Program& program = recording.program;
  if (program.spans.size() == most_spans)
    fail(where, fmt::format("a kernel has up to {} spans", most_spans));
  std::vector<int> extents;
  if (span.extent.kind == ExtentRule::Kind::fixed) extents = {span.extent.number};
  if (span.extent.kind == ExtentRule::Kind::tuned)
    extents = program.parameters.at(span.extent.number).values;
  for (const int extent : extents) {
    if (extent < 1 || extent > largest_extent)
      fail(where, fmt::format("an extent is from 1 to {}, not {}", largest_extent, extent));
  }
  if (span.extent.kind == ExtentRule::Kind::whole) span.kind = SpanInfo::Kind::whole;
  program.spans.push_back(span);
  return static_cast<int>(program.spans.size()) - 1;
}

tiles::Span with_coordinate(TileRecording& recording, int span, Location where) {
  return {span, recording.trace.add(
                    {.op = Op::coordinate, .type = Type::index, .detail = span, .where = where})};
}

}  // namespace

Program discover(const detail::TileDefinition& definition, const Signature& signature,
                 const std::vector<Size>& sizes, const DeviceInfo& device,
                 const detail::TraceOptions& options) {
  return trace_program(definition, signature, sizes, nullptr, nullptr, device, options);
}

Program record(const detail::TileDefinition& definition, const Signature& signature,
               const std::vector<Size>& sizes, const Program& first, const Settings& config,
               const DeviceInfo& device, const detail::TraceOptions& options) {
  Program program = trace_program(definition, signature, sizes, &first, &config, device, options);
  if (!std::ranges::equal(program.launches, first.launches, {}, &LaunchInfo::name,
                          &LaunchInfo::name))
    fail(definition.where, "which launches a kernel makes may not depend on a parameter's value");
  return program;
}

}  // namespace tiling

void detail::record_each_tile(std::string_view name, const tiles::Axes& axes,
                              const std::vector<tiles::Extent>& extents, std::size_t taken,
                              const std::function<void(const std::vector<tiles::Span>&)>& body,
                              Location where) {
  TileRecording& recording = TileRecording::current(where);
  auto& launches = recording.program.launches;
  const std::size_t count = axes.list().size();
  if (recording.trace.scopes.size() > 1)
    fail(where, "a for_each_tile is a launch, so it cannot be inside another, a loop or a branch");
  if (extents.size() != count || taken != count) {
    fail(where, fmt::format("this for_each_tile covers {} axes, but it has {} extents and its body "
                            "takes {} spans",
                            count, extents.size(), taken));
  }
  if (std::ranges::count(launches, name, &tiling::LaunchInfo::name) > 0 ||
      !std::ranges::all_of(name, is_word_character)) {
    fail(where,
         "a further for_each_tile needs a name of its own, as in for_each_tile(\"merge\", ...)");
  }
  const Id node =
      recording.trace.add({.op = Op::each_tile, .detail = int(launches.size()), .where = where})
          .node;
  launches.push_back({std::string(name), node});
  recording.trace.open(node);
  std::vector<tiles::Span> spans;
  for (std::size_t i = 0; i < count; ++i) {
    const int axis = recording.own(axes.list()[i].part(), where);
    const int span =
        tiling::add_span(recording, {.axis = axis, .extent = extents[i].rule()}, where);
    launches.back().spans.push_back(span);
    spans.push_back(tiling::with_coordinate(recording, span, where));
  }
  body(spans);
  Trace::current(where).close();
}

namespace tiles {

Axis axis(std::string_view name, detail::Size size, Location where) {
  const TileRecording& recording = TileRecording::current(where);
  auto& axes = recording.program.axes;
  if (std::ranges::count(axes, name, &tiling::AxisInfo::name) > 0)
    fail(where, fmt::format("there is an axis '{}' already", name));
  if (size < 0)
    fail(where, fmt::format("the axis '{}' cannot have the size {}", name, for_now(size)));
  axes.push_back({std::string(name), size});
  return Axis({recording.trace.owner, static_cast<int>(axes.size()) - 1});
}

Index size(Axis axis, Location where) {
  const TileRecording& recording = TileRecording::current(where);
  return Index(recording.trace.add({.op = detail::Op::axis_size,
                                    .type = Type::index,
                                    .detail = recording.own(axis.part(), where),
                                    .where = where}));
}

detail::Size host_size(Axis axis, Location where) {
  const TileRecording& recording = TileRecording::current(where);
  const int position = recording.own(axis.part(), where);
  recording.program.goes_by_sizes = true;
  const auto& own = recording.program.axes[position].size;
  return own ? *own : recording.sizes[position];
}

Span Whole::operator()(Axis axis, Location where) const {
  TileRecording& recording = TileRecording::in_launch(where);
  const int span = tiling::add_span(
      recording, {.axis = recording.own(axis.part(), where), .extent = rule()}, where);
  return tiling::with_coordinate(recording, span, where);
}

int Tuned::value(Location where) const {
  const TileRecording& recording = TileRecording::current(where);
  tiling::TunedInfo& parameter = recording.program.parameters.at(rule().number);
  // The layer can no longer choose it, since the first trace has gone by it.
  parameter.default_value = parameter.default_value.value_or(parameter.values.front());
  if (recording.config == nullptr) return *parameter.default_value;
  return static_cast<int>(std::get<std::int64_t>(recording.config->at(parameter.name)));
}

Extent tuned(std::string_view name, Location where) {
  return Extent(detail::ExtentRule{detail::ExtentRule::Kind::tuned,
                                   tiling::declare_parameter({std::string(name), {}, {}, where})});
}

Tuned tuned(std::string_view name, const std::vector<int>& values, Location where) {
  return tiling::declare_with_values({std::string(name), values, {}, where});
}

Tuned tuned(std::string_view name, const std::vector<int>& values, Default<int> default_value,
            Location where) {
  return tiling::declare_with_values({std::string(name), values, default_value.value, where});
}

Steps::Iterator Steps::begin() {
  TileRecording& recording = TileRecording::in_launch(where_);
  if (extent_.rule().kind == detail::ExtentRule::Kind::whole ||
      extent_.rule().kind == detail::ExtentRule::Kind::each)
    fail(where_,
         "the extent of steps() is a number or tuned(); for one position at a time use "
         "range(size(axis)), and for all at once whole(axis)");
  const int span = tiling::add_span(
      recording,
      {tiling::SpanInfo::Kind::stepped, recording.own(axis_.part(), where_), extent_.rule()},
      where_);
  detail::Node loop{.op = detail::Op::each_step, .detail = span, .where = where_};
  for (const detail::Operand& bound : bounds_) loop.operands.push_back(recording.trace.use(bound));
  if (!loop.operands.empty()) {
    const detail::Node &first = recording.trace.ir[loop.operands[0]],
                       &end = recording.trace.ir[loop.operands[1]];
    // The axis's own ends need no mask.
    if (first.op == detail::Op::constant && first.bits == 0 && end.op == detail::Op::axis_size &&
        end.detail == recording.program.spans[span].axis)
      loop.operands.clear();
  }
  const detail::Id node = recording.program.spans[span].loop =
      recording.trace.add(std::move(loop)).node;
  recording.trace.open(node);
  open_ = true;
  span_ = tiling::with_coordinate(recording, span, where_);
  return Iterator(*this);
}

void Steps::close() {
  open_ = false;
  detail::close_loop();
}

}  // namespace tiles
}  // namespace hone
