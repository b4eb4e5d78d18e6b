#pragma once

// The structured IR of one kernel.

#include <array>
#include <string>
#include <vector>

#include "dsl/ir/operations.hpp"
#include "hone/detail/plan_data.hpp"
#include "hone/dsl/intrinsic.hpp"

namespace hone::detail {

using Id = std::int32_t;
/// Nodes in the order that they run. Constants and arguments are in no body.
using Body = std::vector<Id>;

inline constexpr std::size_t max_nesting = 100;
inline constexpr int most_shared_alignment = 1024;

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
  /// Whether another region may be the same memory, or another kernel still be writing it.
  bool aliased = false;
  std::vector<std::uint64_t> values;
  /// Of a shared array: its alignment in bytes if it asks for one, and which lifetime it has.
  int alignment = 0, lifetime = 0;
  /// Whether a buffer's count follows from the plan's symbols.
  bool is_symbolic = false;
};

/// A run-time scalar if it has a slot, else a constant of the plan.
struct NumberArgument {
  std::string name;
  Type type = Type::index;
  int slot = -1;
  std::uint64_t bits = 0;
  int formula = -1;
};

/// The recipe is that of the launch that was traced.
struct TensorMapUse {
  int region = -1;
  TensorRecipe recipe;
};

/// How an operand of a warpgroup's product lies in shared memory: in chunks whose rows have
/// `swizzle` bytes, and which start `chunk_bytes` apart.
struct SharedOperand {
  /// If not, k goes down the rows, and the operand's other axis along them and from chunk to chunk.
  bool k_along_rows = true;
  int swizzle = 0, chunk_bytes = 0;

  bool operator==(const SharedOperand&) const = default;
};

/// One of 64 x `columns` x 16.
struct GroupProduct {
  Type type = Type::bf16;
  int columns = 0;
  SharedOperand a, b;

  bool operator==(const GroupProduct&) const = default;
};

struct IntrinsicUse {
  Spelling spelling;
  std::vector<Type> results;
};

/// A kernel that follows gets its blocks while the one that leads is still running. They wait at
/// their first instruction until it has ended, so only the time between the two is saved.
enum class Succession : std::uint8_t { none, leads, follows };

struct Ir {
  std::string name;
  std::array<int, 3> block{1, 1, 1};
  std::array<std::int64_t, 3> grid{1, 1, 1};
  std::vector<Node> nodes;
  Body body;
  std::vector<Region> regions;
  std::vector<NumberArgument> arguments;
  std::vector<IntrinsicUse> intrinsics;
  /// The blocks of a cluster, which are neighbours in dimension 0.
  int cluster = 1;
  Succession succession = Succession::none;
  /// As in KernelOptions.
  int min_blocks = 0;
  /// Whether each of `grid` follows from the plan's symbols.
  std::array<bool, 3> has_symbolic_grid{};
  std::vector<TensorMapUse> tensor_maps;
  std::vector<GroupProduct> products;
  /// For each lifetime of shared arrays, the one around it. The first is the kernel's own.
  std::vector<int> lifetimes{-1};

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
