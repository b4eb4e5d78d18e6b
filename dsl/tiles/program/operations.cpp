// Records loads, stores, reductions and dots.

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "dsl/tiles/program/recording.hpp"
#include "hone/dsl/intrinsic.hpp"
#include "support/text.hpp"

namespace hone {
namespace detail {
namespace {

int tensor_of(const TileRecording& recording, MemoryHandle handle, Location where) {
  // An argument is known by its slot, and a temporary by its position.
  if (handle.owner == recording.trace.owner) return handle.index;
  if (handle.owner != recording.trace.plan_owner)
    fail(where, "this tensor belongs to another kernel");
  const auto& tensors = recording.program.tensors;
  return static_cast<int>(std::ranges::find(tensors, handle.index, &tiling::TensorInfo::slot) -
                          tensors.begin());
}

std::string axis_names(const tiling::Program& program, const tiling::TensorInfo& tensor) {
  return join(tensor.axes, [&](int axis) { return program.axes[axis].name; });
}

Node element_access(Op op, MemoryHandle handle, const TensorSubscripts& subscripts,
                    Location where) {
  const TileRecording& recording = TileRecording::in_launch(where);
  const tiling::Program& program = recording.program;
  const int position = tensor_of(recording, handle, where);
  const tiling::TensorInfo& tensor = program.tensors[position];
  const auto given = std::ranges::count_if(subscripts, &TensorSubscript::is_given);
  if (given != std::ssize(tensor.axes)) {
    fail(where, fmt::format("'{}' has the axes ({}), but {} subscripts are given", tensor.name,
                            axis_names(program, tensor), given));
  }
  if (op == Op::element && tensor.role == Role::output)
    fail(where, fmt::format("'{}' is an Output; take it as InputOutput to read it", tensor.name));
  Node node{.op = op, .type = tensor.type, .region = position, .where = where};
  for (std::size_t i = 0; i < tensor.axes.size(); ++i) {
    node.operands.push_back(recording.trace.use(subscripts[i].index));
    const int span = subscripts[i].span;
    if (span < 0 || program.spans[span].axis == tensor.axes[i]) continue;
    fail(where,
         fmt::format("'{}' has the axes ({}), but its subscript {} is a span of '{}'; if that "
                     "is meant, write index(span)",
                     tensor.name, axis_names(program, tensor), i + 1, program.name_of(span)));
  }
  return node;
}

Operand record_along(Node node, const tiles::Span& span, std::initializer_list<Operand> operands) {
  const TileRecording& recording = TileRecording::in_launch(node.where);
  node.detail = recording.own(span, node.where);
  if (recording.program.spans[node.detail].kind == tiling::SpanInfo::Kind::dealt) {
    fail(node.where,
         fmt::format("for_each_tile deals '{}' out to blocks, so no block can sum along "
                     "it; give it the extent `whole`, or walk it with steps()",
                     recording.program.name_of(node.detail)));
  }
  for (const Operand& operand : operands) node.operands.push_back(recording.trace.use(operand));
  return recording.trace.add(std::move(node));
}

}  // namespace

tiles::Axis TensorHandle::axis(std::string_view name, Location where) const {
  const TileRecording& recording = TileRecording::current(where);
  const tiling::Program& program = recording.program;
  const tiling::TensorInfo& tensor = program.tensors[tensor_of(recording, tensor_, where)];
  for (const int own : tensor.axes) {
    if (program.axes[own].name == name) return tiles::Axis({recording.trace.owner, own});
  }
  fail(where, fmt::format("'{}' has no axis '{}'; valid axes: {}", tensor.name, name,
                          axis_names(program, tensor)));
}

TensorHandle::operator tiles::Axes() const {
  const TileRecording& recording = TileRecording::current({});
  std::vector<tiles::Axis> axes;
  for (const int own :
       recording.program.tensors[tensor_of(recording, tensor_, recording.definition.where)].axes)
    axes.emplace_back(ProgramPart{recording.trace.owner, own});
  return tiles::Axes(std::move(axes));
}

Operand TensorHandle::read(const TensorSubscripts& subscripts, Location where) const {
  return Trace::current(where).add(element_access(Op::element, tensor_, subscripts, where));
}

void TensorHandle::write(const TensorSubscripts& subscripts, Operand value) const {
  Node node = element_access(Op::set_element, tensor_, subscripts, value.where);
  Trace& trace = Trace::current(value.where);
  node.operands.insert(node.operands.begin(), trace.use(value));
  trace.add(std::move(node));
}

MemoryHandle declare_temporary(std::string_view name, Type type, const tiles::Axes& axes,
                               Location where) {
  const TileRecording& recording = TileRecording::current(where);
  if (axes.list().size() > most_tensor_axes)
    fail(where, fmt::format("a tensor has up to {} axes", most_tensor_axes));
  tiling::TensorInfo tensor{std::string(name), type, Role::scratch};
  for (const tiles::Axis& axis : axes.list())
    tensor.axes.push_back(recording.own(axis.part(), where));
  recording.program.tensors.push_back(std::move(tensor));
  return {recording.trace.owner, static_cast<std::int32_t>(recording.program.tensors.size()) - 1};
}

Operand record_reduction(Op combine, Operand tile, const tiles::Span& span) {
  const Type type = Trace::current(tile.where).type(tile);
  return record_along(
      {.op = Op::reduce, .type = type, .bits = std::uint64_t(combine), .where = tile.where}, span,
      {tile});
}

Index whole_size(const tiles::Span& span, Location where) {
  const TileRecording& recording = TileRecording::in_launch(where);
  const tiling::SpanInfo& own = recording.program.spans[recording.own(span, where)];
  if (own.kind != tiling::SpanInfo::Kind::whole)
    fail(where,
         "a mean over part of an axis would depend on the config; sum, and divide by size(axis)");
  return size(tiles::Axis({recording.trace.owner, own.axis}), where);
}

Operand record_dot(Type result, Operand a, Operand b, const tiles::Span& span) {
  return record_along({.op = Op::dot, .type = result, .where = a.where}, span, {a, b});
}

void declare_spans(Operand read, std::initializer_list<tiles::Span> spans) {
  const TileRecording& recording = TileRecording::in_launch(read.where);
  Ir& ir = recording.trace.ir;
  Node& variable = ir[ir[read.node].operands[0]];
  variable.detail = 1;
  for (const tiles::Span& span : spans)
    variable.bits |= tiling::only(recording.own(span, read.where));
}

}  // namespace detail

tiles::Tile<float> tiles::fast_exp2(Tile<float> x) {
  const std::string ptx = R"(asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(out0) : "f"(in0));)";
  return intrinsic(
      {"fast_exp2", ptx, ptx, 50}, [](const Value<float>& own) { return exp2(own); }, x);
}

tiles::Tile<float> tiles::fast_tanh(Tile<float> x) {
  const std::string ptx = R"(asm("tanh.approx.f32 %0, %1;" : "=f"(out0) : "f"(in0));)";
  return intrinsic(
      {"fast_tanh", ptx, ptx, 75}, [](const Value<float>& own) { return tanh(own); }, x);
}

tiles::Tile<float> tiles::gelu(Tile<float> x) {
  const detail::Attribution attribution(x.operand().where);
  return 0.5F * x * (1.F + erf(x * (1 / std::numbers::sqrt2_v<float>)));
}

tiles::Tile<float> tiles::gelu_tanh(Tile<float> x) {
  const detail::Attribution attribution(x.operand().where);
  // (1 + tanh u) / 2 is 1 / (1 + 2^(-2 u log2 e)), which takes two of the hardware's own functions.
  const std::string ptx =
      "asm(\"{ .reg .f32 t; ex2.approx.ftz.f32 t, %1; add.f32 t, t, 0f3F800000; \"\n"
      "    \"rcp.approx.ftz.f32 %0, t; }\" : \"=f\"(out0) : \"f\"(in0));";
  constexpr float scale = -2 * std::numbers::log2e_v<float> * std::numbers::sqrt2_v<float> *
                          std::numbers::inv_sqrtpi_v<float>;
  const auto portable = [](const Value<float>& power) { return 1.F / (1.F + exp2(power)); };
  return x *
         intrinsic({"logistic", ptx, ptx, 50}, portable, x * fma(x * x, 0.044715F * scale, scale));
}

}  // namespace hone
