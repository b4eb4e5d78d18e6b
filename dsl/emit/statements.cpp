#include "dsl/emit/statements.hpp"

#include <fmt/format.h>

#include <map>

#include "dsl/emit/instructions.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

class Statements {
 public:
  Statements(const Ir& ir, const Usage& usage, Dialect& dialect, Expressions& expressions,
             Names& names)
      : ir_(ir), usage_(usage), dialect_(dialect), values_(expressions), names_(names) {}

  std::string write() && {
    scope(ir_.body);
    return std::move(text_);
  }

 private:
  void line(std::string_view text) { text_.append(2 * depth_, ' ').append(text).push_back('\n'); }

  void scope(const Body& body) {
    const std::size_t mark = names_.mark();
    ++depth_;
    for (const Id id : body) {
      if (!usage_.inlined[id]) write(id, ir_[id]);
    }
    --depth_;
    names_.release(mark);
  }

  const std::string& name(Id id) {
    const Node& node = ir_[id];
    if (!node.name.empty()) return values_.node_names[id] = names_.take(node.name);
    const std::string& stem = node.op == Op::load   ? values_.region_names[node.region]
                              : node.op == Op::read ? values_.node_names[node.operands[0]]
                                                    : temporary_;
    return values_.node_names[id] = names_.take_numbered(stem);
  }

  void define(Id id, const std::string& value) {
    const Node& node = ir_[id];
    line(fmt::format("const {} {} = {};",
                     values_.type(node.type, gives_vector(node.op) ? node.width : 1), name(id),
                     value));
  }

  std::vector<std::string> operands(const Node& node, std::size_t first) {
    std::vector<std::string> texts;
    for (std::size_t i = first; i < node.operands.size(); ++i) {
      texts.push_back(values_.use(node.operands[i]));
    }
    return texts;
  }

  void assign(const Node& node) {
    const Id variable = node.operands[0];
    const Node& value = ir_[node.operands[1]];
    const auto is_variable = [&](Id id) {
      return usage_.inlined[id] && ir_[id].op == Op::read && ir_[id].operands[0] == variable;
    };
    const bool compound = usage_.inlined[node.operands[1]] && size_of(value.type) >= 4 &&
                          !value.wraps && operation(value.op).is_infix() &&
                          is_variable(value.operands[0]);
    line(fmt::format("{} {}= {};", values_.node_names[variable],
                     compound ? operation(value.op).c.text : "",
                     values_.use(compound ? value.operands[1] : node.operands[1])));
  }

  void store(const Node& node) {
    const std::string lanes = join(operands(node, 1));
    const std::string hinted = ptx_store(dialect_, node.cache, node.type, node.width);
    if (!hinted.empty())
      return line(fmt::format("{}(&{}, {});", hinted, values_.element(node), lanes));
    line(fmt::format("{} = {};", values_.target(node, ""),
                     node.width > 1 ? dialect_.make_vector(node.type, node.width, lanes) : lanes));
  }

  void atomic(Id id, const Node& node) {
    const auto kind = static_cast<Atomic>(node.detail);
    const std::string address = "&" + values_.element(node);
    const auto given = operands(node, 1);
    const std::string call =
        dialect_.atomic(kind, node.type, ir_.regions[node.region].storage, address, given);
    usage_.uses[id] > 0 ? define(id, call) : line(call + ";");
  }

