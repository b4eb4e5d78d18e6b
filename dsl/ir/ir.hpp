#pragma once

// The structured IR of one kernel.

#include <array>
#include <string>
#include <vector>

#include "hone/detail/trace.hpp"
#include "hone/dsl/intrinsic.hpp"

namespace hone::detail {

using Id = std::int32_t;
/// Nodes in the order that they run. Constants and arguments are in no body.
using Body = std::vector<Id>;

/// Operands, where they are not just an operator's:
///   load          index [, mask]        store    index, values...
///   atomic        index, values...      shuffle  value, lane
///   declare       initial value         read     declare
///   assign        declare, value        branch   condition
///   counted_loop  begin, end, step      extract  a load or an intrinsic
/// A counted loop's value is its counter.
struct Node {
  Op op = Op::constant;
  Type type = Type::boolean;
  /// A dimension, lane or unroll factor; a Math, Atomic or Shuffle; or a position in the kernel's
  /// arguments or intrinsics.
  int detail = 0;
  /// The elements of a vector access, or the lanes of a shuffle.
  int width = 1;
  int region = -1;
  Cache cache = Cache::normal;
  std::uint64_t bits = 0;
  std::vector<Id> operands;
  Body body, otherwise;
  std::string name;
  Location where;
};

/// Memory that the kernel indexes.
struct Region {
  Storage storage = Storage::global;
  std::string name;
  Type type = Type::f32;
  std::int64_t count = 0;
  int slot = -1;
  /// Whether another region may be the same memory.
  bool aliased = false;
  std::vector<std::uint64_t> values;
};

/// A run-time scalar if it has a slot, else a constant of the plan.
struct NumberArgument {
  std::string name;
  Type type = Type::index;
  int slot = -1;
  std::uint64_t bits = 0;
};

struct IntrinsicUse {
  Spelling spelling;
  std::vector<Type> results;
};

struct Ir {
  std::string name;
  std::array<int, 3> block{1, 1, 1};
  std::array<std::int64_t, 3> grid{1, 1, 1};
  std::vector<Node> nodes;
  Body body;
  std::vector<Region> regions;
  std::vector<NumberArgument> arguments;
  std::vector<IntrinsicUse> intrinsics;

  Node& operator[](Id id) { return nodes[id]; }
  const Node& operator[](Id id) const { return nodes[id]; }
};

constexpr bool is_statement(Op op) { return op >= Op::declare; }
/// Whether the node is part of no body, and so can be used anywhere.
constexpr bool is_floating(Op op) { return op == Op::constant || op == Op::argument; }
constexpr bool is_loop(Op op) { return op == Op::counted_loop || op == Op::endless_loop; }

constexpr bool is_real(Type type) { return type == Type::f32 || type == Type::f64; }
constexpr bool is_integer(Type type) { return type >= Type::i8 && type <= Type::index; }
constexpr bool is_signed(Type type) {
  return type == Type::i8 || type == Type::i16 || type == Type::i32 || type == Type::i64 ||
         type == Type::index;
}

/// Cuts `bits` to an integer type's width, and extends its sign.
std::uint64_t wrap(Type type, std::uint64_t bits);

/// Calls `visit(id)` for each node of the body, and of those nested in it, in program order.
template <class Visit>
void walk(const Ir& ir, const Body& body, const Visit& visit) {
  for (const Id id : body) {
    visit(id);
    walk(ir, ir[id].body, visit);
    walk(ir, ir[id].otherwise, visit);
  }
}

}  // namespace hone::detail
