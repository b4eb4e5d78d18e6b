#include "tests/dsl/random/tracer.hpp"

#include <any>
#include <bit>
#include <map>
#include <memory>

namespace hone::test::programs {
namespace {

/// Calls a template lambda with the C++ type that `type` stands for.
template <class Function>
std::any with_type(Type type, const Function& function) {
  return [&]<class... T>(std::tuple<T...>*) {
    std::any result;
    ((type == type_of<T> ? void(result = function.template operator()<T>()) : void()), ...);
    return result;
  }(static_cast<std::tuple<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t,
                           std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, index_t, f16,
                           bf16, float, double>*>(nullptr));
}

template <class T>
using Pattern = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                   std::conditional_t<sizeof(T) == 4, std::uint32_t, Bits>>;

template <class T>
T host_value(Bits bits) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits);
  } else {
    return std::bit_cast<T>(static_cast<Pattern<T>>(bits));
  }
}

template <class T>
std::any arithmetic(Kind kind, const Value<T>& a, const Value<T>& b, const Value<T>& c) {
  constexpr Type type = type_of<T>;
  // clang-format off
  if constexpr (integer(type) || real(type)) switch (kind) {
    case Kind::add: return a + b;
    case Kind::sub: return a - b;
    case Kind::mul: return a * b;
    case Kind::div: return a / b;
    case Kind::neg: return -a;
    case Kind::min: return min(a, b);
    case Kind::max: return max(a, b);
    case Kind::abs: return abs(a);
    case Kind::fma: return fma(a, b, c);
    case Kind::lt: return a < b;
    case Kind::le: return a <= b;
    case Kind::gt: return a > b;
    case Kind::ge: return a >= b;
    default: break;
  }
  if constexpr (integer(type)) switch (kind) {
    case Kind::rem: return a % b;
    case Kind::bit_and: return a & b;
    case Kind::bit_or: return a | b;
    case Kind::bit_xor: return a ^ b;
    case Kind::bit_not: return ~a;
    case Kind::shl: return a << b;
    case Kind::shr: return a >> b;
    default: break;
  }
  if constexpr (exists(Kind::mul_hi, type, type)) switch (kind) {
    case Kind::mul_hi: return mul_hi(a, b);
    case Kind::popcount: return popcount(a);
    case Kind::leading_zeros: return leading_zeros(a);
    default: break;
  }
  if constexpr (real(type)) switch (kind) {
    case Kind::floor: return floor(a);
    case Kind::ceil: return ceil(a);
    case Kind::trunc: return trunc(a);
    case Kind::rint: return rint(a);
    case Kind::copysign: return copysign(a, b);
    default: break;
  }
  if constexpr (type == Type::boolean) switch (kind) {
    case Kind::all: return all(a, b);
    case Kind::any: return any(a, b);
    case Kind::logical_not: return !a;
    default: break;
  }
  // clang-format on
  if constexpr (!half(type)) {
    if (kind == Kind::eq) return a == b;
    if (kind == Kind::ne) return a != b;
  }
  return {};
}

class Tracer {
 public:
  Tracer(Plan& plan, const InOut<Bits>& out, bool every_output)
      : plan_(plan), out_(out), every_output_(every_output) {}

  void record(const Program& program) {
    steps_ = program.steps;
    values_.assign(steps_.size(), {});
    digest_ = 0;
    record(0, int(steps_.size()));
    write_digest();
  }

 private:
  template <class T>
  [[nodiscard]] Value<T> operand(const Step& step, std::size_t i) const {
    return std::any_cast<const Value<T>&>(
        values_[step.operands[std::min(i, step.operands.size() - 1)]]);
  }

  [[nodiscard]] Var<index_t>& variable(const Step& step) const {
    return *std::any_cast<std::shared_ptr<Var<index_t>>>(values_[step.operands.back()]);
  }

  void record(int first, int end) {
    for (int i = first; i < end; i = std::max(i + 1, steps_[i].end)) {
      if (steps_[i].kind >= Kind::branch) {
        record_control(i, steps_[i]);
      } else {
        values_[i] = value_of(steps_[i]);
      }
    }
  }

