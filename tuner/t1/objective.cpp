#include "tuner/t1/objective.hpp"

#include <algorithm>

#include "support/reading.hpp"
#include "tuner/t1/expression.hpp"
#include "tuner/t1/lexer.hpp"

namespace hone::t1 {

Objective objective(const std::string& text, bool maximize) {
  // The parameters are not known yet, so every word may be one.
  Scope scope{{"time_us", "time"}};
  for (const Token& token : tokens_of(text)) {
    if (token.kind == Token::Kind::word) scope.variables.emplace_back(token.text);
  }
  const Expression expression(text, scope);
  if (std::ranges::none_of(expression.variables(), [](std::size_t i) { return i < 2; })) {
    throw UsageError("it must read time_us, or time in milliseconds");
  }
  const auto cost = [=](const Settings& config, double time_us) {
    return detail::reading("the objective " + text, [&] {
      std::vector<Object> values;
      for (const std::size_t i : expression.variables()) {
        values.push_back(i < 2 ? Object::of_real(i == 0 ? time_us : time_us / 1000)
                               : Object::of(config.at(scope.variables[i])));
      }
      const Setting result = expression.value(values);
      const double number = Object::of(result).as_real();
      return maximize ? 1 / number : number;
    });
  };
  return {maximize ? "1 / (" + text + ")" : text, cost};
}

}  // namespace hone::t1
