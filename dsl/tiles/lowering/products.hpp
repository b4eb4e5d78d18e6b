#pragma once

// When each product's operands are brought, and when its sums may be touched.

#include <deque>

#include "dsl/tiles/lowering/boxes.hpp"
#include "dsl/tiles/lowering/overlap.hpp"

namespace hone::tiling {

class Products {
 public:
  /// Every thread of the block records this, the producer's too.
  explicit Products(Evaluator& evaluator);

  void prefetch() const;
  /// With `wgmma`, the thread's warpgroup. The producer's is the last.
  [[nodiscard]] Index group() const { return Index(group_); }
  void begin_role();
  [[nodiscard]] Turns turns() const { return {geometry_.schedule, group_}; }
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
  /// Whether it is a read, in the loop of the product that lags, of that product's variable.
  [[nodiscard]] bool reads_lagging(Id read) const;
  /// Waits for the last step's part of the product that lags, and so frees its variable.
  void catch_up();

 private:
  struct Loop {
    Stretch stretch;
    std::optional<Pipeline> pipeline;
    /// The sums of products that stay in flight from one step to the next.
    std::vector<std::pair<const Multiplication*, detail::MemoryHandle>> in_flight;
  };

  struct Lag {
    const Multiplication& multiplication;
    KeptWords words;
    detail::MemoryHandle sums;
    /// Whether an earlier step has left words.
    bool is_due = false;
  };

  void walk_with_lag(int span, const Stretch& stretch, const std::function<void()>& step);
  void start_lagging(Lag& lag);
  void finish_lagging(const Lag& lag) const;
  [[nodiscard]] Index position_of_group() const;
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
  std::unique_ptr<Lag> lag_;
  /// Nothing arrives at it, so a wait for the parity 1 returns at once.
  std::optional<hardware::Barriers> always_open_;
  Operand group_;
};

}  // namespace hone::tiling
