#pragma once

// What keeps the tensor cores busy while threads compute between the two products of a step.

#include "dsl/tiles/lowering/multiply.hpp"

namespace hone::tiling {

/// The A of a product that is put off until its loop's next step.
class KeptWords {
 public:
  KeptWords(const Arrangement& arrangement, const OperandBuffer& a);

  void keep(const HeldWords& words);
  [[nodiscard]] HeldWords read() const;

 private:
  Operands variables_;
  std::vector<HeldWords::key_type> places_;
};

/// Lets the warpgroups start their products one after the other, so that the others compute
/// meanwhile. Without `turns` it does nothing.
class Turns {
 public:
  Turns(const Schedule& schedule, Operand group);

  /// Each warpgroup calls these ahead of the block's first tile, and after its last.
  void begin() const;
  void finish() const;

  void take() const;
  void pass() const;

 private:
  int groups_;
  Operand group_;
};

}  // namespace hone::tiling