  void record_control(int position, const Step& step) {
    const auto body = [&] { record(position + 1, step.body_end); };
    if (step.kind == Kind::branch) {
      Branch branch = when(operand<bool>(step, 0), body);
      if (step.end > step.body_end) {
        std::move(branch).otherwise([&] { record(step.body_end, step.end); });
      }
      return;
    }
    Var<std::uint32_t> rounds("rounds", 0U);
    const auto round = [&] {
      body();
      rounds += 1;
    };
    if (step.kind == Kind::while_loop) return loop_while([&] { return rounds < step.bits; }, round);
    const auto bound = [&](int i) { return operand<index_t>(step, i); };
    for (const Index counter : range(bound(0), bound(1), bound(2))) {
      values_[position] = counter;
      round();
      // A counter that wrongly wraps must fail the test, not hang it.
      when(rounds > most_rounds, [] { break_loop(); });
    }
  }

  std::any value_of(const Step& step) {
    switch (step.kind) {
      case Kind::thread_id: return thread_id(int(step.bits));
      case Kind::block_id: return block_id(int(step.bits));
      case Kind::block_count: return block_count(int(step.bits));
      case Kind::thread: return thread_;
      case Kind::read: return Index(variable(step));
      case Kind::declare: return std::make_shared<Var<index_t>>("v", operand<index_t>(step, 0));
      case Kind::assign: variable(step) = operand<index_t>(step, 0); return {};
      case Kind::constant:
      case Kind::argument:
      case Kind::load: return with_type(step.type, [&]<class T> { return leaf<T>(step); });
      default:
        return with_type(steps_[step.operands[0]].type,
                         [&]<class T> { return operation(step, operand<T>(step, 0)); });
    }
  }

  template <class T>
  std::any leaf(const Step& step) {
    if constexpr (storable(type_of<T>)) {
      if (step.kind == Kind::load) return input<T>()[operand<index_t>(step, 0)];
    }
    if constexpr (integer(type_of<T>) || real(type_of<T>)) {
      if (step.kind == Kind::argument) return cast<T>(argument("n", host_value<T>(step.bits)));
    }
    return Value<T>(host_value<T>(step.bits));
  }

  template <class T>
  In<T> input() {
    std::any& buffer = inputs_[type_of<T>];
    if (!buffer.has_value()) {
      const std::vector<Bits>& bits = input_of(type_of<T>);
      std::vector<T> values(bits.size());
      for (std::size_t i = 0; i < bits.size(); ++i) values[i] = host_value<T>(bits[i]);
      buffer = plan_.table("in_" + std::string(to_string(type_of<T>)), values);
    }
    return std::any_cast<In<T>>(buffer);
  }

  template <class T>
  std::any operation(const Step& step, const Value<T>& a) {
    switch (step.kind) {
      case Kind::select: return select(operand<bool>(step, 2), a, operand<T>(step, 1));
      case Kind::cast:
      case Kind::bit_cast:
        return with_type(step.type, [&]<class To> {
          if constexpr (exists(Kind::bit_cast, type_of<T>, type_of<To>)) {
            if (step.kind == Kind::bit_cast) return bit_cast<To>(a);
          }
          return cast<To>(a);
        });
      case Kind::through_array: {
        const Array<T> array("array", 1);
        array.store(0, {a});
        return Value<T>(array[0]);
      }
      case Kind::output:
        if constexpr (std::is_integral_v<T>) {
          output(cast<Bits>(a));
        } else {
          output(cast<Bits>(bit_cast<Pattern<T>>(a)));
        }
        return {};
      default: return arithmetic(step.kind, a, operand<T>(step, 1), operand<T>(step, 2));
    }
  }

  void output(const Value<Bits>& value) {
    digest_ = digested<Value<Bits>>(digest_, value);
    if (every_output_) write_digest();
  }

  /// The hint keeps PoCL from vectorising the kernel, which would triple its time to compile.
  void write_digest() { out_.store(thread_ + rows_++ * thread_count, {digest_}, Cache::l2); }

  Plan& plan_;
  InOut<Bits> out_;
  bool every_output_;
  Var<Bits> digest_{"digest", 0};
  Index thread_ = let("thread", block_id() * (thread_count / grid_blocks) + thread_rank());
  std::map<Type, std::any> inputs_;
  std::span<const Step> steps_;
  std::vector<std::any> values_;
  int rows_ = 0;
};

}  // namespace

void record_programs(std::span<const Program> programs, Plan& plan, const InOut<Bits>& out,
                     bool every_output) {
  Tracer tracer(plan, out, every_output);
  for (const Program& program : programs) tracer.record(program);
}

}  // namespace hone::test::programs
