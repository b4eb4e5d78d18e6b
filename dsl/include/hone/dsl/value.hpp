#pragma once

#include <string>
#include <utility>
#include <vector>

#include "hone/detail/trace.hpp"

namespace hone {

template <class T>
class Value;

namespace detail {

/// Anything that stands for a value on the device: a Value, a Var, an element, a Scalar.
template <class S>
concept OnDevice = requires { typename S::device_type; };

/// Conversions need a cast, except that integers widen to an index.
template <class From, class To>
concept Widens = std::same_as<From, To> ||
                 (std::same_as<To, index_t> && Integer<From> && !std::same_as<From, std::uint64_t>);

template <class Host, class T>
concept LiteralOf = std::same_as<Host, T> || (Integer<Host> && Number<T>);

template <class S>
struct ElementType {
  using type = S;
};
template <OnDevice S>
struct ElementType<S> {
  using type = typename S::device_type;
};
template <class S>
using element_t = typename ElementType<S>::type;

template <class Result, class... Operands>
Value<Result> apply(Op op, const Operands&... operands) {
  return Value<Result>(record(op, type_of<Result>, {operands.operand()...}));
}

/// The operators of every device value. They take their operands by value, since the conversion
/// is what picks up the caller's line.
template <class T>
class Operators {
  using V = Value<T>;

 public:
  using device_type = T;

  explicit operator bool() const {
    static_assert(never<T>,
                  "hone: a device value is not known on the host; use when(), select(), all() or "
                  "any() in place of if, ?:, && and ||");
    return false;
  }

  // clang-format off
  friend V operator+(V a, V b) requires Number<T> { return apply<T>(Op::add, a, b); }
  friend V operator-(V a, V b) requires Number<T> { return apply<T>(Op::sub, a, b); }
  friend V operator*(V a, V b) requires Number<T> { return apply<T>(Op::mul, a, b); }
  friend V operator/(V a, V b) requires Number<T> { return apply<T>(Op::div, a, b); }
  friend V operator-(V a) requires Number<T> { return apply<T>(Op::neg, a); }
  friend V operator%(V a, V b) requires Integer<T> { return apply<T>(Op::rem, a, b); }
  friend V operator&(V a, V b) requires Integer<T> { return apply<T>(Op::bit_and, a, b); }
  friend V operator|(V a, V b) requires Integer<T> { return apply<T>(Op::bit_or, a, b); }
  friend V operator^(V a, V b) requires Integer<T> { return apply<T>(Op::bit_xor, a, b); }
  friend V operator~(V a) requires Integer<T> { return apply<T>(Op::bit_not, a); }
  friend V operator<<(V a, V b) requires Integer<T> { return apply<T>(Op::shl, a, b); }
  friend V operator>>(V a, V b) requires Integer<T> { return apply<T>(Op::shr, a, b); }
  friend auto operator<(V a, V b) requires Number<T> { return apply<bool>(Op::lt, a, b); }
  friend auto operator<=(V a, V b) requires Number<T> { return apply<bool>(Op::le, a, b); }
  friend auto operator>(V a, V b) requires Number<T> { return apply<bool>(Op::gt, a, b); }
  friend auto operator>=(V a, V b) requires Number<T> { return apply<bool>(Op::ge, a, b); }
  friend auto operator==(V a, V b) requires std::is_arithmetic_v<T> { return apply<bool>(Op::eq, a, b); }
  friend auto operator!=(V a, V b) requires std::is_arithmetic_v<T> { return apply<bool>(Op::ne, a, b); }
  friend V operator!(V a) requires std::same_as<T, bool> { return apply<T>(Op::logical_not, a); }
  // clang-format on
};

/// The compound assignments of a Var or an element, which provide `assign`.
template <class Derived, class T>
class Updates : public Operators<T> {
  friend Derived;
  Updates() = default;

  void update(Op op, const Value<T>& value) {
    auto& self = static_cast<Derived&>(*this);
    self.assign(apply<T>(op, Value<T>(self, value.operand().where), value));
  }

