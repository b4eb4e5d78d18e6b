#pragma once

// The structured IR of one kernel.

#include <array>
#include <string>
#include <vector>

#include "dsl/ir/operations.hpp"
#include "hone/dsl/intrinsic.hpp"

namespace hone::detail {

using Id = std::int32_t;
/// Nodes in the order that they run. Constants and arguments are in no body.
using Body = std::vector<Id>;

inline constexpr std::size_t max_nesting = 100;

/// hone/detail/operations.def says what each operation makes of the operands, `detail` and `width`.
struct Node {
  Op op = Op::constant;
  Type type = Type::boolean;
  int detail = 0;
  int width = 1;
  int region = -1;
  Cache cache = Cache::normal;
  std::uint64_t bits = 0;
  std::vector<Id> operands;
  Body body, otherwise;
  std::string name;
  Location where;
  /// Whether this arithmetic on 32-bit indices may overflow, which a signed `int` must not.
  bool wraps = false;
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
