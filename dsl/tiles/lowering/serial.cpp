#include "dsl/tiles/lowering/serial.hpp"

#include <algorithm>
#include <ranges>

#include "dsl/tiles/lowering/scalars.hpp"
#include "hone/dsl/threads.hpp"

namespace hone::tiling {
namespace {

/// Within a step a sum is taken in f64, so that few roundings are left.
constexpr int serial_step = 256;
constexpr int serial_threads = 64;
/// So many threads take the positions in turn, which bounds their scratch memory.
constexpr std::int64_t serial_threads_per_unit = 1024;

class SerialKernel {
 public:
  SerialKernel(const Analysis& analysis, const Surroundings& surroundings)
      : analysis_(analysis), program_(analysis.program), surroundings_(surroundings) {
    for (int span = 0; span < std::ssize(program_.spans); ++span) {
      if (program_.spans[span].kind != SpanInfo::Kind::dealt) looped_ |= only(span);
    }
    for (const int span : analysis.launch.spans) {
      if (!has(looped_, span)) positions_ = positions_ * size_along(span);
    }
    threads_ = min(positions_, surroundings.plan.device().compute_units * serial_threads_per_unit);
    detail::walk(program_.ir, program_[analysis.launch.node].body, [&](Id id) {
      if (!is_kept(id) || looped(id) == 0) return;
      Size count = threads_;
      for (const int span : members(looped(id))) count = count * extent(span);
      scratch_[id] = surroundings.plan.scratch("kept", stored_type(id), count);
    });
  }

  [[nodiscard]] Size threads() const { return threads_; }

  void record() {
    const Index stride = on_device("threads", max(threads_, 1));
    thread_ = global_id().operand();
    branch_on(Index(thread_) < stride, [&] {
      for (const Index position :
           range(Index(thread_), on_device("positions", positions_), stride)) {
        Index rest = position;
        for (const int span : std::views::reverse(analysis_.launch.spans)) {
          if (has(looped_, span)) continue;
          const Index count = max(size(span), 1);
          coordinates_[span] = (rest % count).operand();
          rest = rest / count;
        }
        walk(program_[analysis_.launch.node].body);
      }
    });
  }

 private:
  using Known = std::map<Id, Operand>;

  [[nodiscard]] Size size_along(int span) const {
    return surroundings_.sizes[program_.spans[span].axis];
  }
  [[nodiscard]] Index size(int span) const {
    return surroundings_.size(program_, program_.spans[span].axis);
  }
  [[nodiscard]] bool is_stepped(int span) const {
    return program_.spans[span].kind == SpanInfo::Kind::stepped;
  }
  [[nodiscard]] Size extent(int span) const {
    return is_stepped(span) ? Size(serial_step) : size_along(span);
  }
  [[nodiscard]] Index start(int span) const {
    return is_stepped(span) ? Index(starts_[span]) : Index(0);
  }
  [[nodiscard]] SpanSet looped(Id id) const { return analysis_.spans(id) & looped_; }

  [[nodiscard]] bool is_kept(Id id) const {
    const Node& node = program_[id];
    return node.op == Op::declare || node.op == Op::read || node.op == Op::reduce ||
           node.op == Op::dot || (node.op == Op::element && analysis_.is_written(node.region));
  }

  [[nodiscard]] Type stored_type(Id id) const {
    const Type type = program_[id].type;
    return type == Type::boolean || type == Type::index ? Type::i64 : type;
  }

  void for_elements(SpanSet set, const std::function<void(Known&)>& body) {
    if (set == 0) {
      Known known;
      return body(known);
    }
    const int span = first_of(set);
    const Operand outer = coordinates_[span];
    for (const Index position :
         range(start(span),
               is_stepped(span) ? min(start(span) + serial_step, size(span)) : size(span))) {
      coordinates_[span] = position.operand();
      for_elements(set & ~only(span), body);
    }
    coordinates_[span] = outer;
  }

