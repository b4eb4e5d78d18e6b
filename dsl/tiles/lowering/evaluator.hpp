#pragma once

// Computes a program's values, element by element, where they are first needed.

#include "dsl/tiles/lowering/exchange.hpp"

namespace hone::tiling {

class Evaluator {
 public:
  /// What is computed while one is alive is forgotten with it. One goes with each device scope, and
  /// with each move of a span's start.
  class Scope {
   public:
    explicit Scope(Evaluator& evaluator)
        : evaluator_(evaluator), mark_(evaluator.learned_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Evaluator& evaluator_;
    std::size_t mark_;
  };

  struct Element {
    Index offset;
    /// Whether it is inside the tensor.
    Condition exists;
  };

  Evaluator(const Arrangement& arranged, Exchange& exchanging)
      : arrangement(arranged), exchange(exchanging) {}

  const Arrangement& arrangement;
  const Analysis& analysis = arrangement.analysis;
  const Program& program = arrangement.program;
  Exchange& exchange;
  /// For the loads that are recorded from now on, if they are whole vectors.
  Cache cache = Cache::normal;

  /// Where the tile starts along a span. It is a multiple of the span's extent.
  void set_start(int span, const Index& start) { starts_[span] = start.operand(); }
  [[nodiscard]] Index start(int span) const {
    return starts_[span].node < 0 ? Index(0) : Index(starts_[span]);
  }
  /// Says that all of the tile at the present start takes part, or with false that it may not.
  void set_interior(int span, bool is_so) { interiors_[span] = is_so ? starts_[span] : Operand{}; }
  [[nodiscard]] Index size(int span) const {
    return arrangement.surroundings.size(program, program.spans[span].axis);
  }

  /// Keeps an anchor, whose elements come in the order of `slots_of`.
  void hold(Id anchor, const Layout& layout, const Operands& values);
  /// Brings the anchors behind these nodes to the layout. Every thread must come here.
  void prepare(const std::vector<Id>& nodes, const Layout& layout);

  // The nodes that these take have been prepared for the layout.

  Operand value(Id id, Spot spot);
  /// Of a node that is the same throughout the tile.
  Operand uniform(Id id) { return value(id, {&point_}); }
  /// Of a node with no state, at one position along its only span.
  Operand value_at(Id id, int span, const Index& position);
  /// Two neighbours of 16 bits in a word, each of which is zero unless its condition holds.
  Value<std::uint32_t> pair(Id id, std::array<Spot, 2> spots,
                            const std::array<Condition, 2>& conditions);
  /// In the order of `slots_of`, and also where the node lacks some of the spans.
  Operands all(Id id, const Layout& layout, SpanSet set);

  /// Whether the element is in the tile and ahead of the axis's end.
  Condition is_inside(int span, Spot spot);
  /// The same, and within the bounds of the span's loop.
  Condition takes_part(int span, Spot spot);
  Condition meets(const std::vector<Predicate>& predicates, Spot spot);
  Element locate(Id access, Spot spot);

 private:
  using Key = std::tuple<Id, const Layout*, int>;

  [[nodiscard]] Key key(Id id, Spot spot) const;
  Operand learn(const Key& key, Operand value);
  Operand compute(Id id, Spot spot);
  /// With the rest of its vector.
  Operand load_element(Id access, Spot spot);
  Index thread_position(int span, const Layout& layout);
  [[nodiscard]] bool ends_with_a_tile(int span, const Layout& layout) const;
  [[nodiscard]] bool is_interior(int span) const {
    return interiors_[span].node >= 0 && interiors_[span].node == starts_[span].node;
  }

  Layout point_{{Layout::Digit{}}, {}};
  std::array<Operand, 64> starts_{}, interiors_{};
  std::map<Key, Operand> known_;
  std::vector<Key> learned_;
  std::map<Id, const Layout*> homes_;
};

/// Stores a run of a node's elements at once, as zeros where `keeps` does not hold. What is
/// computed for that is recorded now, and the store itself when the result is called.
std::function<void()> vector_store(Evaluator& evaluator, Id id, const std::vector<Spot>& run,
                                   detail::MemoryHandle memory, const Index& index,
                                   const std::function<Condition(Spot)>& keeps = {});

/// The slots of a value with these spans, in runs of `width` neighbours along one of them.
std::vector<std::vector<Spot>> runs_of(const Layout& layout, SpanSet set, int span, int width);

}  // namespace hone::tiling
