#pragma once

// What hone knows of each operation. The rows are in hone/detail/operations.def.

#include "dsl/ir/words.hpp"
#include "hone/detail/trace.hpp"

namespace hone::detail {

/// What an operation may read or write, besides its operands and its result.
namespace state {
enum : std::uint8_t {
  variables = 1U << 0U,
  /// The node's region.
  memory = 1U << 1U,
  /// Which thread of the block this is.
  position_in_block = 1U << 2U,
  /// The values of the other threads of a sub-group.
  lanes = 1U << 3U,
  /// The order between the accesses of different threads.
  order = 1U << 4U,
  /// Whether and how often the node's own bodies run.
  scope = 1U << 5U,
  /// Whether the statements after it run.
  flow = 1U << 6U
};
}  // namespace state

/// C's levels of precedence, loosest first.
enum class Level : std::uint8_t {
  conditional,
  logical,
  bitwise,
  comparison,
  additive,
  multiplicative,
  unary,
  primary
};

/// Of the first operand and of the result.
struct Types {
  Type from, to;
  /// See BackendTraits. It matters only where C leaves a shift undefined.
  bool shifts_wrap = false;

  [[nodiscard]] int width() const { return 8 * size_of(from); }
};

/// One operation in some threads. The registers of operands that it lacks repeat another's.
struct Batch {
  Types types;
  std::span<const Lane> lanes;
  Register result, a, b, c;
};

/// How the host computes an operation on operands of each of these types.
template <class... T>
struct Arithmetic {
  std::array<void (*)(const Batch&), sizeof...(T)> by_type{};
};

struct Operation {
  /// A letter for each operand, of which the last may repeat:
  ///   =  the node's own type    ~  the first operand's type    *  any type
  ///   ?  a boolean              i  an index                    v  a variable of the node's type
  ///   n  an i32                 u  a u32                       a  a value or an address
  ///   r, w, x  an address that is read, written, or both       b  the address of a barrier
  struct Takes {
    constexpr Takes(const char* letters = "") : types(letters), least(types.size()), most(least) {}
    constexpr Takes(const char* letters, std::size_t at_least, std::size_t at_most)
        : types(letters), least(at_least), most(at_most) {}

    std::string_view types;
    std::size_t least, most;

    [[nodiscard]] char at(std::size_t i) const { return types[std::min(i, types.size() - 1)]; }
  };
  enum class Gives : std::uint8_t { own_type, boolean, index, nothing };
  /// The threads that must all reach it, or none of them.
  enum class Together : std::uint8_t { thread, warp, warpgroup, block, cluster };
  /// What says that an asynchronous operation is done: a barrier's phase, or the wait for its kind
  /// of group. Until then it owns the memory behind its addresses.
  enum class Ending : std::uint8_t { at_once, phase, copies, stores, products };
  /// C's operator, or at the level `primary` its function for doubles. Each dialect names the
  /// functions for integers.
  struct Syntax {
    std::string_view text;
    Level level = Level::primary;
  };

  std::string_view name;
  /// Whether its nodes are part of no body, and so can be used anywhere.
  bool floating = false;
  Takes takes;
  Gives gives = Gives::own_type;
  /// Sets of `state`.
  unsigned reads = 0, writes = 0;
  Syntax c;
  /// Of this many operands, from the first, only the low 32 bits matter to those of the result.
  std::size_t modular = 0;
  /// Whether every device gives what the host does, with this as the last operand. Null for never.
  bool (*folds)(Types types, Word last) = nullptr;
  /// Null for types that it does not take. Booleans and storage types count as unsigned integers.
  Arithmetic<std::uint64_t, std::int64_t> integers;
  Arithmetic<float, double> reals;
  Together together = Together::thread;
  Ending ends_at = Ending::at_once;
  /// What a device must have for it, or null.
  bool DeviceInfo::Features::* needs = nullptr;

  [[nodiscard]] auto rule_for(Type first_operand) const {
    return is_real(first_operand) ? reals.by_type[first_operand == Type::f64 ? 1 : 0]
                                  : integers.by_type[is_signed(first_operand) ? 1 : 0];
  }
  [[nodiscard]] bool has_rules() const {
    return rule_for(Type::u32) != nullptr || rule_for(Type::f32) != nullptr;
  }
  [[nodiscard]] bool is_infix() const { return c.level < Level::unary; }
};

/// In the order of Op.
extern const std::span<const Operation> operations;

inline const Operation& operation(Op op) { return operations[static_cast<std::size_t>(op)]; }

inline bool reads(Op op, unsigned states) { return (operation(op).reads & states) != 0; }
inline bool writes(Op op, unsigned states) { return (operation(op).writes & states) != 0; }
/// A statement keeps its place. Values between two statements may be merged and reordered.
inline bool is_statement(Op op) { return operation(op).writes != 0; }
inline bool is_floating(Op op) { return operation(op).floating; }
constexpr bool is_loop(Op op) {
  return op == Op::counted_loop || op == Op::endless_loop || op == Op::each_step;
}
/// Whether its result has `width` elements.
constexpr bool gives_vector(Op op) { return op == Op::load || op == Op::load_matrices; }
/// Whether its first operand is an index, at which it accesses its region.
constexpr bool is_access(Op op) { return op == Op::load || op == Op::store || op == Op::atomic; }

/// Computes an operation that has rules. An integer division by zero gives zero.
inline void evaluate(Op op, const Batch& batch) { operation(op).rule_for(batch.types.from)(batch); }
/// The same for one thread, and one or two operands.
Word evaluate(Op op, Types types, Word first, Word last);

}  // namespace hone::detail
