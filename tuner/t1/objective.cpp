#include "tuner/t1/objective.hpp"

#include <algorithm>
#include <cmath>

#include "support/reading.hpp"
#include "tuner/t1/expression.hpp"
#include "tuner/t1/lexer.hpp"

namespace hone::t1 {
namespace {

/// An expression over a trial. The parameters are not known yet, so every word may be one.
class TrialExpression {
 public:
  explicit TrialExpression(const std::string& text)
      : scope_(scope_of(text)), expression_(text, scope_) {}

  [[nodiscard]] bool reads_time() const {
    return std::ranges::any_of(expression_.variables(), [](std::size_t i) { return i < 2; });
  }

  [[nodiscard]] double value(const Settings& config, double time_us,
                             const Settings& metrics) const {
    std::vector<Object> values;
    for (const std::size_t i : expression_.variables()) {
      const Setting* known = metrics.find(scope_.variables[i]);
      // It has not been observed, and `max` or `round` must not hide that.
      if (known != nullptr && std::isnan(std::get<double>(*known))) return std::nan("");
      values.push_back(
          i < 2 ? Object::of_real(i == 0 ? time_us : time_us / 1000)
                : Object::of(known != nullptr ? *known : config.at(scope_.variables[i])));
    }
    const Setting result = expression_.value(values);
    return Object::of(result).as_real();
  }

 private:
  static Scope scope_of(const std::string& text) {
    Scope scope{{"time_us", "time"}};
    std::ranges::copy(names_in(text), std::back_inserter(scope.variables));
    return scope;
  }

  Scope scope_;
  Expression expression_;
};

}  // namespace

Objective objective(const std::string& text, bool maximize) {
  const TrialExpression expression(text);
  if (!expression.reads_time())
    throw UsageError("it must read time_us, or time in milliseconds, or a metric");
  const auto cost = [=](const Settings& config, double time_us) {
    const double number = detail::reading("the objective " + text,
                                          [&] { return expression.value(config, time_us, {}); });
    return maximize ? 1 / number : number;
  };
  return {maximize ? "1 / (" + text + ")" : text, cost};
}

TuneOptions::Metric metric(const std::string& name, const std::string& text) {
  return {name, [name, expression = TrialExpression(text)](const TuneOptions::Trial& trial) {
            return detail::reading("the metric " + name, [&] {
              return expression.value(trial.config, trial.timing.median_us, trial.metrics);
            });
          }};
}

std::vector<std::string> names_in(const std::string& text) {
  std::vector<std::string> names;
  for (const Token& token : tokens_of(text)) {
    if (token.kind == Token::Kind::word) names.emplace_back(token.text);
  }
  return names;
}

}  // namespace hone::t1
