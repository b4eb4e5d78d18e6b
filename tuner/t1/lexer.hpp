#pragma once

#include "hone/dsl/settings.hpp"

namespace hone::t1 {

struct Token {
  /// A `word` is a name, with any dots, or a keyword. A `sign` is an operator or a bracket.
  enum class Kind : std::uint8_t { word, sign, literal, end };
  Kind kind = Kind::end;
  std::string_view text;
  /// From 1.
  std::size_t column = 0;
  Setting value;
};

/// The last is an `end`. Throws UsageError.
std::vector<Token> tokens_of(std::string_view text);

}  // namespace hone::t1
