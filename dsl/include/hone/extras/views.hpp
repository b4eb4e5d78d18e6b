#pragma once

// Loads and stores of a thread's tile. `Positions` say which rows and columns are the thread's and
// which of them exist, and a view does the index arithmetic and the guards.

#include <functional>

#include "hone/extras/register_tile.hpp"

namespace hone::extras {

/// A thread's positions along one axis. Each starts a vector of `width()` elements, under the rules
/// of `load`, and has a guard. A position is computed where it is used, so it takes no register
/// before that, unless it is `named`.
class Positions {
 public:
  /// One position.
  template <std::convertible_to<Index> S>
  Positions(const S& position, Location where = Location::current())
      : Positions(Values<index_t>{Index(position, where)}, 1, where) {}

  /// `first`, `first + step` and so on.
  Positions(Index first, int count, Index step, int width = 1, Location where = Location::current())
      : count_(count), width_(width), at_([=](int i) { return first + i * step; }) {
    check(where);
  }

  /// Any positions.
  Positions(Values<index_t> list, int width, Location where = Location::current())
      : count_(static_cast<int>(list.size())),
        width_(width),
        at_([positions = std::move(list)](int i) { return positions[i]; }) {
    check(where);
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int width() const { return width_; }
  Index operator[](detail::ElementNumber i) const { return at_(checked(i)); }
  /// Whether a position passes its guard.
  [[nodiscard]] Value<bool> exists(detail::ElementNumber i) const { return exists_(checked(i)); }

  /// The same, guarded so that only those below `end` exist. `end` is a multiple of the width.
  [[nodiscard]] Positions below(Index end) const {
    return guarded([end, at = at_](int i) { return at(i) < end; });
  }

  /// The same, guarded so that none exists unless the condition holds.
  [[nodiscard]] Positions only_if(Value<bool> condition) const {
    return guarded([condition](int) { return condition; });
  }

  /// The same, except that those from `end` on repeat the last one below it, and so need no guard.
  /// `end` is a positive multiple of the width.
  [[nodiscard]] Positions clamped(Index end) const {
    return moved([end, width = width_, at = at_](int i) { return min(at(i), end - width); });
  }

  /// The same, computed here and now. The generated source will call them `name`.
  [[nodiscard]] Positions named(std::string_view name, Location where = Location::current()) const {
    Values<index_t> list;
    for (int i = 0; i < count_; ++i) list.push_back(let(name, at_(i), where));
    return moved([list](int i) { return list[i]; });
  }

  /// Moves the positions, and leaves their guards as they are.
  friend Positions operator+(Index offset, const Positions& positions) {
    return positions.moved([offset, at = positions.at_](int i) { return offset + at(i); });
  }

 private:
  void check(Location where) const {
    if (count_ >= 1 && width_ >= 1) return;
    detail::fail(where, "positions need a count and a width of at least 1, not " +
                            std::to_string(count_) + " and " + std::to_string(width_));
  }

  [[nodiscard]] int checked(detail::ElementNumber i) const {
    if (i.number < 0 || i.number >= count_) {
      detail::fail(i.where, "there is no position " + std::to_string(i.number) + " among " +
                                std::to_string(count_));
    }
    return i.number;
  }

  [[nodiscard]] Positions moved(std::function<Index(int)> at) const {
    Positions result = *this;
    result.at_ = std::move(at);
    return result;
  }

  [[nodiscard]] Positions guarded(std::function<Value<bool>(int)> guard) const {
    Positions result = *this;
    result.exists_ = [before = exists_, also = std::move(guard)](int i) {
      return all(before(i), also(i));
    };
    return result;
  }

  int count_, width_;
  std::function<Index(int)> at_;
  std::function<Value<bool>(int)> exists_ = [](int) { return Value<bool>(true); };
};

/// A buffer or an array as a row-major matrix. `M` is its type, such as `In<float>`, and is
/// deduced. Copies are handles.
template <class M>
class MatrixView {
  using T = typename M::element_type;

 public:
  /// Row 0 starts at element `first`, and each row `stride` elements after the one before.
  MatrixView(M memory, Index stride, Index first = 0)
      : memory_(std::move(memory)), stride_(stride), first_(first) {}

  /// One element, as the memory's `[]` gives it.
  auto operator()(Index row, Index col, Location where = Location::current()) const {
    return memory_[detail::Subscript(start(row) + col, where)];
  }

  /// The tile at these rows and columns. Where one of them does not exist it has zeros, and memory
  /// is not touched. Only columns can be vectors.
  [[nodiscard]] ValueTile<T> load(const Positions& rows, const Positions& cols,
                                  Cache cache = Cache::normal,
                                  Location where = Location::current()) const {
    const detail::Attribution attribution(where);
    require_single(rows, where);
    Values<T> values;
    for (int r = 0; r < rows.count(); ++r) {
      const Index row_start = start(rows[r]);
      const Value<bool> row_exists = rows.exists(r);
      for (int c = 0; c < cols.count(); ++c) {
        const Values<T> vector = memory_.load_if(all(row_exists, cols.exists(c)),
                                                 row_start + cols[c], cols.width(), cache);
        for (const Value<T>& value : vector) values.push_back(value);
      }
    }
    const auto element = [&](int i) { return values[i]; };
    return ValueTile<T>(rows.count(), cols.count() * cols.width(), element, where);
  }

  /// Writes the tile to those of the rows and columns that exist.
  void store(const Positions& rows, const Positions& cols, const ValueTile<T>& tile,
             Cache cache = Cache::normal, Location where = Location::current()) const {
    static_assert(std::derived_from<M, Memory<T>>,
                  "hone: an input is read-only; take it as InOut to write to it");
    const detail::Attribution attribution(where);
    require_single(rows, where);
    detail::RegisterShape<T>(rows.count(), cols.count() * cols.width(), where)
        .require_fit(tile, where);
    auto next = tile.values().begin();
    for (int r = 0; r < rows.count(); ++r) {
      for (int c = 0; c < cols.count(); ++c, next += cols.width()) {
        when(all(rows.exists(r), cols.exists(c)),
             [&] { memory_.store(start(rows[r]) + cols[c], {next, next + cols.width()}, cache); });
      }
    }
  }

 private:
  [[nodiscard]] Index start(const Index& row) const { return first_ + row * stride_; }

  static void require_single(const Positions& rows, Location where) {
    if (rows.width() == 1) return;
    detail::fail(where, "a vector runs along a row, so rows have a width of 1, not " +
                            std::to_string(rows.width()));
  }

  M memory_;
  Index stride_, first_;
};

/// The elements of a buffer or an array at these positions, as a vector. Where one does not exist
/// it has zeros, and memory is not touched.
template <class T>
ValueTile<T> load(const ConstMemory<T>& memory, const Positions& positions,
                  Cache cache = Cache::normal, Location where = Location::current()) {
  return MatrixView(memory, 0).load(0, positions, cache, where);
}

/// Writes a vector to those of the positions that exist.
template <class T>
void store(const Memory<T>& memory, const Positions& positions,
           const std::type_identity_t<ValueTile<T>>& tile, Cache cache = Cache::normal,
           Location where = Location::current()) {
  MatrixView(memory, 0).store(0, positions, tile, cache, where);
}

}  // namespace hone::extras
