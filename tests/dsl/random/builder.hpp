#pragma once

#include <functional>

#include "tests/dsl/random/program.hpp"

namespace hone::test::programs {

/// Builds a program and runs it on the host as it grows, so that no step is ever undefined.
class Builder {
 public:
  /// Stands for a step that was refused. A step that uses it is refused too.
  static constexpr int refused = -1;

  explicit Builder(std::uint64_t seed) { program_.seed = seed; }

  Bits random();
  int below(int limit) { return int(random() % limit); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(int(choices.size()))];
  }

  /// Returns the step's position, unless some thread's result would be undefined.
  int add(Step step);
  /// An operation whose type follows from its operands.
  int apply(Kind kind, const std::vector<int>& operands);
  int cast(Type to, int value) { return add({Kind::cast, to, {value}}); }
  int constant(Type type, Bits bits) { return add({Kind::constant, type, {}, bits}); }
  /// Each thread's element of a random row of an input, cast if no buffer can hold the type.
  int load(Type type);
  void output(int value);
  /// Adds a branch or a loop. Each body must add a statement, and is given the step's position.
  void nest(const Step& step, const std::function<void(int)>& body,
            const std::function<void(int)>& otherwise = {});

  [[nodiscard]] Type type(int step) const { return program_.steps.at(step).type; }
  /// Every value that a step has had. For a loop, that includes the one that ended it.
  [[nodiscard]] const std::vector<Bits>& seen(int step) const { return seen_.at(step); }
  [[nodiscard]] const Program& program() const { return program_; }

 private:
  bool run_from(int first);
  bool run(int first, int end, int thread);
  bool run_loop(int position, int thread);
  [[nodiscard]] std::optional<Bits> value_of(const Step& step, int thread) const;

  Program program_;
  std::vector<std::vector<Bits>> seen_;
  std::uint64_t draws_ = 0;
  int depth_ = 0;
};

}  // namespace hone::test::programs
