#pragma once

// What follows from one launch of a program, whatever the config and the sizes are.

#include <map>

#include "dsl/tiles/program/program.hpp"

namespace hone::tiling {

/// What is known of a subscript.
struct Subscript {
  enum class Form : std::uint8_t {
    /// The same throughout a tile.
    uniform,
    /// The coordinate along `span`, plus `shift` and `terms`, which are uniform.
    shifted,
    general
  };

  Id node = -1;
  Form form = Form::general;
  int span = -1;
  std::int64_t shift = 0;
  /// Each with its sign.
  std::vector<std::pair<Id, int>> terms;
  /// Whether it is a span of the tensor's own axis, and so inside it wherever it takes part.
  bool is_plain = false;
};

/// One operand of a dot.
struct Factor {
  Id node = -1;
  int own_span = -1;
  /// Whether it is a load along its two spans from a tensor that the launch does not write, whose
  /// edge is all that masks it.
  bool is_direct = false;
  /// The statement ahead of which it can be made ready: the dot itself, or a loop that it does not
  /// depend on.
  Id site = -1;
  /// The loop, if it is that of the dot's body and each step's operand can be fetched ahead.
  Id fetched_by = -1;
};

/// A dot whose operands each have a span of their own. Any other is a plain sum of products.
struct Product {
  Id node = -1;
  int depth_span = -1;
  std::array<Factor, 2> factors;
  /// The assignment that adds it to a variable, with the other addend, or -1.
  Id added_by = -1, addend = -1;
  /// Whether that is all that its loop does to the variable.
  bool only_accumulates = false;
  /// The product ahead of it in its loop, if it can be put off until that one's next step has been
  /// started. Else -1.
  Id can_follow = -1;
  /// Whether the loops and branches around it depend on nothing that a tile has computed.
  bool has_known_course = false;
  /// The spans that those depend on.
  SpanSet course_spans = 0;
};

/// A variable of a loop whose steps can be shared out among blocks.
struct Total {
  Id variable = -1;
  /// What combines it with each step's part: `add` or `max`.
  Op op = Op::add;
  /// Of a sum that is first multiplied, as a softmax's is: the factor, and the maximum from whose
  /// old and new value alone that follows.
  Id factor = -1, maximum = -1;
  /// Of a maximum: its new value.
  Id updated = -1;
};

/// The condition of a branch, and the side that is taken.
struct Predicate {
  Id node = -1;
  bool holds = true;
};

class Analysis {
 public:
  /// Throws TraceError, with the user's line, if the launch breaks a rule.
  Analysis(const Program& analysed, int position);

  const Program& program;
  const LaunchInfo& launch;
  /// The loads, stores, reductions and products, each in the program's order.
  std::vector<Id> loads, stores, reductions;
  std::vector<Product> products;
  /// All that the launch uses, but for those of `each`.
  SpanSet tile_spans = 0;
  /// The loop that only keeps totals, if the launch is only that and what follows it. Else -1.
  Id summing_loop = -1;
  std::vector<Total> totals;
  /// The sets of spans that need a layout. Those of the products' results come first.
  std::vector<SpanSet> families;
  /// The anchors that are used in another family than their own.
  std::vector<Id> moved;
  /// About how many instructions an element takes.
  int operations_per_element = 0;
  /// A whole span that can be walked in pieces, since nothing is kept along it. Else -1.
  int streamable = -1;
  /// Whether the blocks of a cluster can each take a part of it, and whether further launches can.
  bool can_be_cut = false, can_be_split = false;

