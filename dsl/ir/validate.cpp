#include <fmt/format.h>

#include <algorithm>

#include "dsl/ir/passes.hpp"
#include "hone/dsl/error.hpp"

namespace hone::detail {
namespace {

using Gives = Operation::Gives;

class Validator {
 public:
  explicit Validator(const Ir& ir) : ir_(ir), status_(ir.nodes.size()) {}

  void visit(const Body& body, bool in_loop) {
    for (const Id id : body) {
      const Node& node = ir_.nodes.at(id);
      expect(status_[id] == Status::unseen, node, "is in the kernel twice");
      expect(!is_floating(node.op), node, "belongs in no body");
      check_operands(node);
      check_result(node);
      check_memory(node);
      check_control(node, in_loop);
      // A loop's counter is for its body alone, and any other value for what follows it.
      status_[id] = is_loop(node.op) ? Status::in_scope : Status::out_of_scope;
      visit(node.body, in_loop || is_loop(node.op));
      visit(node.otherwise, in_loop);
      status_[id] = is_loop(node.op) ? Status::out_of_scope : Status::in_scope;
    }
    for (const Id id : body) status_[id] = Status::out_of_scope;
  }

 private:
  enum class Status : std::uint8_t { unseen, in_scope, out_of_scope };

  void expect(bool holds, const Node& node, const char* otherwise) const {
    if (holds) return;
    throw InternalError(fmt::format("{}:{}: a bug in hone: in the kernel '{}', this {} {}",
                                    node.where.file, node.where.line, ir_.name,
                                    operation(node.op).name, otherwise));
  }

  [[nodiscard]] bool fits(char letter, const Node& operand, const Node& node) const {
    if ((operand.op == Op::declare) != (letter == 'v')) return false;
    if (letter == 'a') return true;
    const bool wants_address = std::string_view("rwxb").find(letter) != std::string_view::npos;
    if ((operand.op == Op::address) != wants_address) return false;
    switch (letter) {
      case 'n': return operand.type == Type::i32;
      case 'u': return operand.type == Type::u32;
      case 'b': return operand.type == Type::u64;
      case 'v':
      case '=': return operand.type == node.type;
      case '~': return operand.type == ir_[node.operands[0]].type;
      case '?': return operand.type == Type::boolean;
      case 'i': return operand.type == Type::index;
      default: return true;
    }
  }

  void check_operands(const Node& node) const {
    const Operation& row = operation(node.op);
    const auto& [letters, least, most] = row.takes;
    expect(node.operands.size() >= least && node.operands.size() <= most, node,
           "has the wrong number of operands");
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const Node& operand = ir_.nodes.at(node.operands[i]);
      expect(is_floating(operand.op) || status_[node.operands[i]] == Status::in_scope, node,
             "uses a value that is not in scope");
      expect(operation(operand.op).gives != Gives::nothing, node,
             "uses a statement that has no value");
      expect(fits(row.takes.at(i), operand, node), node, "has an operand of the wrong type");
      expect((parts_of(operand) > 0) == (node.op == Op::extract), node,
             "takes a vector for a value, or a value for a vector");
    }
    if (!row.has_rules()) return;
    const Type first = ir_[node.operands[0]].type;
    expect(row.rule_for(first) != nullptr && (!is_storage(first) || letters[0] == '*'), node,
           "is not defined for its operands' type");
  }

  /// The values that can be extracted from it.
  [[nodiscard]] int parts_of(const Node& node) const {
    if (node.op == Op::intrinsic || node.op == Op::effect)
      return int(ir_.intrinsics.at(node.detail).results.size());
    return gives_vector(node.op) && node.width > 1 ? node.width : 0;
  }

  void check_result(const Node& node) const {
    const Gives gives = operation(node.op).gives;
    expect((gives != Gives::boolean || node.type == Type::boolean) &&
               (gives != Gives::index || node.type == Type::index),
           node, "has the wrong type");
    if (node.op != Op::extract) return;
    expect(node.detail >= 0 && node.detail < parts_of(ir_[node.operands[0]]), node,
           "is past the end of its vector");
  }

  void check_memory(const Node& node) const {
    const bool stores = writes(node.op, state::memory);
    const bool has_region = node.region >= 0 && node.region < std::ssize(ir_.regions);
    expect(has_region == (stores || reads(node.op, state::memory)), node,
           "needs a region if it accesses memory, and only then");
    expect(!stores || ir_.regions[node.region].storage != Storage::constant, node,
           "writes to a table");
    expect(node.op != Op::store || std::ssize(node.operands) == node.width + 1, node,
           "needs a value for each element");
  }

  void check_control(const Node& node, bool in_loop) const {
    expect((node.body.empty() || writes(node.op, state::scope)) &&
               (node.otherwise.empty() || node.op == Op::branch),
           node, "cannot have that body");
    expect(in_loop || (node.op != Op::break_loop && node.op != Op::continue_loop), node,
           "is outside any loop");
  }

  const Ir& ir_;
  std::vector<Status> status_;
};

}  // namespace

void validate(const Ir& ir) { Validator(ir).visit(ir.body, false); }

}  // namespace hone::detail