  [[nodiscard]] Operand place_in_scratch(Id id) const {
    Index at = 0;
    for (const int span : members(looped(id)))
      at = at * (is_stepped(span) ? Index(serial_step) : size(span)) +
           (Index(coordinates_[span]) - start(span));
    return (at * on_device("threads", max(threads_, 1)) + Index(thread_)).operand();
  }

  Operand kept(Id id) {
    if (looped(id) == 0)
      return program_[id].op == Op::declare ? detail::read_variable(scalars_.at(id))
                                            : scalars_.at(id);
    return detail::record_cast(
        detail::record_load(scratch_.at(id), place_in_scratch(id), 1, Cache::normal, nullptr)
            .front(),
        program_[id].type);
  }

  void keep(Id id, bool is_new, const std::function<Operand(Known&)>& compute) {
    for_elements(looped(id), [&](Known& known) {
      const Operand value = compute(known);
      if (looped(id) != 0) {
        const Operand stored = detail::record_cast(value, stored_type(id));
        detail::record_store(scratch_.at(id), place_in_scratch(id), {&stored, 1}, Cache::normal);
      } else if (is_new) {
        scalars_[id] = program_[id].op == Op::declare
                           ? detail::declare_variable(program_[id].name, value)
                           : value;
      } else {
        detail::assign_variable(scalars_.at(id), value);
      }
    });
  }

  std::pair<Index, Condition> locate(Id access, Known& known) {
    const int tensor = program_[access].region;
    Index offset = 0;
    Condition exists = true;
    int axis = 0;
    for (const Subscript& subscript : analysis_.subscripts(access)) {
      const Index position(value(subscript.node, known));
      exists =
          both(exists,
               both(position >= 0,
                    position < surroundings_.size(program_, program_.tensors[tensor].axes[axis])));
      offset = offset + position * surroundings_.stride(program_, tensor, axis++);
    }
    return {offset, exists};
  }

  Operand load(Id access, Known& known) {
    const auto [offset, exists] = locate(access, known);
    const Operand mask = exists.operand();
    return detail::record_load(surroundings_.tensors[program_[access].region].memory,
                               offset.operand(), 1, Cache::normal, &mask)
        .front();
  }

  Operand value(Id id, Known& known) {
    const Node& node = program_[id];
    if (node.op == Op::coordinate) return coordinates_[node.detail];
    if (node.op == Op::axis_size) return surroundings_.size(program_, node.detail).operand();
    if (node.op == Op::counted_loop) return scalars_.at(id);
    if (known.contains(id)) return known[id];
    if (is_kept(id)) return known[id] = kept(id);
    if (node.op == Op::element) return known[id] = load(id, known);
    Operands arguments;
    for (const Id argument : arguments_of(program_, id))
      arguments.push_back(value(argument, known));
    return known[id] = replay(surroundings_.plan, program_, id, std::move(arguments), true);
  }

  Condition is_within_bounds(int span, Known& known) {
    const Id loop = program_.spans[span].loop;
    if (loop < 0 || program_[loop].operands.empty()) return true;
    const Index position(coordinates_[span]), begin(value(program_[loop].operands[0], known));
    return both(position >= begin, position < Index(value(program_[loop].operands[1], known)));
  }

  Condition is_chosen(Id statement, Known& known) {
    Condition chosen = true;
    for (const Predicate& predicate : analysis_.predicates_of(statement)) {
      const Condition own(value(predicate.node, known));
      chosen = both(chosen, predicate.holds ? own : !own);
    }
    return chosen;
  }

