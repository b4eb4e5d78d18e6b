#pragma once

// The axes of a tile program, the spans that cover them, and its loops.

#include <functional>

#include "hone/detail/formulas.hpp"
#include "hone/dsl/math.hpp"
#include "hone/dsl/space.hpp"

namespace hone::detail {

/// The position of something in a tile program.
struct ProgramPart {
  std::uint32_t trace = 0;
  int position = -1;
};

struct ExtentRule {
  enum class Kind : std::uint8_t { fixed, tuned, whole, each };
  Kind kind = Kind::fixed;
  /// The extent, or the position of the parameter.
  int number = 1;
};

}  // namespace hone::detail

namespace hone::tiles {

/// A value for each position along some spans: those that it was computed from. It is the scalar
/// DSL's Value, so every operator and function of that applies to each element.
template <class T>
using Tile = Value<T>;

/// A named dimension. Tensors that use one name have one size there.
class Axis {
 public:
  explicit Axis(detail::ProgramPart part) : part_(part) {}
  [[nodiscard]] detail::ProgramPart part() const { return part_; }

 private:
  detail::ProgramPart part_;
};

/// An axis that no argument has, for a `temporary` or a launch. Its size is a number, or follows
/// from `host_size`.
Axis axis(std::string_view name, detail::Size size, Location where = Location::current());

Index size(Axis axis, Location where = Location::current());

/// The size as a Size of <hone/sizes.hpp>, so that plain C++ can compute with it and branch on it.
/// `argument(name, size)` takes one to the device. The kernel is traced again for sizes that go
/// another way. A config serves both ways only if they have the same parameters.
detail::Size host_size(Axis axis, Location where = Location::current());

/// The part of an axis that a tile covers. As a value it is the tile of its coordinates, so `i + 1`
/// and `j <= i` are tiles too. Positions past the axis's end take no part in anything.
class Span : public detail::Operators<index_t> {
 public:
  Span(int position, detail::Operand coordinate) : position_(position), coordinate_(coordinate) {}

  [[nodiscard]] int position() const { return position_; }
  [[nodiscard]] detail::Operand operand(Location where) const {
    return {coordinate_.trace, coordinate_.node, where};
  }

 private:
  int position_;
  detail::Operand coordinate_;
};

/// The span's coordinates. Unlike the span, they may subscript an axis of another name.
inline Tile<index_t> index(const Span& span, Location where = Location::current()) {
  return {span, where};
}

/// How much of an axis a tile covers: a number, `tuned(...)`, `whole` or `each`.
class Extent {
 public:
  Extent(int number) : rule_{.number = number} {}
  constexpr explicit Extent(detail::ExtentRule rule) : rule_(rule) {}
  [[nodiscard]] detail::ExtentRule rule() const { return rule_; }

 private:
  detail::ExtentRule rule_;
};

/// One position at a time. This is the extent of a batch, which a `dot` does not see.
inline constexpr Extent each{detail::ExtentRule{detail::ExtentRule::Kind::each}};

struct Whole : Extent {
  constexpr Whole() : Extent(detail::ExtentRule{detail::ExtentRule::Kind::whole}) {}
  /// A new span over all of an axis, inside a `for_each_tile`.
  Span operator()(Axis axis, Location where = Location::current()) const;
};

/// All of an axis, as an extent or as `whole(axis)`.
inline constexpr Whole whole;

/// A parameter with values of the user's. It serves as an extent, or as a number for the kernel's
/// own C++.
class Tuned : public Extent {
 public:
  explicit Tuned(detail::ExtentRule rule) : Extent(rule) {}
  [[nodiscard]] int value(Location where = Location::current()) const;
};

/// Declares a parameter whose values and default suit the span that it becomes the extent of. A
/// name may be used again. Which parameters are declared must not depend on any one's value.
Extent tuned(std::string_view name, Location where = Location::current());
/// The same with these values. If the kernel reads its `value()`, the first is the default.
Tuned tuned(std::string_view name, const std::vector<int>& values,
            Location where = Location::current());
Tuned tuned(std::string_view name, const std::vector<int>& values, Default<int> default_value,
            Location where = Location::current());
// Without this, {0, 1} could be a Location.
inline Tuned tuned(std::string_view name, std::initializer_list<int> values,
                   Location where = Location::current()) {
  return tuned(name, std::vector(values), where);
}

/// The axes that a `for_each_tile` covers: those of a tensor, or a list.
class Axes {
 public:
  Axes(std::initializer_list<Axis> axes) : list_(axes) {}
  explicit Axes(std::vector<Axis> axes) : list_(std::move(axes)) {}
  [[nodiscard]] const std::vector<Axis>& list() const { return list_; }

