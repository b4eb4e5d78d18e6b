#pragma once

// Branches and loops that run on the device. Host `if` and `for` run once, while tracing.

#include "hone/dsl/value.hpp"

namespace hone {

/// What `when` returns.
class Branch {
 public:
  explicit Branch(detail::Operand branch) : branch_(branch) {}

  /// Records what the other threads do.
  template <class Body>
  void otherwise(Body&& body, Location where = Location::current()) && {
    detail::open_otherwise({branch_.trace, branch_.node, where});
    std::forward<Body>(body)();
    detail::close_branch(where);
  }

 private:
  detail::Operand branch_;
};

/// Records `body` for the threads where the condition holds. Throws if the body records nothing.
template <class Body>
Branch when(Value<bool> condition, Body&& body) {
  const detail::Operand branch = detail::open_branch(condition.operand());
  std::forward<Body>(body)();
  detail::close_branch(branch.where);
  return Branch(branch);
}

/// Asks the device's compiler to unroll a loop this many times. 0 leaves it to the compiler.
struct Unroll {
  int factor = 0;
};

/// A counted device loop, for a range-based `for`. The body is traced once.
class Range {
 public:
  class Iterator {
   public:
    explicit Iterator(Range& range) : range_(&range) {}
    Index operator*() const { return Index(range_->counter_); }
    void operator++() { range_->close(); }
    bool operator!=(std::nullptr_t) const { return range_->open_; }

   private:
    Range* range_;
  };

  Range(detail::Operand begin, detail::Operand end, detail::Operand step, Unroll unroll,
        std::string_view name = {})
      : begin_(begin), end_(end), step_(step), unroll_(unroll), name_(name) {}
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() {
    if (open_) detail::abandon_loop(begin_.where);
  }

  /// The same loop, whose counter the generated source will call `name`.
  [[nodiscard]] Range named(std::string_view name) const {
    return {begin_, end_, step_, unroll_, name};
  }

  Iterator begin() {
    counter_ = detail::open_counted_loop(begin_, end_, step_, unroll_.factor);
    open_ = true;
    if (!name_.empty()) detail::give_name(counter_, name_);
    return Iterator(*this);
  }
  static std::nullptr_t end() { return nullptr; }

 private:
  void close() {
    open_ = false;
    detail::close_loop();
  }

  detail::Operand begin_, end_, step_, counter_;
  Unroll unroll_;
  std::string name_;
  bool open_ = false;
};

/// Counts from `begin` up to, not including, `end`. Both are read once. The step must be positive,
/// or a negative constant to count down.
inline Range range(Index begin, Index end, Index step = 1, Unroll unroll = {}) {
  return {begin.operand(), end.operand(), step.operand(), unroll};
}

/// Counts from 0 up to, not including, `end`.
inline Range range(Index end, Unroll unroll = {}) {
  const Location where = end.operand().where;
  return {Index(0, where).operand(), end.operand(), Index(1, where).operand(), unroll};
}

/// Leaves the innermost device loop.
inline void break_loop(Location where = Location::current()) {
  detail::record_statement(detail::Op::break_loop, where);
}

/// Starts the next round of the innermost device loop.
inline void continue_loop(Location where = Location::current()) {
  detail::record_statement(detail::Op::continue_loop, where);
}

/// Ends the thread.
inline void exit_thread(Location where = Location::current()) {
  detail::record_statement(detail::Op::exit_thread, where);
}

/// Runs `body` for as long as `condition()`, which is computed before each round, holds.
template <std::invocable Condition, class Body>
void loop_while(Condition&& condition, Body&& body, Location where = Location::current()) {
  detail::open_endless_loop(where);
  const Value<bool> goes_on(std::forward<Condition>(condition)(), where);
  when(!Value<bool>(goes_on, where), [&] { break_loop(where); });
  std::forward<Body>(body)();
  detail::close_loop();
}

}  // namespace hone
