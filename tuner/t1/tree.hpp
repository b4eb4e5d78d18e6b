#pragma once

#include <deque>

#include "tuner/t1/expression.hpp"

namespace hone::t1 {

/// How many comprehension variables may be alive at once.
inline constexpr std::size_t most_locals = 16;

struct Node {
  enum class Kind : std::uint8_t {
    constant,
    /// The value at `index` of those given, or of the comprehensions' own.
    variable,
    local,
    negate,
    plus,
    invert,
    logical_not,
    /// `operators[0]` on two children.
    binary,
    /// A chain, with an operator between each two children.
    comparison,
    logical_and,
    logical_or,
    /// The test, and the values for true and false.
    conditional,
    list,
    tuple,
    subscript,
    /// A list, and the bounds of the part to take.
    slice,
    call,
    /// The item, and then its clauses: an `each` sets the local at its `index`, and any other
    /// filters. The comprehension's own `index` is its number of tokens.
    comprehension,
    each
  };

  Kind kind = Kind::constant;
  std::vector<Node> children;
  std::vector<Operator> operators;
  Object constant;
  std::size_t index = 0;
  Builtin function = nullptr;
  int depth = 1;
};

struct Tree {
  Node root;
  std::vector<std::size_t> variables;
  /// What the constants point to.
  std::deque<Setting> settings;
  std::deque<std::vector<Object>> lists;
};

void parse(std::string_view text, const Scope& scope, Tree& tree);

/// The result may point into the tree, the values and the arena.
Object evaluate(const Node& root, std::span<const Object> values, Arena& arena);

}  // namespace hone::t1
