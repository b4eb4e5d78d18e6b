// The only functions that an expression can call.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <list>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "tuner/t1/value.hpp"

namespace hone::t1 {
namespace {

using Given = std::span<const Object>;

const std::vector<Object>& items_to_walk(const Object& object, Arena& arena) {
  arena.spend(double(object.as_items().size()));
  return *object.items;
}

Object range_of(Given given, Arena& arena) {
  const std::int64_t start = given.size() > 1 ? given[0].as_integer() : 0;
  const std::int64_t stop = given[given.size() > 1 ? 1 : 0].as_integer();
  const std::int64_t step = given.size() > 2 ? given[2].as_integer() : 1;
  if (step == 0) throw UsageError("the step of a range must not be zero");
  std::vector<Object> items;
  for (std::int64_t i = start; step > 0 ? i < stop : i > stop;) {
    arena.spend(1);
    items.push_back(Object::of_integer(i));
    if (__builtin_add_overflow(i, step, &i)) break;
  }
  return arena.keep(std::move(items));
}

template <Operator better>
Object extreme(Given given, Arena& arena) {
  if (given.size() == 1) given = items_to_walk(given[0], arena);
  if (given.empty()) throw UsageError("an empty list has no least or greatest item");
  Object best = given[0];
  for (const Object& item : given.subspan(1)) {
    if (compare(better, item, best, arena)) best = item;
  }
  return best;
}

Object sum_of(Given given, Arena& arena) {
  Object total = given.size() > 1 ? given[1] : Object{};
  for (const Object& item : items_to_walk(given[0], arena))
    total = apply(Operator::add, total, item, arena);
  return total;
}

Object sorted_list(Given given, Arena& arena) {
  std::vector<Object> items = given[0].as_items();
  // A merge sort stays in bounds even where NaNs make the order inconsistent.
  std::list<Object> list(items.begin(), items.end());
  arena.spend(double(items.size()) * std::log2(double(items.size() + 1)) / 4);
  list.sort([&](const Object& a, const Object& b) { return compare(Operator::less, a, b, arena); });
  return arena.keep(std::vector<Object>(list.begin(), list.end()));
}

Object absolute(Given given, Arena& arena) {
  if (!given[0].is_integer()) return Object::of_real(std::abs(given[0].as_real()));
  return apply(Operator::multiply, given[0], Object::of_integer(given[0].integer < 0 ? -1 : 1),
               arena);
}

Object length(Given given, Arena&) {
  return Object::of_integer(given[0].kind == Object::Kind::string
                                ? std::ssize(*given[0].string)
                                : std::ssize(given[0].as_items()));
}

Object text_of(Given given, Arena& arena) {
  if (given[0].kind == Object::Kind::string) return given[0];
  if (given[0].kind == Object::Kind::boolean)
    return arena.keep(given[0].is_true() ? "True" : "False");
  return arena.keep(std::to_string(given[0].as_integer()));
}

template <double (*round)(double)>
Object whole(Given given, Arena&) {
  return Object::of_integer(given[0].is_integer() ? given[0].integer
                                                  : truncated(round(given[0].as_real())));
}

template <double (*function)(double)>
Object real_function(Given given, Arena&) {
  const double x = given[0].as_real(), y = function(x);
  if (!std::isfinite(y) && std::isfinite(x))
    throw UsageError(fmt::format("a function has no finite value at {}", x));
  return Object::of_real(y);
}

template <bool wanted>
Object has_item_that_is(Given given, Arena& arena) {
  const auto& items = items_to_walk(given[0], arena);
  return Object::of_bool(std::ranges::any_of(items, [](const Object& item) {
                           return item.is_true() == wanted;
                         }) == wanted);
}

struct NamedBuiltin {
  std::string name;
  std::size_t least, most;
  Builtin function;
};

const std::vector<NamedBuiltin>& all_builtins() {
  static const std::vector<NamedBuiltin> all{
      {"abs", 1, 1, absolute},
      {"all", 1, 1, has_item_that_is<false>},
      {"any", 1, 1, has_item_that_is<true>},
      {"bool", 1, 1, [](Given given, Arena&) { return Object::of_bool(given[0].is_true()); }},
      {"float", 1, 1, [](Given given, Arena&) { return Object::of_real(given[0].as_real()); }},
      {"int", 1, 1, whole<::trunc>},
      {"len", 1, 1, length},
      {"list", 1, 1, [](Given given, Arena& arena) { return arena.keep(given[0].as_items()); }},
      {"max", 1, SIZE_MAX, extreme<Operator::greater>},
      {"min", 1, SIZE_MAX, extreme<Operator::less>},
      {"pow", 2, 2,
       [](Given given, Arena& arena) { return apply(Operator::power, given[0], given[1], arena); }},
      {"range", 1, 3, range_of},
      // Halves go to the even neighbour.
      {"round", 1, 1, whole<::nearbyint>},
      {"sorted", 1, 1, sorted_list},
      {"str", 1, 1, text_of},
      {"sum", 1, 2, sum_of},
      {"tuple", 1, 1,
       [](Given given, Arena& arena) {
         return arena.keep(given[0].as_items(), Object::Kind::tuple);
       }},
      {"math.ceil", 1, 1, whole<::ceil>},
      {"math.floor", 1, 1, whole<::floor>},
      {"math.cos", 1, 1, real_function<::cos>},
      {"math.exp", 1, 1, real_function<::exp>},
      {"math.log", 1, 1, real_function<::log>},
      {"math.log2", 1, 1, real_function<::log2>},
      {"math.sin", 1, 1, real_function<::sin>},
      {"math.sqrt", 1, 1, real_function<::sqrt>}};
  return all;
}

}  // namespace

Builtin find_builtin(std::string_view name, std::size_t arguments) {
  for (const NamedBuiltin& builtin : all_builtins()) {
    if (builtin.name != name && builtin.name != "math." + std::string(name)) continue;
    if (arguments >= builtin.least && arguments <= builtin.most) return builtin.function;
    throw UsageError(fmt::format("{}() does not take {} arguments", name, arguments));
  }
  throw UsageError(fmt::format("unknown function '{}'; valid functions: {}", name,
                               detail::join_names(all_builtins())));
}

}  // namespace hone::t1
