#pragma once

// Sizes as symbols. A plan that is traced with them notes how each of its numbers follows from the
// symbols, and what it has assumed of them. It then serves any sizes that meet those conditions.

#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

namespace hone::detail {

struct Formula {
  enum class Kind : std::uint8_t {
    symbol,
    constant,
    add,
    sub,
    mul,
    div,
    rem,
    min,
    max,
    less,
    equal
  };

  Kind kind = Kind::constant;
  /// The positions of earlier formulas.
  int left = -1, right = -1;
  /// A constant, or the position of a symbol.
  std::int64_t value = 0;

  bool operator==(const Formula&) const = default;
};

inline constexpr std::size_t most_formulas = 4096;

struct Formulas {
  struct Condition {
    int formula = -1;
    bool holds = true;

    bool operator==(const Condition&) const = default;
  };

  std::vector<Formula> steps;
  std::vector<Condition> conditions;

  /// Gives each formula its number, and returns whether all the conditions are met. A division by
  /// zero gives zero, and an overflow meets no condition.
  [[nodiscard]] bool evaluate(std::span<const std::int64_t> symbols,
                              std::span<std::int64_t> numbers) const;
};

/// The values of a plan's formulas for one launch. Empty for those that it was traced with.
using FormulaValues = std::span<const std::int64_t>;

inline std::int64_t value_of(int formula, std::int64_t as_traced, FormulaValues values) {
  return formula >= 0 && !values.empty() ? values[formula] : as_traced;
}

/// A host number that remembers how it follows from a plan's symbols. Comparing two adds the
/// outcome to the plan's conditions, so plain C++ may branch on them. It lives no longer than the
/// call of `plan` that it was made in.
class Size {
 public:
  Size(std::int64_t constant = 0) : value_(constant) {}
  /// A real would lose its fraction. Use `fixed()`, or whole numbers.
  template <std::floating_point Real>
  Size(Real) = delete;

  /// The plain number. The plan then serves only the problems for which it is the same.
  [[nodiscard]] std::int64_t fixed() const;

  friend Size operator+(Size a, Size b) { return of(Formula::Kind::add, a, b); }
  friend Size operator-(Size a, Size b) { return of(Formula::Kind::sub, a, b); }
  friend Size operator*(Size a, Size b) { return of(Formula::Kind::mul, a, b); }
  friend Size operator/(Size a, Size b) { return of(Formula::Kind::div, a, b); }
  friend Size operator%(Size a, Size b) { return of(Formula::Kind::rem, a, b); }
  friend Size min(Size a, Size b) { return of(Formula::Kind::min, a, b); }
  friend Size max(Size a, Size b) { return of(Formula::Kind::max, a, b); }
  friend Size ceil_div(Size a, Size b) { return (a + (b - 1)) / b; }
  Size operator-() const { return 0 - *this; }
  Size& operator+=(Size other) { return *this = *this + other; }
  Size& operator-=(Size other) { return *this = *this - other; }
  Size& operator*=(Size other) { return *this = *this * other; }
  Size& operator/=(Size other) { return *this = *this / other; }
  Size& operator%=(Size other) { return *this = *this % other; }

  friend bool operator==(Size a, Size b) { return of(Formula::Kind::equal, a, b).decide(); }
  friend bool operator<(Size a, Size b) { return of(Formula::Kind::less, a, b).decide(); }
  friend bool operator>(Size a, Size b) { return b < a; }
  friend bool operator<=(Size a, Size b) { return !(b < a); }
  friend bool operator>=(Size a, Size b) { return !(a < b); }

 private:
  friend struct SizeParts;
  static Size of(Formula::Kind kind, Size a, Size b);
  [[nodiscard]] bool decide() const;

  std::int64_t value_;
  Formulas* formulas_ = nullptr;
  int formula_ = -1;
};

/// The blocks of a launch, as Sizes.
struct SizeGrid {
  Size x = 1, y = 1, z = 1;
};

/// The threads of a launch, as Sizes.
struct SizeThreads {
  Size x = 1, y = 1, z = 1;
};

}  // namespace hone::detail
