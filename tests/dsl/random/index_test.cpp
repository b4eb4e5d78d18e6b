// Random programs whose indices end up at the edges of 32 bits, where a wrong proof that they fit
// changes a result. Only a device can tell: the checker's interpreter always uses 64 bits.

#include <algorithm>

#include "tests/dsl/random/batch.hpp"
#include "tests/dsl/random/builder.hpp"

namespace hone::test::programs {
namespace {

constexpr std::int64_t two_31 = std::int64_t{1} << 31;

/// One short chain of indices. A single use that needs 64 bits makes a kernel wide, so a longer
/// program would hide a wrong proof behind a right one.
class IndexProgram : public Builder {
 public:
  explicit IndexProgram(std::uint64_t seed) : Builder(seed) {
    int value = leaf();
    if (below(4) == 0) value = aimed(value);
    for (int i = below(3); i > 0; --i) value = changed(value);
    if (below(5) == 0) value = through_variable(value);
    if (below(6) == 0) {
      loop_near(below(2) == 0 ? aimed(value) : value, [&](int counter) { finish(counter); });
    } else {
      finish(value);
    }
  }

  /// Whether 32 bits would be too few for some index, or for some shift.
  [[nodiscard]] bool passes_32_bits() const {
    return any_step([&](int i, const Step& step) {
      if (step.type != Type::index) return false;
      if (is_large(i)) return true;
      if (step.kind == Kind::shl || step.kind == Kind::shr)
        return extremes(step.operands[1]).second >= 32;
      // The quotient behind a remainder can pass them too.
      return step.kind == Kind::rem && extremes(step.operands[0]).first == -two_31;
    });
  }

 private:
  [[nodiscard]] bool any_step(const std::function<bool(int, const Step&)>& holds) const {
    int i = 0;
    return std::ranges::any_of(program().steps, [&](const Step& step) { return holds(i++, step); });
  }

  [[nodiscard]] bool is_large(int value) const {
    const auto [least, most] = extremes(value);
    return type(value) == Type::index && (least < -two_31 || most >= two_31);
  }

  [[nodiscard]] std::pair<std::int64_t, std::int64_t> extremes(int value) const {
    if (seen(value).empty()) return {0, 0};
    const auto [least, most] =
        std::minmax_element(seen(value).begin(), seen(value).end(),
                            [](Bits a, Bits b) { return std::int64_t(a) < std::int64_t(b); });
    return {*least, *most};
  }

  static int either(int step, int otherwise) { return step != refused ? step : otherwise; }

  int number(Bits value) {
    return add({below(6) == 0 ? Kind::argument : Kind::constant, Type::index, {}, value});
  }

  int position() {
    using enum Kind;
    const Kind kind = one_of({thread_id, thread_id, thread_id, block_id, block_id, block_count});
    return Builder::add({kind, Type::index, {}, below(4) == 0 ? 1U : 0U});
  }

  int leaf() {
    using enum Type;
    switch (below(10)) {
      case 0: return number(below(2) == 0 ? edge_value(i32, random()) : edge());
      case 1: return apply(Kind::sub, {position(), number(below(5))});
      case 2: return cast(index, cast(boolean, load(i8)));
      case 3:
      case 4:
      case 5: return position();
      default: return cast(index, load(one_of({i8, u8, i16, u16, i32, i32, u32, u32, i64, u64})));
    }
  }

  /// The last number on one side of an edge, or the first on the other.
  std::int64_t edge() {
    const auto at = one_of({two_31, two_31, two_31, two_31, -two_31, -two_31, -two_31, 2 * two_31});
    return at - below(2);
  }

