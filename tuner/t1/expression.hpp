#pragma once

// The subset of Python in T1 files. It can compute with numbers, strings and lists, and do nothing
// else. docs/hand-written.md has its limits.

#include <map>
#include <memory>

#include "tuner/t1/value.hpp"

namespace hone::t1 {

/// What names mean. A variable hides a constant.
struct Scope {
  std::vector<std::string> variables;
  std::map<std::string, Setting, std::less<>> constants;
  std::map<std::string, std::vector<Setting>, std::less<>> lists;
  /// What a name means as the only argument of `min` or `max`: a parameter's values.
  std::map<std::string, std::vector<Setting>, std::less<>> choices;
};

struct Tree;

/// Copies are cheap, and may be evaluated on many threads. Everything throws UsageError.
class Expression {
 public:
  Expression(std::string_view text, const Scope& scope);

  /// The positions in the scope of the variables that it reads. Their values are given in this
  /// order.
  [[nodiscard]] const std::vector<std::size_t>& variables() const;

  [[nodiscard]] bool holds(std::span<const Object> values = {}) const;
  [[nodiscard]] Setting value(std::span<const Object> values = {}) const;
  /// A single value counts as a list of one.
  [[nodiscard]] std::vector<Setting> list() const;
  [[nodiscard]] const Tree& tree() const { return *tree_; }

 private:
  std::shared_ptr<const Tree> tree_;
};

}  // namespace hone::t1
