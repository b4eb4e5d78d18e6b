#pragma once

// When each product's operands are brought, and when its sums may be touched.

#include <deque>

#include "dsl/tiles/lowering/boxes.hpp"

namespace hone::tiling {

class Products {
 public:
  /// Every thread of the block records this, the producer's too.
  explicit Products(Evaluator& evaluator);

  void prefetch() const;
  /// With `wgmma`, the thread's warpgroup. The producer's is the last.
  [[nodiscard]] Index group() const { return Index(group_); }
  void begin_role();
  /// The producer's part of a body: its loops and branches, and the loads in them.
  void produce(const Body& body);

  /// Whether products add to the variable, which then is an Array.
  [[nodiscard]] bool add_to(Id variable) const;
  /// Whether a product overwrites it before anything reads it.
  [[nodiscard]] bool overwrite(Id variable) const;

  /// Records a loop, with the operands that do not change in it brought first.
  void around_loop(Id loop, const std::function<void()>& record);
  /// Records a loop of `steps`, with its operands on their way ahead of it.
  void walk(Id loop, const std::function<void()>& body);
  /// Adds the product to an Array, or else overwrites that.
  void run(const Product& product, detail::MemoryHandle sums, bool adds);

 private:
  struct Loop {
    Stretch stretch;
    std::optional<Pipeline> pipeline;
    /// The sums of products that stay in flight from one step to the next.
    std::vector<std::pair<const Multiplication*, detail::MemoryHandle>> in_flight;
  };

  [[nodiscard]] OperandBuffer& buffer(const Multiplication& own, int side);
  [[nodiscard]] bool starts_sums(const Product& product) const;
  /// Readies the operands whose site this is.
  void bring(Id site);
  void hand_back(Id site, int age, const Condition& condition = true) const;

  Evaluator& evaluator_;
  const Geometry& geometry_;
  const Analysis& analysis_;
  /// Two for each multiplication.
  std::deque<OperandBuffer> buffers_;
  std::deque<Channel> channels_;
  std::map<Id, Loop> loops_;
  Operand group_;
};

}  // namespace hone::tiling
