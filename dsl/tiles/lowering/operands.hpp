#pragma once

// The operands of products in shared memory, and how a block's own threads fill them.

#include "dsl/tiles/lowering/course.hpp"
#include "hone/hardware/shared.hpp"

namespace hone::tiling {

class OperandBuffer {
 public:
  OperandBuffer(const Arrangement& arrangement, const Multiplication& own, int own_side);

  const Multiplication& multiplication;
  const int side;
  const Factor& factor;
  const Feed feed;
  const Type type;
  const bool has_depth_along_rows;
  /// As it is stored: the span that goes down its rows, and the one that runs along them.
  const int row_span, col_span;
  const int rows, cols, copies;
  /// It is swizzled for tensor cores. For `fma` its rows are padded instead.
  detail::SwizzledShape shape;
  detail::MemoryHandle memory;
  /// The copy that the product is to read.
  Operand current;

  /// The index of an element of the current copy.
  [[nodiscard]] Index at(const Index& own, const Index& depth) const;
  /// The same for a warpgroup's product. Its position along its own span is `first + own`.
  [[nodiscard]] detail::SharedMatrix matrix(const Index& first, int own, int depth) const;

  /// Computes the operand for the present starts. Each of the results writes some of it to the
  /// copy.
  std::vector<std::function<void()>> fill(Evaluator& evaluator, const Index& copy) const;
  /// Whether `fetch` can bring it without registers.
  [[nodiscard]] bool can_fetch(const Arrangement& arrangement) const;
  /// As `fill`, by asynchronous copies. Unless it `is_wanted`, they read nothing.
  std::vector<std::function<void()>> fetch(Evaluator& evaluator, const Index& copy,
                                           const Condition& is_wanted) const;

 private:
  [[nodiscard]] Index stored_at(const Index& row, const Index& col, const Index& copy) const;
  /// Where a thread's element goes, and whether it is the one to put it there.
  [[nodiscard]] std::pair<Index, Condition> place(Spot spot, const Index& copy) const;

  /// The length of the rows if they are padded, else 0.
  int pitch_ = 0;
  Layout filling_;
};

/// Where the operand's elements count in its product. Empty if it is zero elsewhere already. It
/// prepares the operand for the layout.
std::function<Condition(Spot)> depth_mask(Evaluator& evaluator, const Multiplication& own, int side,
                                          const Layout& layout);

/// Keeps the operands that one loop fetches ahead on their way.
class Pipeline {
 public:
  /// Starts the first steps.
  Pipeline(Evaluator& evaluator, int span, Stretch stretch, std::vector<OperandBuffer*> buffers);

  /// Waits for the first step, and keeps what `read` gives in `carried`. If that is anything, the
  /// product calls `turn` in each step, and leaves the same of the next step there.
  void carry(const std::function<Operands()>& read);
  Operands carried;

  void begin_step();
  /// Issues this share of the step's copies that are left, so that they go between its products.
  void advance(int one_in);
  /// Makes the next step's copies the current ones. Nothing reads this step's any more.
  void turn();
  void end_step();
  void finish();

 private:
  void complete();
  void take(const Index& stage);
  void queue(bool asynchronously, const Index& start, const Index& copy);

  Evaluator& evaluator_;
  int span_;
  Stretch stretch_;
  std::vector<OperandBuffer*> buffers_;
  bool fetches_ = false;
  Var<std::int32_t> stage_{"stage", 0};
  std::vector<std::function<void()>> copies_, writes_;
};

/// Makes what the threads have written to operands visible to the block's products.
void publish_operands(const Evaluator& evaluator);

}  // namespace hone::tiling