  Operand reduction(Id id) {
    const Node& node = program_[id];
    const Op op = node.op == Op::dot ? Op::add : static_cast<Op>(node.bits);
    const Type type = node.type == Type::f32 && op == Op::add && surroundings_.plan.device().has_f64
                          ? Type::f64
                          : node.type;
    const Operand total = detail::declare_variable("total", identity_of(op, type));
    for_elements(only(node.detail), [&](Known& known) {
      Operand term = detail::record_cast(value(node.operands[0], known), type);
      if (node.op == Op::dot)
        term = combine(Op::mul, term, detail::record_cast(value(node.operands[1], known), type));
      branch_on(is_within_bounds(node.detail, known), [&] {
        detail::assign_variable(total, combine(op, detail::read_variable(total), term));
      });
    });
    return detail::record_cast(detail::read_variable(total), node.type);
  }

  void store(Id id, Known& known) {
    const Operand given = value(program_[id].operands[0], known);
    const auto place = locate(id, known);
    Condition writes = both(place.second, is_chosen(id, known));
    for (const int span : members(looped(id))) writes = both(writes, is_within_bounds(span, known));
    branch_on(writes, [&] {
      detail::record_store(surroundings_.tensors[program_[id].region].memory, place.first.operand(),
                           {&given, 1}, Cache::normal);
    });
  }

  /// It takes every step from the first, unless a bound is the thread's alone.
  void steps(const Node& loop) {
    Known known;
    const auto bound = [&](std::size_t i, const Index& otherwise) {
      if (loop.operands.empty() || looped(loop.operands[i]) != 0) return otherwise;
      return min(max(Index(value(loop.operands[i], known)), 0), size(loop.detail));
    };
    const Index first = bound(0, 0);
    for (const Index own : range(first, bound(1, size(loop.detail)), serial_step)) {
      starts_[loop.detail] = own.operand();
      walk(loop.body);
    }
  }

  void walk(const Body& body) {
    for (const Id id : body) {
      const Node& node = program_[id];
      attribute_to(node.where);
      Known outer;
      if (is_kept(id)) {
        keep(id, true, [&](Known& known) {
          return node.op == Op::declare   ? value(node.operands[0], known)
                 : node.op == Op::read    ? kept(node.operands[0])
                 : node.op == Op::element ? load(id, known)
                                          : reduction(id);
        });
      } else if (node.op == Op::assign) {
        keep(node.operands[0], false, [&](Known& known) {
          const Operand given = value(node.operands[1], known);
          return choose(is_chosen(id, known), given, kept(node.operands[0]));
        });
      } else if (node.op == Op::set_element) {
        for_elements(looped(id), [&](Known& known) { store(id, known); });
      } else if (node.op == Op::branch && analysis_.spans(id) == 0) {
        branch_on(
            Condition(value(node.operands[0], outer)), [&] { walk(node.body); },
            [&] { walk(node.otherwise); });
      } else if (node.op == Op::branch) {
        walk(node.body);
        walk(node.otherwise);
      } else if (node.op == Op::each_step) {
        steps(node);
      } else if (node.op == Op::counted_loop) {
        const Operands bounds{value(node.operands[0], outer), value(node.operands[1], outer),
                              value(node.operands[2], outer)};
        for (const Index counter : Range(bounds[0], bounds[1], bounds[2], {})) {
          scalars_[id] = counter.operand();
          walk(node.body);
        }
      }
    }
  }

  const Analysis& analysis_;
  const Program& program_;
  const Surroundings& surroundings_;
  SpanSet looped_ = 0;
  Size positions_ = 1, threads_;
  std::map<Id, detail::MemoryHandle> scratch_;
  Known scalars_;
  Operand thread_;
  std::array<Operand, 64> coordinates_{}, starts_{};
};

}  // namespace

void launch_serially(const Analysis& analysis, const Surroundings& surroundings,
                     std::string_view name) {
  SerialKernel kernel(analysis, surroundings);
  const int threads = std::min(serial_threads, surroundings.plan.device().max_block);
  surroundings.plan.launch(
      name, detail::SizeGrid{ceil_div(kernel.threads(), threads)}, Block{threads},
      [&] { kernel.record(); }, {}, analysis.program[analysis.launch.node].where);
}

}  // namespace hone::tiling
