#pragma once

// Small matrices that one thread holds in its registers: ValueTile is to Value as RegisterTile is
// to Var. Their shapes are host numbers. A tile of one row or one column is a vector, and fits any
// vector of its length. Shapes that do not fit throw TraceError.

#include "hone/dsl/math.hpp"

namespace hone::extras {
template <class T>
class ValueTile;
template <class T>
class RegisterTile;
}  // namespace hone::extras

namespace hone::detail {

/// The shape of a thread's tile, and the element-wise operators of both kinds.
template <class T>
class RegisterShape {
  using Tile = extras::ValueTile<T>;
  using V = Value<T>;

 public:
  RegisterShape(int rows, int cols, Location where) : rows_(rows), cols_(cols) {
    if (rows < 1 || cols < 1) fail(where, "a tile has at least one element, not " + text());
  }

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int cols() const { return cols_; }
  [[nodiscard]] int size() const { return rows_ * cols_; }

  /// Throws unless the other has the same shape, or both are vectors of one length.
  void require_fit(const RegisterShape& other, Location where) const {
    if (size() != other.size() || (rows_ != other.rows_ && !(is_vector() && other.is_vector())))
      fail(where, "a tile of " + other.text() + " does not fit one of " + text());
  }

  // clang-format off
  friend Tile operator+(Tile a, Tile b) { return zip(Op::add, a, b); }
  friend Tile operator-(Tile a, Tile b) { return zip(Op::sub, a, b); }
  friend Tile operator*(Tile a, Tile b) { return zip(Op::mul, a, b); }
  friend Tile operator/(Tile a, Tile b) { return zip(Op::div, a, b); }
  friend Tile operator+(Tile a, V b) { return zip(Op::add, a, a.filled(b)); }
  friend Tile operator-(Tile a, V b) { return zip(Op::sub, a, a.filled(b)); }
  friend Tile operator*(Tile a, V b) { return zip(Op::mul, a, a.filled(b)); }
  friend Tile operator/(Tile a, V b) { return zip(Op::div, a, a.filled(b)); }
  friend Tile operator+(V a, Tile b) { return zip(Op::add, b.filled(a), b); }
  friend Tile operator-(V a, Tile b) { return zip(Op::sub, b.filled(a), b); }
  friend Tile operator*(V a, Tile b) { return zip(Op::mul, b.filled(a), b); }
  friend Tile operator/(V a, Tile b) { return zip(Op::div, b.filled(a), b); }
  // clang-format on

 protected:
  [[nodiscard]] int place(int i, Location where) const {
    if (i < 0 || i >= size())
      fail(where, "a tile of " + text() + " has no element " + std::to_string(i));
    return i;
  }

  [[nodiscard]] int place(int row, int col, Location where) const {
    if (row < 0 || row >= rows_ || col < 0 || col >= cols_) {
      fail(where, "a tile of " + text() + " has no element (" + std::to_string(row) + ", " +
                      std::to_string(col) + ")");
    }
    return row * cols_ + col;
  }

  [[nodiscard]] Tile filled(const V& value) const {
    return Tile(rows_, cols_, [&](int) { return value; }, value.operand().where);
  }

 private:
  [[nodiscard]] bool is_vector() const { return rows_ == 1 || cols_ == 1; }
  [[nodiscard]] std::string text() const {
    return std::to_string(rows_) + " x " + std::to_string(cols_);
  }

  static Tile zip(Op op, const Tile& a, const Tile& b) {
    static_assert(Number<T>, "hone: cast a tile of this type to a number to compute with it");
    a.require_fit(b, a.where());
    return Tile(a.rows_, a.cols_, [&](int i) { return apply<T>(op, a[i], b[i]); }, a.where());
  }

  int rows_, cols_;
};

/// The position of a tile's element, with the line that asks for it.
struct ElementNumber {
  ElementNumber(int given, Location line = Location::current()) : number(given), where(line) {}
  int number;
  Location where;
};

}  // namespace hone::detail

namespace hone::extras {

/// Values in rows and columns. `+ - * /` work element by element, with a tile or with one value.
template <class T>
class ValueTile : public detail::RegisterShape<T> {
 public:
  /// A vector.
  ValueTile(Values<T> values, Location where = Location::current())
      : detail::RegisterShape<T>(1, static_cast<int>(values.size()), where),
        values_(std::move(values)),
        where_(where) {}

  /// `element(i)` gives each element, row by row.
  template <std::invocable<int> Element>
  ValueTile(int rows, int cols, const Element& element, Location where = Location::current())
      : detail::RegisterShape<T>(rows, cols, where), where_(where) {
    const detail::Attribution attribution(where);
    values_.reserve(this->size());
    for (int i = 0; i < this->size(); ++i) values_.emplace_back(element(i));
  }

  /// The present values of variables.
  ValueTile(const RegisterTile<T>& tile, Location where = Location::current())
      : detail::RegisterShape<T>(tile), values_(tile.values(where)), where_(where) {}

