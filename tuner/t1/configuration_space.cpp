#include "tuner/t1/configuration_space.hpp"

#include <fmt/format.h>

#include <cmath>

#include "runtime/source/program_text.hpp"
#include "support/text.hpp"
#include "tuner/search/foresight.hpp"
#include "tuner/search/nearest.hpp"
#include "tuner/t1/foresight.hpp"

namespace hone::t1 {
namespace {

constexpr std::size_t most_parameters = 256;
constexpr std::size_t most_conditions = 1024;
constexpr std::size_t most_values = 100'000;
constexpr double most_combinations = 1e18;

enum class ValueType : std::uint8_t { integer, natural, real, boolean, string };

Setting converted(const Setting& value, ValueType type) {
  const Object object = Object::of(value);
  if (type == ValueType::string) {
    return detail::as_code(value);
  }
  const double number = object.as_real();
  if (!std::isfinite(number)) throw UsageError("a value is not finite");
  if (type == ValueType::real) return number;
  if (type == ValueType::boolean && number != 0 && number != 1)
    throw UsageError(fmt::format("{} is not a bool", to_string(value)));
  if (type == ValueType::boolean) return number != 0;
  if (type == ValueType::natural) return as_count(value);
  if (number != std::floor(number))
    throw UsageError(fmt::format("{} is not an int", to_string(value)));
  return object.is_integer() ? object.integer : truncated(number);
}

/// The position of the value that `Default` gives, or else of the nearest.
std::uint32_t default_of(const Section& given, const Parameter& parameter, ValueType type) {
  const Section one = given.items().size() == 1 ? given.items()[0] : given;
  const Setting wanted =
      type == ValueType::string && one.json().is_string() ? Setting(one.text()) : one.value();
  const auto gap = [&](const Setting& value) {
    const Object a = Object::of(value), b = Object::of(wanted);
    return a.is_number() && b.is_number()          ? std::abs(a.as_real() - b.as_real())
           : to_string(value) == to_string(wanted) ? 0
                                                   : HUGE_VAL;
  };
  const auto nearest = std::ranges::min_element(parameter.values, {}, gap);
  if (gap(*nearest) != 0) {
    given.note(fmt::format("{} is not one of the values of {}, so {} is taken", to_string(wanted),
                           parameter.name, to_string(*nearest)));
  }
  return static_cast<std::uint32_t>(nearest - parameter.values.begin());
}

Parameter read_parameter(const Section& section, const Scope& constants) {
  Parameter parameter{section.at("Name").text()};
  if (!detail::is_identifier(parameter.name))
    section.at("Name").fail(fmt::format("'{}' cannot be the name of a macro", parameter.name));
  const auto type =
      static_cast<ValueType>(section.at("Type").one_of({"int", "uint", "float", "bool", "string"}));
  const Section values = section.at("Values");
  const Expression expression = values.expression(constants);
  detail::reading(values.place(), [&] {
    std::set<Setting> seen;
    for (const Setting& value : expression.list()) {
      if (Setting own = converted(value, type); seen.insert(own).second)
        parameter.values.push_back(std::move(own));
    }
  });
  if (parameter.values.empty()) values.fail("there are no values");
  const Setting first = parameter.values.front();
  if (type != ValueType::string) std::ranges::sort(parameter.values);
  const auto given = section.find("Default");
  parameter.default_index =
      given ? default_of(*given, parameter, type)
            : static_cast<std::uint32_t>(std::ranges::find(parameter.values, first) -
                                         parameter.values.begin());
  return parameter;
}

/// Each parameter's values, ready for an expression.
struct ValueTables {
  explicit ValueTables(std::vector<Parameter> all) : parameters(std::move(all)) {
    for (const Parameter& parameter : parameters) {
      auto& table = objects.emplace_back();
      for (const Setting& value : parameter.values) table.push_back(Object::of(value));
      bounds.push_back(Bounds::of(table));
    }
  }