  /// Moves or scales a value so that its least or its greatest is at an edge.
  int aimed(int value) {
    const std::int64_t target = edge();
    const auto [least, most] = extremes(value);
    const std::int64_t outer = target < 0 ? least : most, inner = target < 0 ? most : least;
    const std::int64_t largest = Bits(most) + Bits(least) < Bits{1} << 63 ? most : least;
    switch (largest == 0 ? 0 : below(6)) {
      case 0:
      case 1: return either(apply(Kind::add, {value, number(Bits(target) - outer)}), value);
      case 2: return either(apply(Kind::sub, {value, number(Bits(outer) - target)}), value);
      case 3: return either(apply(Kind::sub, {number(Bits(target) + inner), value}), value);
      case 4: return either(apply(Kind::mul, {value, number(target / largest + below(2))}), value);
      default: {
        const int used = int(std::bit_width(Bits(largest < 0 ? ~largest : largest)));
        return either(apply(Kind::shl, {value, number(31 - used + below(2))}), value);
      }
    }
  }

  int partner() {
    switch (below(6)) {
      case 0:
      case 1: return leaf();
      case 2: return apply(Kind::add, {position(), number(one_of({1, 1, -5, 28, 29}))});
      case 3: return number(edge_value(Type::i32, random()));
      default: return number(one_of({-7, -2, -1, 1, 2, 3, 5, 8, 31, 32, 255, 65536}));
    }
  }

  int condition(int value) {
    if (below(6) == 0) return cast(Type::boolean, value);
    const Kind kind = one_of({Kind::lt, Kind::le, Kind::gt, Kind::ge, Kind::eq, Kind::ne});
    return apply(kind, {value, partner()});
  }

  /// The value after one more operation.
  int changed(int value) {
    using enum Kind;
    for (;;) {
      const Kind kind =
          one_of({add, sub,     mul,    mul,     div,     div, rem, rem,    neg,  min,          max,
                  abs, bit_and, bit_or, bit_xor, bit_not, shl, shr, select, cast, through_array});
      std::vector<int> operands{value};
      if (kind == cast) {
        const Type by = one_of({Type::i32, Type::u32, Type::i16, Type::u8, Type::u64, Type::f64});
        return either(Builder::cast(Type::index, Builder::cast(by, value)), value);
      }
      while (std::ssize(operands) < operand_count(kind)) operands.push_back(partner());
      if (operands.size() > 1 && below(3) == 0) std::swap(operands[0], operands[1]);
      if (kind == select) operands[2] = condition(below(2) == 0 ? value : position());
      if (const int result = apply(kind, operands); result != refused) return result;
    }
  }

  /// A loop of a few rounds, up or down, that begins or ends at the value.
  void loop_near(int value, const std::function<void(int)>& body) {
    auto stride = one_of<std::int64_t>({1, 1, 2, 3, two_31 / 2, two_31 - 1, two_31});
    if (below(3) == 0) stride = -stride;
    const int rounds = below(3);
    const std::int64_t length = stride * rounds + below(3) - 1;
    const int step = stride < 0 ? constant(Type::index, stride) : number(stride);
    const bool begins = below(2) == 0;
    const int other = apply(begins ? Kind::add : Kind::sub, {value, number(length)});
    nest({Kind::counted_loop, Type::index, {begins ? value : other, begins ? other : value, step}},
         body);
  }

  int through_variable(int value) {
    const int variable = apply(Kind::declare, {value});
    const auto read = [&] { return apply(Kind::read, {variable}); };
    const auto update = [&](int) {
      const int old = read();
      if (below(3) == 0) output_somehow(old);
      const int next = below(3) == 0 ? leaf() : below(2) == 0 ? aimed(old) : changed(old);
      // A body needs a statement.
      if (apply(Kind::assign, {next, variable}) == refused) output(position());
    };
    const auto branch = [&](int) {
      const int holds = apply(Kind::lt, {add({Kind::thread_id}), number(below(5))});
      nest({Kind::branch, Type::boolean, {holds}}, update,
           below(2) == 0 ? std::function<void(int)>(update) : nullptr);
    };
    const auto body = below(3) == 0 ? std::function<void(int)>(branch) : update;
    switch (below(4)) {
      case 0: nest({Kind::while_loop, Type::boolean, {}, Bits(below(4))}, body); break;
      case 1: loop_near(position(), body); break;
      case 2: branch(0); break;
      default: body(0);
    }
    return read();
  }