 private:
  std::vector<Axis> list_;
};

/// A device loop over the tiles of an axis, for a range-based `for`. The body is traced once.
class Steps {
 public:
  class Iterator {
   public:
    explicit Iterator(Steps& steps) : steps_(&steps) {}
    Span operator*() const { return steps_->span_; }
    void operator++() { steps_->close(); }
    bool operator!=(std::nullptr_t) const { return steps_->open_; }

   private:
    Steps* steps_;
  };

  Steps(Axis axis, Extent extent, std::vector<detail::Operand> bounds, Location where)
      : axis_(axis), extent_(extent), bounds_(std::move(bounds)), where_(where) {}
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;
  ~Steps() {
    if (open_) detail::abandon_loop(where_);
  }

  Iterator begin();
  static std::nullptr_t end() { return nullptr; }

 private:
  void close();

  Axis axis_;
  Extent extent_;
  std::vector<detail::Operand> bounds_;
  Location where_;
  Span span_{-1, {}};
  bool open_ = false;
};

/// Walks along an axis. The tuner chooses how many steps that takes, so the body's result must not
/// depend on their number.
inline Steps steps(Axis axis, Extent extent, Location where = Location::current()) {
  return {axis, extent, {}, where};
}

/// The same from `begin` up to, not including, `end`. They may be tiles, to give each row a range
/// of its own. The loop then covers all the ranges, and what lies outside a row's own takes no part
/// in its reductions, dots and stores. A row's variables are assigned in every step.
inline Steps steps(Axis axis, Extent extent, Tile<index_t> begin, Tile<index_t> end,
                   Location where = Location::current()) {
  return {axis, extent, {begin.operand(), end.operand()}, where};
}

}  // namespace hone::tiles

namespace hone::detail {

inline constexpr std::size_t most_tensor_axes = 6;

void record_each_tile(std::string_view name, const tiles::Axes& axes,
                      const std::vector<tiles::Extent>& extents, std::size_t taken,
                      const std::function<void(const std::vector<tiles::Span>&)>& body,
                      Location where);

template <class Body, class... Spans>
consteval std::size_t spans_taken() {
  if constexpr (std::invocable<const Body&, Spans...>) {
    return sizeof...(Spans);
  } else if constexpr (sizeof...(Spans) < most_tensor_axes) {
    return spans_taken<Body, tiles::Span, Spans...>();
  } else {
    static_assert(never<Body>, "hone: the body of for_each_tile takes a Span for each axis");
    return 0;
  }
}

}  // namespace hone::detail

namespace hone::tiles {

/// A launch, in which a block runs `body` for each tile. The body takes a Span for each axis. Every
/// launch after a kernel's first needs a name, with which its parameters' names start.
template <class Body>
void for_each_tile(std::string_view name, const Axes& axes, const std::vector<Extent>& extents,
                   const Body& body, Location where = Location::current()) {
  constexpr std::size_t count = detail::spans_taken<Body>();
  const auto call = [&]([[maybe_unused]] const std::vector<Span>& spans) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      body(spans[i]...);
    }(std::make_index_sequence<count>{});
  };
  detail::record_each_tile(name, axes, extents, count, call, where);
}

template <class Body>
void for_each_tile(const Axes& axes, const std::vector<Extent>& extents, const Body& body,
                   Location where = Location::current()) {
  for_each_tile("", axes, extents, body, where);
}

}  // namespace hone::tiles