  std::vector<Parameter> parameters;
  std::vector<std::vector<Object>> objects;
  std::vector<Bounds> bounds;
};

Constraint read_condition(const Section& condition, const Scope& scope,
                          const std::shared_ptr<const ValueTables>& tables) {
  // Real files leave parameters out of this list, so they are taken from the expression.
  if (condition.json().is_object()) condition.skip({"Parameters"});
  const Section source = condition.json().is_string() ? condition : condition.at("Expression");
  const Expression expression = source.expression(scope);
  const auto holds = [expression, tables, read = expression.variables(),
                      place = source.place()](std::span<const std::uint32_t> point) {
    thread_local std::array<Object, most_parameters> values;
    for (std::size_t i = 0; i < read.size(); ++i)
      values[i] = tables->objects[read[i]][point[read[i]]];
    try {
      return expression.holds(values);
    } catch (const UsageError& error) {
      const auto chosen = [&](std::size_t i) {
        return tables->parameters[i].name + "=" + to_string(tables->parameters[i].values[point[i]]);
      };
      throw UsageError(
          fmt::format("{}: {}, with {}", place, error.what(), detail::join(read, chosen, ",")));
    }
  };
  const auto foresee = [expression, tables](std::span<const std::uint32_t> point,
                                            const std::vector<bool>& chosen) {
    thread_local std::array<Object, most_parameters> values;
    thread_local std::array<const Bounds*, most_parameters> open;
    const std::vector<std::size_t>& read = expression.variables();
    for (std::size_t i = 0; i < read.size(); ++i) {
      values[i] = tables->objects[read[i]][point[read[i]]];
      open[i] = chosen[read[i]] ? nullptr : &tables->bounds[read[i]];
    }
    return may_hold(expression, values, open);
  };
  return {source.json().is_string() ? source.text() : detail::to_line(source.json()),
          expression.variables(), detail::TestWithForesight{holds, foresee}};
}

void settle_default(const Section& section, DynamicSpace& space) {
  const Constraint* broken = space.broken(space.default_point());
  if (broken == nullptr) return;
  detail::reading(section.place(), [&] { detail::make_default_valid(space); });
  section.note(
      fmt::format("the default config breaks \"{}\", so the nearest valid one is taken: {}",
                  broken->name, to_string(space.config(space.default_point()))));
}

void check_size(const Section& section, const DynamicSpace& space) {
  double combinations = 1;
  std::size_t values = 0;
  for (const Parameter& parameter : space.parameters) {
    combinations *= double(parameter.values.size());
    values += parameter.values.size();
  }
  if (space.parameters.size() > most_parameters)
    section.fail(fmt::format("there are more than the limit of {} parameters", most_parameters));
  if (values > most_values)
    section.fail(
        fmt::format("the parameters have more than the limit of {} values in all", most_values));
  if (combinations > most_combinations)
    section.fail(
        fmt::format("the space has more than the limit of {:g} combinations", most_combinations));
}

}  // namespace

DynamicSpace read_space(const Section& configuration_space, const Scope& constants) {
  DynamicSpace space;
  std::vector<std::string> without_default;
  const Section parameters = configuration_space.at("TuningParameters");
  for (const Section& item : parameters.items()) {
    Parameter parameter = read_parameter(item, constants);
    if (std::ranges::count(space.parameters, parameter.name, &Parameter::name) > 0)
      item.at("Name").fail(fmt::format("'{}' is given twice", parameter.name));
    if (!item.find("Default") && parameter.values.size() > 1)
      without_default.push_back(parameter.name);
    space.parameters.push_back(std::move(parameter));
    check_size(item, space);
  }
  if (space.parameters.empty()) parameters.fail("there are no parameters");
  if (!without_default.empty())
    parameters.note(fmt::format("there is no Default for {}, so the first value is taken",
                                detail::join(without_default)));

  const auto tables = std::make_shared<const ValueTables>(space.parameters);
  const Scope scope = config_scope(space, constants);
  for (const Section& condition : configuration_space.items("Conditions")) {
    if (space.constraints.size() == most_conditions)
      condition.fail(
          fmt::format("there are more than the limit of {} conditions", most_conditions));
    space.constraints.push_back(read_condition(condition, scope, tables));
  }
  // So that `b != 0` guards `a % b == 0`, whichever the file has first.
  std::ranges::stable_sort(space.constraints, {}, [](const Constraint& constraint) {
    return constraint.parameters.size();
  });
  settle_default(configuration_space, space);
  return space;
}

std::vector<std::string> read_without_macro(const Section& configuration_space) {
  std::vector<std::string> names;
  for (const Section& item : configuration_space.at("TuningParameters").items()) {
    const auto macro = item.find("Macro");
    if (macro && !macro->json().is_boolean()) macro->fail("expected true or false");
    if (macro && macro->json() == false) names.push_back(item.at("Name").text());
  }
  return names;
}

Scope config_scope(const DynamicSpace& space, Scope constants) {
  for (const Parameter& parameter : space.parameters) {
    constants.variables.push_back(parameter.name);
    constants.choices[parameter.name] = parameter.values;
  }
  return constants;
}

Scope problem_scope(const DynamicSpace& space, Scope constants) {
  for (const Parameter& parameter : space.parameters) {
    constants.constants.erase(parameter.name);
    if (parameter.values.size() == 1) constants.constants[parameter.name] = parameter.values[0];
    constants.choices[parameter.name] = parameter.values;
  }
  return constants;
}

}  // namespace hone::t1