  /// The spans along which a node's value differs within a tile.
  [[nodiscard]] SpanSet spans(Id id) const { return depends_[id] & ~each_; }
  /// Those of `each` too.
  [[nodiscard]] SpanSet depends(Id id) const { return depends_[id]; }
  /// Whether it comes from a variable, a reduction, a dot or a tensor that the launch writes.
  [[nodiscard]] bool has_state(Id id) const { return has_state_[id]; }
  /// The loop or branch, or the launch, whose body holds the node.
  [[nodiscard]] Id parent(Id id) const { return parents_[id]; }
  [[nodiscard]] int uses(Id id) const { return uses_[id]; }
  /// Those that are dealt out to blocks, but for those of `each`.
  [[nodiscard]] SpanSet dealt_spans() const;
  /// Those of the bounds of a stepped span's loop.
  [[nodiscard]] SpanSet bound_spans(int span) const;
  [[nodiscard]] const std::vector<Subscript>& subscripts(Id access) const {
    return subscripts_.at(access);
  }
  /// Whether the launch writes it, or what may be the same memory.
  [[nodiscard]] bool is_written(int tensor) const;
  [[nodiscard]] bool is_same_memory(int tensor, int other) const;
  /// Null if the node is no product.
  [[nodiscard]] const Product* product(Id node) const;
  /// Whether the node is in that statement, at any depth.
  [[nodiscard]] bool is_inside(Id node, Id statement) const;
  /// Calls `visit` once for the node and for each value that it is computed from.
  void for_cone(Id node, const std::function<void(Id)>& visit) const;
  /// The same, but not past a node for which it returns false.
  void visit_operands(Id node, const std::function<bool(Id)>& goes_on) const;
  /// The same, but not past an anchor.
  void for_leaves(Id node, const std::function<void(Id)>& visit) const;

  /// An anchor is computed where it stands, and kept. Any other value is computed where it is used,
  /// in the layout of that use.
  [[nodiscard]] bool is_anchor(Id id) const;
  /// The position of the family that holds values with these spans.
  [[nodiscard]] int family_of(SpanSet set) const;
  /// The spans over which a statement or an anchor is computed.
  [[nodiscard]] SpanSet working_spans(Id id) const;
  /// What a statement or an anchor computes over those: its operands, predicates and bounds.
  [[nodiscard]] std::vector<Id> inputs_of(Id id) const;
  /// Those of the branches around it, and of these the ones that differ within a tile.
  [[nodiscard]] std::vector<Predicate> conditions_of(Id id) const;
  [[nodiscard]] std::vector<Predicate> predicates_of(Id id) const;
  /// The reduction, and those after it that can be computed and exchanged with it.
  [[nodiscard]] std::vector<Id> reductions_with(Id first) const;
  /// What a reduction, or a dot that is no product, combines with.
  [[nodiscard]] Op combiner_of(Id id) const {
    return program[id].op == Op::dot ? Op::add : static_cast<Op>(program[id].bits);
  }
  /// Whether a loop of `steps` has bounds that depend on this span.
  [[nodiscard]] bool bounds_a_loop(int span) const;
  /// Whether the least and the greatest of a bound are at the two ends of its tile.
  [[nodiscard]] bool is_monotone(Id node) const;
  /// Whether both can run, for one tile, with the first ahead of the second.
  [[nodiscard]] bool precedes(Id first, Id second) const;

 private:
  // analysis.cpp
  void index_nodes(const Body& body, Id owner);
  bool infer(const Body& body, SpanSet conditions);
  [[nodiscard]] Subscript subscript_of(Id node, int axis) const;

  // divisions.cpp
  void find_summing_loop();
  [[nodiscard]] std::optional<Total> total_of(Id assignment) const;
  [[nodiscard]] bool follows_from_maximum(Id factor, const Total& maximum) const;
  void find_streamable();

  // products.cpp
  void add_product(Id dot);
  [[nodiscard]] Factor factor_of(Id dot, Id node) const;
  void find_accumulation(Product& product) const;
  void find_leader(Product& product) const;

  // families.cpp
  void find_anchored_loads();
  void find_families();

  // rules.cpp
  void check(const Body& body, SpanSet conditions, SpanSet loops) const;
  void check_store(Id id, SpanSet conditions, SpanSet loops) const;
  void check_along(Id id) const;
  void check_kept(Id assignment) const;
  void check_order() const;
  void check_in_place() const;
  /// The spans of which the store's conditions leave one position, given those that it reaches.
  [[nodiscard]] SpanSet singled_out(Id store, SpanSet reached) const;
  [[nodiscard]] std::string describe(SpanSet set) const;

  SpanSet each_ = 0;
  std::vector<SpanSet> depends_;
  std::vector<bool> has_state_, is_anchored_load_;
  std::vector<Id> parents_, order_;
  std::vector<int> uses_;
  std::map<Id, std::vector<Subscript>> subscripts_;
};

}  // namespace hone::tiling
