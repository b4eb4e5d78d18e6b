#pragma once

#include "dsl/emit/dialect.hpp"
#include "dsl/ir/usage.hpp"

namespace hone::detail {

/// Writes values as C expressions.
class Expressions {
 public:
  Expressions(const Ir& ir, const Usage& usage, Dialect& dialect, bool narrow_index);

  /// The identifiers that the emitter has given out.
  std::vector<std::string> node_names, region_names, argument_names, map_names;

  /// The type with Type::index replaced by the width that this kernel uses.
  [[nodiscard]] Type concrete(Type type) const;
  [[nodiscard]] std::string type(Type type, int width = 1) const;

  /// A use of the value: its name, or its definition if it is inlined.
  std::string use(Id id) { return operand(id).text; }
  /// What computes the value.
  std::string definition(Id id) { return define(ir_[id]).text; }
  std::string literal(Type type, std::uint64_t bits) { return constant(type, bits).text; }
  /// A literal that can initialise an array at file scope, where no function may be called.
  std::string table_entry(Type type, std::uint64_t bits);
  /// `name[index]` for a load, store or atomic.
  std::string element(const Node& access);
  /// The element, or for a vector access the vector that starts at it.
  std::string target(const Node& access, std::string_view qualifier);

 private:
  struct Text {
    std::string text;
    Level level = Level::primary;
  };

  static std::string at_least(Level level, const Text& text);
  Text operand(Id id);
  Text define(const Node& node);
  Text constant(Type declared, std::uint64_t bits);
  [[nodiscard]] Text cast_to(Type to, const Text& text) const;
  Text binary(const Node& node);
  Text unary(const Node& node);
  Text call(const Node& node);
  Text convert(const Node& node);
  Text load(const Node& node);

  const Ir& ir_;
  const Usage& usage_;
  Dialect& dialect_;
  bool narrow_index_;
};

}  // namespace hone::detail