  void intrinsic(Id id, const Node& node) {
    const IntrinsicUse& use = ir_.intrinsics[node.detail];
    std::vector<std::string> arguments = operands(node, 0);
    std::vector<std::string> parameters;
    parameters.reserve(node.operands.size() + use.results.size());
    for (const Id operand : node.operands) {
      const bool is_address = ir_[operand].op == Op::address;
      parameters.push_back(
          fmt::format("{}{}{} in{}", is_address ? dialect_.words.shared_pointer : "",
                      values_.type(ir_[operand].type), is_address ? "*" : "", parameters.size()));
    }
    std::string before, after;
    std::vector<std::string> results;
    for (const Type result : use.results) {
      const std::string type = values_.type(result);
      parameters.push_back(fmt::format("{}* result{}", type, results.size()));
      before += fmt::format("{} out{};\n", type, results.size());
      after += fmt::format("\n*result{0} = out{0};", results.size());
      arguments.push_back("&" + results.emplace_back(names_.take_numbered(use.spelling.name)));
      line(fmt::format("{} {};", type, results.back()));
    }
    values_.node_names[id] = join(results);

    // OpenCL C has no overloading, so each signature gets a function of its own.
    const auto key = std::pair(node.detail, join(parameters));
    const std::size_t number = functions_.try_emplace(key, functions_.size()).first->second;
    const std::string function = dialect_.helper(
        "void", fmt::format("hone_{}_{}", identifier(use.spelling.name), number), key.second,
        before + std::string(trim(body_of(use.spelling, dialect_.traits))) + after);
    line(fmt::format("{}({});", function, join(arguments)));
  }

  void branch(const Node& node) {
    line(fmt::format("if ({}) {{", values_.use(node.operands[0])));
    scope(node.body);
    if (!node.otherwise.empty()) {
      line("} else {");
      scope(node.otherwise);
    }
    line("}");
  }

  void counted_loop(Id id, const Node& node) {
    const std::size_t mark = names_.mark();
    const auto bounds = operands(node, 0);
    const std::string& counter = values_.node_names[id] =
        node.name.empty() ? names_.take_counter() : names_.take(node.name);
    const Node& step = ir_[node.operands[2]];
    const auto constant_step = step.op == Op::constant ? static_cast<std::int64_t>(step.bits) : 0;
    if (node.detail > 0) line(fmt::format("#pragma unroll {}", node.detail));
    line(fmt::format("for ({0} {1} = {2}; {1} {3} {4}; {5}) {{", values_.type(Type::index), counter,
                     bounds[0], constant_step < 0 ? '>' : '<', bounds[1],
                     constant_step == 1 ? "++" + counter : counter + " += " + bounds[2]));
    scope(node.body);
    line("}");
    names_.release(mark);
  }

  void instruction(Id id, const Node& node) {
    const std::vector<std::string> calls = ptx_instruction(dialect_, ir_, node, values_);
    if (operation(node.op).gives != Operation::Gives::nothing) return define(id, calls.front());
    for (const std::string& call : calls) line(call + ";");
  }

  void write(Id id, const Node& node) {
    if (operation(node.op).needs != nullptr) return instruction(id, node);
    switch (node.op) {
      case Op::declare: {
        const std::string initial = values_.use(node.operands[0]);
        return line(fmt::format("{} {} = {};", values_.type(node.type), name(id), initial));
      }
      case Op::assign: return assign(node);
      case Op::store: return store(node);
      case Op::atomic: return atomic(id, node);
      case Op::intrinsic:
      case Op::effect: return intrinsic(id, node);
      case Op::ballot:
        return define(id,
                      fmt::format("{}({})", ptx_ballot(dialect_), values_.use(node.operands[0])));
      case Op::shuffle: {
        const auto given = operands(node, 0);
        return define(
            id, dialect_.shuffle(static_cast<Shuffle>(node.detail), values_.concrete(node.type),
                                 given[0], given[1], node.width));
      }
      case Op::barrier: return line(std::string(dialect_.words.barrier) + ";");
      case Op::fence: return line(dialect_.fence() + ";");
      case Op::branch: return branch(node);
      case Op::counted_loop: return counted_loop(id, node);
      case Op::endless_loop:
        line("for (;;) {");
        scope(node.body);
        return line("}");
      case Op::break_loop: return line("break;");
      case Op::continue_loop: return line("continue;");
      case Op::exit_thread: return line("return;");
      default: return define(id, values_.definition(id));
    }
  }

  const Ir& ir_;
  const Usage& usage_;
  Dialect& dialect_;
  Expressions& values_;
  Names& names_;
  const std::string temporary_ = "t";
  std::map<std::pair<int, std::string>, std::size_t> functions_;
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string write_body(const Ir& ir, const Usage& usage, Dialect& dialect, Expressions& expressions,
                       Names& names) {
  return Statements(ir, usage, dialect, expressions, names).write();
}

}  // namespace hone::detail