  ValueTile(const ValueTile& other, Location where = Location::current())
      : detail::RegisterShape<T>(other), values_(other.values_), where_(where) {}

  /// Rebinds each element under the rules of a Value.
  ValueTile& operator=(ValueTile other) & {
    this->require_fit(other, other.where_);
    for (int i = 0; i < this->size(); ++i) values_[i] = Value<T>(other.values_[i], other.where_);
    return *this;
  }

  /// An element, counted row by row.
  Value<T> operator[](detail::ElementNumber i) const {
    return {values_[this->place(i.number, i.where)], i.where};
  }
  Value<T> operator()(int row, int col, Location where = Location::current()) const {
    return {values_[this->place(row, col, where)], where};
  }
  /// All elements, row by row.
  [[nodiscard]] const Values<T>& values() const& { return values_; }
  [[nodiscard]] Values<T> values() && { return std::move(values_); }
  /// The line that errors name.
  [[nodiscard]] Location where() const { return where_; }

 private:
  Values<T> values_;
  Location where_;
};

/// What `outer` and `dot` return. It is only ever added to a tile, with `+` or `+=`, so that each
/// multiplication is fused with its addition.
template <class T>
class [[nodiscard]] Products {
 public:
  /// Element (i, j) sums, in order, the products of row i of `a` with row j of `b`.
  Products(const ValueTile<T>& a, const ValueTile<T>& b, Location where)
      : a_(a), b_(b), shape_(a.rows(), b.rows(), where), where_(where) {
    if (a.cols() != b.cols()) {
      detail::fail(where, "rows of " + std::to_string(a.cols()) + " and of " +
                              std::to_string(b.cols()) + " elements have no dot product");
    }
  }

  friend ValueTile<T> operator+(ValueTile<T> sums, const Products& products) {
    sums.require_fit(products.shape_, products.where_);
    return ValueTile<T>(
        sums.rows(), sums.cols(), [&](int i) { return products.added_to(sums[i], i); },
        products.where_);
  }

 private:
  friend RegisterTile<T>;

  [[nodiscard]] Value<T> added_to(Value<T> sum, int i) const {
    for (int k = 0; k < a_.cols(); ++k) sum = fma(a_(i / b_.rows(), k), b_(i % b_.rows(), k), sum);
    return sum;
  }

  ValueTile<T> a_, b_;
  detail::RegisterShape<T> shape_;
  Location where_;
};

/// Variables in rows and columns. It can be moved but not copied, and converts to a ValueTile of
/// its present values.
template <class T>
class RegisterTile : public detail::RegisterShape<T> {
 public:
  RegisterTile(std::string_view name, int rows, int cols, Value<T> initial)
      : detail::RegisterShape<T>(rows, cols, initial.operand().where),
        variables_(variables<T>(name, this->size(), initial)) {}
  /// A vector.
  RegisterTile(std::string_view name, int size, Value<T> initial)
      : RegisterTile(name, 1, size, Value<T>(initial.operand())) {}
  RegisterTile(std::string_view name, ValueTile<T> initial) : detail::RegisterShape<T>(initial) {
    const detail::Attribution attribution(initial.where());
    for (const Value<T>& value : initial.values()) variables_.emplace_back(name, value);
  }
  RegisterTile(RegisterTile&&) noexcept = default;

  RegisterTile& operator=(ValueTile<T> tile) {
    update(tile, tile.where(), [&](int i) { variables_[i] = tile[i]; });
    return *this;
  }
  /// Sets every element.
  RegisterTile& operator=(Value<T> value) {
    *this = this->filled(value);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it records assignments on the device.
  RegisterTile& operator=(const RegisterTile& other) {
    *this = ValueTile<T>(other);
    return *this;
  }
  void operator+=(ValueTile<T> tile) {
    update(tile, tile.where(), [&](int i) { variables_[i] += tile[i]; });
  }
  void operator+=(const Products<T>& products) {
    update(products.shape_, products.where_,
           [&](int i) { variables_[i] = products.added_to(variables_[i], i); });
  }

  /// An element, counted row by row.
  Var<T>& operator[](detail::ElementNumber i) { return variables_[this->place(i.number, i.where)]; }
  const Var<T>& operator[](detail::ElementNumber i) const {
    return variables_[this->place(i.number, i.where)];
  }
  const Var<T>& operator()(int row, int col, Location where = Location::current()) const {
    return variables_[this->place(row, col, where)];
  }
  Var<T>& operator()(int row, int col, Location where = Location::current()) {
    return variables_[this->place(row, col, where)];
  }
  /// The present values, row by row.
  [[nodiscard]] Values<T> values(Location where = Location::current()) const {
    return snapshot(variables_, where);
  }

 private:
  template <class Update>
  void update(const detail::RegisterShape<T>& shape, Location where, const Update& element) {
    const detail::Attribution attribution(where);
    this->require_fit(shape, where);
    for (int i = 0; i < this->size(); ++i) element(i);
  }

  std::vector<Var<T>> variables_;
};

}  // namespace hone::extras
