#pragma once

// The pure operations, over many threads at once.

#include "dsl/check/program.hpp"

namespace hone::checker {

/// `wrap` for one type, without a branch.
class Wrapping {
 public:
  explicit Wrapping(Type type)
      : mask_(~Word{0} >> (64 - 8 * size_of(type))),
        sign_(detail::is_signed(type) ? mask_ / 2 + 1 : 0) {}
  Word operator()(Word bits) const { return ((bits & mask_) ^ sign_) - sign_; }

 private:
  Word mask_, sign_;
};

/// One operation in some threads.
struct Operation {
  Op op;
  /// The function of `Op::math`.
  int detail;
  /// Of the first operand, and of the result.
  Type from, to;
  /// What C leaves undefined gives what this back end's devices usually do.
  Backend backend;
  std::span<const Lane> lanes;
  Register result, a, b, c;
};

/// An integer division by zero gives zero.
void evaluate(const Operation& operation);

/// What an atomic leaves in an element that held `old`.
Word updated(detail::Atomic kind, Type type, Word old, Word first, Word second);

}  // namespace hone::checker