  void finish(int value) {
    if (below(6) != 0) value = aimed(value);
    if (below(3) == 0) value = changed(value);
    output_somehow(value);
  }

  void output_somehow(int value) {
    using enum Type;
    switch (below(8)) {
      case 0: return output(cast(one_of({i32, u32}), value));
      case 1: return output(cast(one_of({i32, u32, i16, u8, f32}), value));
      case 2: return output(condition(value));
      case 3: return output(add({Kind::load, u16, {address(value)}}));
      default: return output(value);
    }
  }

  /// Brings the value into the bounds of an input.
  int address(int value) {
    const auto [least, most] = extremes(value);
    if (Bits(most) - Bits(least) < input_of(Type::u16).size()) {
      return apply(Kind::sub, {value, number(least)});
    }
    return apply(Kind::bit_and, {value, number(255)});
  }
};

TEST_CASE("random indices at the edges of 32 bits behave as 64 bits wide") {
  const int count = 8000 * scale();
  struct Mode {
    bool simplify;
    Batch narrow{simplify, true}, wide{simplify};
    int narrow_count = 0, wide_count = 0, wrapping_count = 0;
  };
  std::array modes{Mode{true}, Mode{false}};
  for (int seed = 0; seed < count; ++seed) {
    const IndexProgram built(seed);
    const Program& program = built.program();
    const bool passes = built.passes_32_bits();
    for (Mode& mode : modes) {
      const bool narrow = is_narrow({&program, 1}, mode.simplify);
      ++(narrow ? mode.narrow_count : mode.wide_count);
      mode.wrapping_count += narrow && passes ? 1 : 0;
      // A wrong proof shows only in a narrow program that passes 32 bits, so all of those run.
      if ((narrow && passes) || seed % (narrow ? 8 : 32) == 0)
        (narrow ? mode.narrow : mode.wide).add(program);
    }
  }
  for (Mode& mode : modes) {
    mode.narrow.finish();
    mode.wide.finish();
    INFO("simplify ", mode.simplify);
    CHECK(mode.narrow_count > count / 6);
    CHECK(mode.wide_count > count / 6);
    CHECK(mode.wrapping_count > count / 100);
  }
}

/// What one thread stores, given the first element of an input. Nothing if it is only compiled.
template <class T>
std::optional<std::int64_t> stored(T input, const std::function<Index(Value<T>)>& kernel) {
  Harness harness;
  const auto in = harness.input<T>({input});
  const auto out = harness.output<std::int64_t>(1);
  if (!harness.run(Grid{1}, Block{1}, [&] { out[0] = cast<std::int64_t>(kernel(in[0])); }))
    return {};
  return harness.read(out)[0];
}

TEST_CASE("a real number above 2^31 keeps its low bits as an index") {
  const auto found =
      stored<double>(0x1p32 + 5, [](Value<double> x) { return cast<index_t>(x) & 255; });
  if (found) CHECK(*found == 5);
}

TEST_CASE("an index of -2^31 can be divided by -1") {
  const auto found = stored<std::int32_t>(
      INT32_MIN, [](Value<std::int32_t> x) { return (Index(x) / Index(x >> 31)) & 0x7FFFFFFF; });
  if (found) CHECK(*found == 0);
}

TEST_CASE("a sum of indices that passes 2^31 keeps its low bits") {
  const auto found = stored<std::int32_t>(INT32_MAX, [](Value<std::int32_t> x) {
    return cast<index_t>(cast<std::int32_t>(Index(x) + 1) < x);
  });
  if (found) CHECK(*found == 1);
}

}  // namespace
}  // namespace hone::test::programs
