// Seeded random programs, with and without the simplifier, against the same programs on the host.

#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

using Word = std::uint32_t;
constexpr int program_threads = 16;
constexpr int variable_count = 3;
constexpr int cell_count = 4;

struct Statement {
  enum Kind { compute, assign, store, branch, loop, leave } kind;
  /// Which operation, and which values, variable or cell: each taken modulo what there is.
  std::array<Word, 4> picks;
  std::vector<Statement> body, otherwise;
};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : seed_(seed) {}

  std::vector<Statement> body(int depth, bool in_loop) {
    std::vector<Statement> statements(depth == 0 ? 30 : 2 + next() % 6);
    for (Statement& statement : statements) {
      const Word roll = next() % 20;
      statement.picks = {next(), next(), next(), next()};
      statement.kind = roll < 11                ? Statement::compute
                       : roll < 14              ? Statement::assign
                       : roll < 16 || depth > 2 ? Statement::store
                       : roll < 18              ? Statement::branch
                       : roll < 19 || !in_loop  ? Statement::loop
                                                : Statement::leave;
      if (statement.kind == Statement::branch) statement.otherwise = body(depth + 1, in_loop);
      if (statement.kind == Statement::branch || statement.kind == Statement::loop) {
        statement.body = body(depth + 1, in_loop || statement.kind == Statement::loop);
      }
    }
    // So that no branch is empty.
    statements.push_back({Statement::assign, {next(), 0, 0, 0}, {}, {}});
    return statements;
  }

 private:
  Word next() { return static_cast<Word>(random_bits(seed_, position_++)); }
  std::uint64_t seed_, position_ = 0;
};

/// Runs a program on a Machine, which is the host or the tracer. A body's values end with it.
template <class Machine, class V = typename Machine::V>
void interpret(Machine& m, const std::vector<Statement>& body, std::vector<V> values) {
  for (const Statement& s : body) {
    if (m.leaving) return;
    // Recent values are the likeliest, which makes long chains and repeated expressions.
    const auto pick = [&](int i) {
      return values[values.size() - 1 - s.picks.at(i) % std::min<std::size_t>(values.size(), 6)];
    };
    const V a = pick(1), b = pick(2), c = pick(3);
    const auto compute = [&]() -> V {
      switch (s.picks[0] % 18) {
        case 0: return a + b;
        case 1: return a - b;
        case 2: return a * b;
        case 3: return a / (b | 1U);
        case 4: return a % (b | 1U);
        case 5: return a & b;
        case 6: return a | b;
        case 7: return a ^ ~b;
        case 8: return a << (b & 31U);
        case 9: return a >> (b & 31U);
        case 10: return m.choose(a < b, c, -a);
        case 11: return m.as_signed_half(a);
        case 12: return V(s.picks[1] % 3);
        case 13: return V(s.picks[1]);
        case 14:
        case 15: return m.read(s.picks[1] % variable_count);
        default: return m.load(s.picks[1] % cell_count);
      }
    };
    switch (s.kind) {
      case Statement::compute: values.push_back(compute()); break;
      case Statement::assign:
        m.write(s.picks[0] % variable_count, m.read(s.picks[0] % variable_count) * 3U + a);
        break;
      case Statement::store: m.store(a % Word{cell_count}, b); break;
      case Statement::branch:
        m.branch((a & 3U) <= (b & 3U), [&] { interpret(m, s.body, values); },
                 [&] { interpret(m, s.otherwise, values); });
        break;
      case Statement::leave:
        m.branch((a & 1U) == 1U, [&] { m.leave(); }, [&] { m.store(V(0U), a); });
        break;
      case Statement::loop:
        m.loop(a & 3U, [&](const V& counter) {
          std::vector<V> inner = values;
          inner.push_back(counter);
          interpret(m, s.body, inner);
        });
    }
  }
}

using Action = std::function<void()>;

struct HostMachine {
  using V = Word;
  std::array<Word, variable_count + cell_count> state{};
  bool leaving = false;

  static V choose(bool condition, V a, V b) { return condition ? a : b; }
  static V as_signed_half(V a) { return static_cast<V>(static_cast<std::int16_t>(a) / 3); }
  [[nodiscard]] V read(Word i) const { return state.at(i); }
  void write(Word i, V value) { state.at(i) = value; }
  [[nodiscard]] V load(Word i) const { return state.at(variable_count + i); }
  void store(V i, V value) { state.at(variable_count + i) = value; }
  static void branch(bool condition, const Action& yes, const Action& no) {
    condition ? yes() : no();
  }
  void leave() { leaving = true; }
  void loop(V count, const std::function<void(V)>& body) {
    for (V i = 0; i < count && !leaving; ++i) body(i);
    leaving = false;
  }
};

struct TracingMachine {
  using V = Value<Word>;
  InOut<Word> out;
  Index first = thread_id() * (variable_count + cell_count);
  std::vector<Var<Word>> state = variables<Word>("v", variable_count, 0U);
  bool leaving = false;

  static V choose(Value<bool> condition, V a, V b) { return select(condition, a, b); }
  static V as_signed_half(V a) { return cast<Word>(cast<std::int16_t>(a) / 3); }
  [[nodiscard]] V read(Word i) const { return state[i]; }
  void write(Word i, V value) { state[i] = value; }
  [[nodiscard]] V load(Word i) const { return out[first + variable_count + i]; }
  void store(V i, V value) const { out[first + variable_count + i] = value; }
  static void branch(Value<bool> condition, const Action& yes, const Action& no) {
    when(condition, yes).otherwise(no);
  }
  static void leave() { break_loop(); }
  static void loop(V count, const std::function<void(V)>& body) {
    for (const Index i : range(count)) body(cast<Word>(i));
  }
};

TEST_CASE("random programs compute what the host does, with and without the simplifier") {
  constexpr int programs_per_kernel = 5;
  constexpr int size = program_threads * (variable_count + cell_count);
  for (int kernel = 0; kernel < 6; ++kernel) {
    std::vector<std::vector<Statement>> programs;
    programs.reserve(programs_per_kernel);
    for (int i = 0; i < programs_per_kernel; ++i)
      programs.push_back(Generator(kernel * programs_per_kernel + i).body(0, false));

    for (const bool simplify : {true, false}) {
      Harness harness({.simplify = simplify});
      std::vector<InOut<Word>> outputs;
      const bool ran = harness.run(Grid{1}, Block{program_threads}, [&] {
        for (const auto& program : programs) {
          TracingMachine machine{outputs.emplace_back(harness.output<Word>(size))};
          interpret(machine, program, {Value<Word>(1U), cast<Word>(thread_id()) * 2654435761U});
          for (int v = 0; v < variable_count; ++v)
            machine.out[machine.first + v] = machine.state[v];
        }
      });
      for (int i = 0; ran && i < programs_per_kernel; ++i) {
        std::vector<Word> expected;
        for (Word t = 0; t < program_threads; ++t) {
          HostMachine machine;
          interpret(machine, programs[i], {1U, t * 2654435761U});
          expected.insert(expected.end(), machine.state.begin(), machine.state.end());
        }
        INFO("seed ", kernel * programs_per_kernel + i, ", simplify ", simplify);
        CHECK(harness.read(outputs[i]) == expected);
      }
    }
  }
}

}  // namespace
}  // namespace hone::test