 public:
  // clang-format off
  void operator+=(Value<T> value) requires Number<T> { update(Op::add, value); }
  void operator-=(Value<T> value) requires Number<T> { update(Op::sub, value); }
  void operator*=(Value<T> value) requires Number<T> { update(Op::mul, value); }
  void operator/=(Value<T> value) requires Number<T> { update(Op::div, value); }
  void operator%=(Value<T> value) requires Integer<T> { update(Op::rem, value); }
  void operator&=(Value<T> value) requires Integer<T> { update(Op::bit_and, value); }
  void operator|=(Value<T> value) requires Integer<T> { update(Op::bit_or, value); }
  void operator^=(Value<T> value) requires Integer<T> { update(Op::bit_xor, value); }
  void operator<<=(Value<T> value) requires Integer<T> { update(Op::shl, value); }
  void operator>>=(Value<T> value) requires Integer<T> { update(Op::shr, value); }
  // clang-format on
};

template <class A, class B>
concept MixesPrecision =
    (OnDevice<A> || OnDevice<B>) && std::floating_point<element_t<A>> &&
    std::floating_point<element_t<B>> && !std::same_as<element_t<A>, element_t<B>>;

template <class A>
A refuse_mixed_precision() {
  static_assert(never<A>, "hone: float and double do not mix; use cast<T>() or write 1.0F");
}

// clang-format off
template <class A, class B> requires MixesPrecision<A, B>
auto operator+(const A&, const B&) { return refuse_mixed_precision<A>(); }
template <class A, class B> requires MixesPrecision<A, B>
auto operator-(const A&, const B&) { return refuse_mixed_precision<A>(); }
template <class A, class B> requires MixesPrecision<A, B>
auto operator*(const A&, const B&) { return refuse_mixed_precision<A>(); }
template <class A, class B> requires MixesPrecision<A, B>
auto operator/(const A&, const B&) { return refuse_mixed_precision<A>(); }
// clang-format on

}  // namespace detail

/// An immutable snapshot of a value on the device. Assigning to one rebinds the C++ name and
/// records nothing, so it may not be done from inside a device loop or branch: use a Var there.
template <class T>
class Value : public detail::Operators<T> {
 public:
  /// A placeholder, to be assigned before it is used.
  Value() = default;

  Value(const Value& other, Location where = Location::current())
      : operand_(other.operand(where)) {}

  /// A constant. Throws if an integer does not fit.
  template <detail::LiteralOf<T> Host>
  Value(Host host, Location where = Location::current()) {
    if constexpr (detail::Integer<T>) {
      operand_ =
          detail::record_integer(type_of<T>, detail::to_bits(host), std::cmp_less(+host, 0), where);
    } else {
      operand_ = detail::record_constant(type_of<T>, detail::to_bits(static_cast<T>(host)), where);
    }
  }

  /// The present value of a Var, an element or a Scalar.
  template <detail::OnDevice S>
    requires detail::Widens<typename S::device_type, T>
  Value(const S& source, Location where = Location::current())
      : operand_(detail::record_cast(source.operand(where), type_of<T>)) {}

  explicit Value(detail::Operand operand) : operand_(operand) {}

  Value& operator=(Value other) & {
    detail::check_rebinding(operand_, home_, other.operand_.where);
    operand_ = other.operand_;
    return *this;
  }

  void operator=(Value) && {
    static_assert(detail::never<T>, "hone: an input is read-only; take it as InOut to write to it");
  }

  [[nodiscard]] detail::Operand operand() const { return operand_; }
  [[nodiscard]] detail::Operand operand(Location where) const {
    return {operand_.trace, operand_.node, where};
  }

 private:
  detail::Operand operand_;
  int home_ = detail::current_scope();
};

/// A position or a size.
using Index = Value<index_t>;

/// Several values side by side: the lanes of a vector access, or a tile in registers.
template <class T>
using Values = std::vector<Value<T>>;

/// A mutable variable of one thread. It can be moved but not copied.
template <class T>
class Var : public detail::Updates<Var<T>, T> {
 public:
  Var(std::string_view name, Value<T> initial)
      : variable_(detail::declare_variable(name, initial.operand())) {}
  Var(const Var&) = delete;
  Var(Var&&) noexcept = default;

  Var& operator=(Value<T> value) {
    assign(value);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it records an assignment on the device.
  Var& operator=(const Var& other) {
    assign(Value<T>(other, other.variable_.where));
    return *this;
  }

  [[nodiscard]] detail::Operand operand(Location where) const {
    return detail::read_variable({variable_.trace, variable_.node, where});
  }

 private:
  friend detail::Updates<Var, T>;
  void assign(const Value<T>& value) { detail::assign_variable(variable_, value.operand()); }

  detail::Operand variable_;
};

/// `count` variables, named `name0`, `name1` and so on.
template <class T>
std::vector<Var<T>> variables(std::string_view name, int count,
                              std::type_identity_t<Value<T>> initial) {
  std::vector<Var<T>> result;
  result.reserve(count);
  for (int i = 0; i < count; ++i) {
    result.emplace_back(std::string(name) + (count > 1 ? std::to_string(i) : ""),
                        Value<T>(initial.operand()));
  }
  return result;
}

/// The present values of the variables.
template <class T>
Values<T> snapshot(const std::vector<Var<T>>& variables, Location where = Location::current()) {
  Values<T> result;
  result.reserve(variables.size());
  for (const Var<T>& variable : variables) result.emplace_back(variable, where);
  return result;
}

/// The same value, which the generated source will call `name`.
template <detail::OnDevice S>
Value<detail::element_t<S>> let(std::string_view name, const S& value,
                                Location where = Location::current()) {
  const detail::Operand operand = value.operand(where);
  detail::give_name(operand, name);
  return Value<detail::element_t<S>>(operand);
}

}  // namespace hone
