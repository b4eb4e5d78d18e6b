#include "dsl/tiles/model/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "dsl/describe/elements.hpp"
#include "dsl/describe/test_data.hpp"
#include "dsl/hardware/backends.hpp"
#include "dsl/ir/size_parts.hpp"
#include "dsl/tiles/lowering/lowering.hpp"
#include "dsl/tiles/schedule/space.hpp"
#include "hone/dsl/error.hpp"

namespace hone {
namespace tiling {
namespace {

std::string flag_of(const TensorInfo& tensor) { return "transpose_" + tensor.name; }

/// `symbol(i)` is the symbol with that position.
std::vector<TensorView> views_of(const Signature& signature,
                                 const std::function<Size(std::size_t)>& symbol) {
  std::vector<TensorView> views;
  std::size_t next = signature.axes.size();
  for (const TensorInfo& tensor : signature.tensors) {
    TensorView& view = views.emplace_back(TensorView{tensor.name, tensor.type});
    for (const int axis : tensor.axes) {
      view.sizes.push_back(symbol(axis));
      view.strides.push_back(symbol(next++));
    }
    view.misalignment = symbol(next++);
  }
  return views;
}

double positions_along(const Program& program, SpanSet set, const Symbols& sizes) {
  double count = 1;
  for (const int span : members(set)) {
    const int axis = program.spans[span].axis;
    count *= double(program.axes[axis].size ? for_now(*program.axes[axis].size) : sizes[axis]);
  }
  return count;
}

/// By how much of its size a result may differ between two right lowerings, besides its own type's
/// rounding.
double rounding_of(const Program& program, const Symbols& sizes) {
  double share = 0;
  for (const TensorInfo& tensor : program.tensors) {
    if (tensor.role == Role::scratch && !detail::is_integer(tensor.type))
      share = std::max(share, detail::default_relative(tensor.type));
  }
  for (int position = 0; position < std::ssize(program.launches); ++position) {
    const Analysis analysis(program, position);
    detail::walk(program.ir, program[analysis.launch.node].body, [&](Id id) {
      const Node& node = program[id];
      const bool sums = node.op == Op::dot || (node.op == Op::reduce && Op(node.bits) == Op::add);
      if (sums && detail::is_real(node.type)) {
        // A tensor core cuts its sums short, so their error grows with their length, and not its
        // root.
        const double unit = node.type == Type::f64 ? 0x1p-53 : 0x1p-24,
                     terms = positions_along(program, only(node.detail), sizes);
        share = std::max(
            share, unit * (size_of(program[node.operands[0]].type) == 2 ? terms / 4
                                                                        : 8 * std::sqrt(terms)));
      }
      if (node.op == Op::set_element) return;
      for (const Id operand : node.operands) {
        // What depends on the order of a sum may round either way.
        const bool rounds = program[operand].op == Op::cast && analysis.has_state(operand) &&
                            !detail::is_integer(program[operand].type);
        if (rounds) share = std::max(share, detail::default_relative(program[operand].type));
      }
    });
  }
  constexpr double most = 0.02;
  return std::min(share, most);
}

}  // namespace

TileModel::TileModel(std::shared_ptr<const detail::TileDefinition> defined, Symbols fixed)
    : definition(std::move(defined)), tensors(*definition), fixed_(std::move(fixed)) {
  name = definition->name;
  summary = definition->summary;
  tags = definition->tags;
  signature = definition->signature;
  origin = definition->origin;
  has_symbols = true;
  for (const AxisInfo& axis : tensors.axes) add_field(axis.name.c_str(), std::int64_t{}, nullptr);
  for (const int tensor : tensors.transposable)
    add_field(flag_of(tensors.tensors[tensor]).c_str(), false, nullptr);
  has_inputs =
      definition->inputs || std::ranges::none_of(tensors.tensors, [](const TensorInfo& tensor) {
        return tensor.role != Role::output && detail::is_integer(tensor.type);
      });
  // The user's reference is written for dense tensors.
  has_reference = definition->reference && fixed_.empty();
  has_reference_plan = !has_reference;
}

std::size_t TileModel::first_symbol(std::size_t tensor) const {
  std::size_t position = tensors.axes.size();
  for (std::size_t i = 0; i < tensor; ++i) position += tensors.tensors[i].axes.size() + 1;
  return position;
}

Settings TileModel::problem_of(std::span<const std::int64_t> symbols) const {
  Settings problem = tags;
  for (std::size_t axis = 0; axis < tensors.axes.size(); ++axis)
    problem.set(tensors.axes[axis].name, symbols[axis]);
  for (const int tensor : tensors.transposable)
    problem.set(flag_of(tensors.tensors[tensor]), is_transposed(tensor, symbols));
  return problem;
}

bool TileModel::is_transposed(int tensor, std::span<const std::int64_t> symbols) const {
  const std::size_t last = first_symbol(tensor + 1) - 2;
  return symbols[last] != 1 && symbols[last - 1] == 1;
}

std::vector<detail::SizeRange> TileModel::ranges(const DeviceInfo&) const {
  return definition->ranges;
}

detail::Coordinates TileModel::coordinates(const Settings& problem) const {
  detail::Coordinates place = WorkloadModel::coordinates(problem);
  const Symbols symbols = symbols_of(problem);
  place.symbol_count = symbols.size();
  std::ranges::copy(symbols, place.symbols.begin());
  return place;
}

void TileModel::locate(const void* problem, detail::Coordinates& place) const {
  static_assert(most_axes + most_arguments <= detail::most_range_fields &&
                most_axes + most_arguments * (detail::most_tensor_axes + 1) <=
                    detail::most_symbols);
  const auto symbols = *static_cast<const std::span<const std::int64_t>*>(problem);
  if (!definition->requirements.empty()) static_cast<void>(normalize(problem_of(symbols)));
  place.symbol_count = symbols.size();
  std::ranges::copy(symbols, place.symbols.begin());
  auto* next = std::ranges::copy(symbols.first(tensors.axes.size()), place.fields.begin()).out;
  for (const int tensor : tensors.transposable) *next++ = is_transposed(tensor, symbols) ? 1 : 0;
  for (const TensorInfo& tensor : tensors.tensors) {
    double bytes = size_of(tensor.type);
    for (const int axis : tensor.axes) bytes *= double(symbols[axis]);
    place.bytes += bytes;
  }
}

Symbols TileModel::symbols_of(const Settings& problem) const {
  if (!fixed_.empty()) return fixed_;
  const tiles::Sizes sizes(problem);
  Symbols symbols;
  for (const AxisInfo& axis : tensors.axes) symbols.push_back(sizes[axis.name]);
  for (const TensorInfo& tensor : tensors.tensors) {
    const std::size_t first = symbols.size(), rank = tensor.axes.size();
    symbols.resize(first + rank + 1);
    Size stride = 1;
    for (std::size_t i = rank; i-- > 0;) {
      const std::size_t axis =
          sizes.is_transposed(tensor.name) && i + 2 >= rank ? 2 * rank - 3 - i : i;
      symbols[first + axis] = for_now(stride);
      stride = stride * std::max<std::int64_t>(symbols[tensor.axes[axis]], 1);
    }
  }
  return symbols;
}

Arguments TileModel::arguments(const Settings& problem) const {
  Arguments result;
  for (const tiles::Declaration& argument : definition->arguments)
    result.push_back({argument.name});
  const Symbols symbols = symbols_of(problem);
  const auto views = views_of(tensors, [&](std::size_t i) { return symbols[i]; });
  for (std::size_t i = 0; i < views.size(); ++i)
    result[tensors.tensors[i].slot].count = for_now(views[i].reach());
  return result;
}

std::vector<std::int64_t> TileModel::axis_sizes(const Settings& problem) const {
  Symbols sizes = symbols_of(problem);
  sizes.resize(tensors.axes.size());
  return sizes;
}

std::shared_ptr<const Program> TileModel::program_on(const Settings& problem,
                                                     const DeviceInfo& device) const {
  const std::vector<std::int64_t> sizes = axis_sizes(problem);
  return std::make_shared<const Program>(
      discover(*definition, tensors, {sizes.begin(), sizes.end()}, device));
}

std::vector<Size> TileModel::sizes_in(Plan& plan, const Settings& problem) const {
  std::vector<Size> sizes;
  for (const std::int64_t size : axis_sizes(problem))
    sizes.push_back(plan.symbol(int(sizes.size()), size));
  return sizes;
}

void TileModel::space(DynamicSpace& result, const Settings& problem,
                      const DeviceInfo& device) const {
  describe_space(result, program_on(problem, device), device, axis_sizes(problem));
}

void TileModel::lower_into(Plan& plan, const Settings& problem, const Program& program,
                           const Settings* config) const {
  const Symbols symbols = symbols_of(problem);
  const auto symbol = [&](std::size_t i) { return plan.symbol(int(i), symbols[i]); };
  Surroundings surroundings{plan, sizes_in(plan, problem), views_of(tensors, symbol)};
  for (std::size_t i = 0; i < tensors.tensors.size(); ++i) {
    surroundings.tensors[i].memory = plan.handle(tensors.tensors[i].slot);
    plan.set_count(tensors.tensors[i].slot, surroundings.tensors[i].reach());
  }
  for (const auto& [written, read] : tensors.in_place)
    plan.allow_in_place(Memory<float>(surroundings.tensors[written].memory),
                        ConstMemory<float>(surroundings.tensors[read].memory));
  lower(program, std::move(surroundings), config);
}

void TileModel::plan(Plan& plan, const Settings& problem, const Settings& config) const {
  const std::vector<Size> sizes = sizes_in(plan, problem);
  const Program first = discover(*definition, tensors, sizes, plan.device());
  lower_into(
      plan, problem,
      record(*definition, tensors, sizes, first, config, plan.device(), plan.trace_options()),
      &config);
}

void TileModel::reference_plan(Plan& plan, const Settings& problem) const {
  if (definition->reference_plan && fixed_.empty())
    return definition->reference_plan(plan, tiles::Sizes(problem));
  lower_into(
      plan, problem,
      discover(*definition, tensors, sizes_in(plan, problem), plan.device(), plan.trace_options()),
      nullptr);
}

std::optional<Settings> TileModel::default_problem(const DeviceInfo&) const {
  return definition->default_problem;
}

Settings TileModel::normalize(const Settings& problem) const {
  Settings result;
  for (const detail::ProblemField& field : fields) {
    const Setting& given = problem.at(field.name);
    const auto* axis = std::get_if<std::string>(&given);
    const Setting* same = axis != nullptr && field.is_size() ? problem.find(*axis) : nullptr;
    const Setting value = detail::coerce(field.name, same != nullptr ? *same : given, field.like);
    if (const auto* size = std::get_if<std::int64_t>(&value); size != nullptr && *size < 0)
      throw UsageError(fmt::format("the axis '{}' cannot have the size {}", field.name, *size));
    result.set(field.name, value);
  }
  for (const auto& requirement : definition->requirements) {
    if (!requirement.holds(tiles::Sizes(result)))
      throw UsageError(fmt::format("the problem {} breaks the requirement \"{}\"",
                                   to_string(result), requirement.name));
  }
  return result;
}

Program TileModel::any_program(const Settings& problem) const {
  return *program_on(problem, detail::profile_of(detail::preferred_backend));
}

std::optional<Work> TileModel::work(const Settings& problem) const {
  if (definition->work) return definition->work(tiles::Sizes(problem));
  Work result;
  const Arguments counts = arguments(problem);
  for (const TensorInfo& tensor : tensors.tensors)
    result.bytes += double(counts[tensor.slot].count) * size_of(tensor.type) *
                    (tensor.role == Role::in_out ? 2 : 1);
  const Program program = any_program(problem);
  for (int position = 0; position < std::ssize(program.launches); ++position) {
    const Analysis analysis(program, position);
    for (const Product& product : analysis.products) {
      SpanSet set = analysis.depends(product.node) | only(product.depth_span);
      for (const int span : analysis.launch.spans)
        set |= program.spans[span].kind == SpanInfo::Kind::dealt ? only(span) : 0;
      result.operations += 2 * positions_along(program, set, symbols_of(problem));
    }
  }
  return result;
}

void TileModel::inputs(const Settings& problem, std::span<const detail::HostView> views) const {
  for (std::size_t i = 0; i < views.size(); ++i) {
    const auto& example = definition->arguments[i].example;
    if (!example) continue;
    detail::with_element_type(signature[i].type, [&]<class T>(T) {
      using Number = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
      const auto* integer = std::get_if<std::int64_t>(&*example);
      *static_cast<T*>(views[i].data) =
          T(integer != nullptr ? Number(*integer) : Number(std::get<double>(*example)));
    });
  }
  if (definition->inputs) definition->inputs(tiles::Sizes(problem), views);
}

std::optional<Tolerance> TileModel::reference(const Settings& problem,
                                              std::span<const detail::HostView> views) const {
  const std::optional<Tolerance> own =
      has_reference ? definition->reference(tiles::Sizes(problem), views) : std::nullopt;
  if (own || definition->tolerance) return own ? own : definition->tolerance;
  const double share = rounding_of(any_program(problem), symbols_of(problem));
  const bool matters = std::ranges::any_of(signature, [&](const detail::Slot& slot) {
    return slot.is_written() && share > detail::default_relative(slot.type);
  });
  return matters ? std::optional(detail::scaled_tolerance(share)) : std::nullopt;
}

}  // namespace tiling

Workload detail::tile_workload(TileDefinition definition) {
  return Workload(
      new tiling::TileModel(std::make_shared<const TileDefinition>(std::move(definition))));
}

}  // namespace hone
