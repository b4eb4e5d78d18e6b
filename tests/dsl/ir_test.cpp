// The table of operations, and the verifier of the IR.

#include <algorithm>

#include "dsl/ir/passes.hpp"
#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

using detail::Id;
using detail::Ir;
using detail::Node;
using detail::Op;

Ir sample_ir() {
  const auto kernel = [](Out<float> out, In<float> a) {
    const Table<float> weights("weights", {1.F, 2.F});
    Var<float> sum("sum", 0.F);
    for (const Index i : range(thread_id())) {
      const Value<float> x = a[i];
      when(x < 0.F, [&] { break_loop(); });
      sum += a.load(4 * i, 4)[3] * weights[i % 2];
    }
    barrier();
    out[block_id()] = sqrt(sum);
  };
  return *trace(kernel).kernels.at(0).ir;
}

Id first(const Ir& ir, Op op) {
  Id found = -1;
  walk(ir, ir.body, [&](Id id) { found = found < 0 && ir[id].op == op ? id : found; });
  REQUIRE(found >= 0);
  return found;
}

TEST_CASE("the verifier names each way in which a kernel can be malformed") {
  Ir ir = sample_ir();
  validate(ir);
  const auto node = [&](Op op) -> Node& { return ir[first(ir, op)]; };
  const auto refuses = [&](const std::string& message, const std::function<void()>& damage) {
    ir = sample_ir();
    damage();
    const std::string said = message_of<InternalError>([&] { validate(ir); });
    check_holds(said, message);
    check_holds(said, "ir_test.cpp:");
  };

  refuses("this sqrt has the wrong number of operands", [&] { node(Op::sqrt).operands.clear(); });
  refuses("this sqrt has an operand of the wrong type", [&] { node(Op::sqrt).type = Type::f64; });
  refuses("this sqrt has an operand of the wrong type",
          [&] { node(Op::sqrt).operands = {first(ir, Op::declare)}; });
  refuses("this popcount is not defined for its operands' type",
          [&] { node(Op::sqrt).op = Op::popcount; });
  refuses("this lt has the wrong type", [&] { node(Op::lt).type = Type::i32; });
  refuses("this sqrt uses a value that is not in scope",
          [&] { node(Op::sqrt).operands = {first(ir, Op::extract)}; });
  refuses("this store uses a value that is not in scope",
          [&] { node(Op::store).operands[0] = first(ir, Op::counted_loop); });
  refuses("uses a value that is not in scope", [&] { std::ranges::reverse(ir.body); });
  refuses("this sqrt uses a statement that has no value",
          [&] { node(Op::sqrt).operands = {first(ir, Op::barrier)}; });
  refuses("takes a vector for a value", [&] { node(Op::load).width = 2; });
  refuses("this extract is past the end of its vector", [&] { node(Op::extract).detail = 4; });
  refuses("this load needs a region", [&] { node(Op::load).region = -1; });
  refuses("this store needs a value for each element", [&] { node(Op::store).width = 2; });
  refuses("this store writes to a table",
          [&] { ir.regions[node(Op::store).region].storage = detail::Storage::constant; });
  refuses("this barrier cannot have that body", [&] { node(Op::barrier).body = {0}; });
  refuses("this break_loop is outside any loop", [&] { node(Op::barrier).op = Op::break_loop; });
  refuses("this barrier is in the kernel twice",
          [&] { ir.body.push_back(first(ir, Op::barrier)); });
  refuses("this constant belongs in no body", [&] { node(Op::barrier).op = Op::constant; });
}

TEST_CASE("what the table says of an operation is consistent") {
  for (const detail::Operation& row : detail::operations) {
    INFO(row.name);
    const bool is_pure = row.reads == 0 && row.writes == 0;
    CHECK((is_pure || !row.has_rules()));
    CHECK((row.has_rules() || (row.folds == nullptr && row.c.text.empty())));
    CHECK((row.writes != 0 || row.gives != detail::Operation::Gives::nothing));
    CHECK(row.takes.types.find_first_not_of("=~*?ivnuarwxb") == std::string_view::npos);
    CHECK(row.takes.types.empty() == (row.takes.most == 0));
  }
}

// The index analysis narrows a kernel on the strength of this column.
TEST_CASE("an operation that is called modular ignores its operands' upper halves") {
  int checked = 0;
  for (std::size_t i = 0; i < detail::operations.size(); ++i) {
    const detail::Operation& row = detail::operations[i];
    if (row.modular == 0 || !row.has_rules() || row.takes.types[0] != '=') continue;
    INFO(row.name);
    ++checked;
    for (std::uint64_t seed = 0; seed < 50; ++seed) {
      const std::uint64_t a = random_bits(seed, 0),
                          b = row.modular > 1 ? random_bits(seed, 1) : seed % 32;
      const auto low_half = [&](std::uint64_t x, std::uint64_t y) {
        return std::uint32_t(evaluate(Op(i), {Type::index, Type::index}, x, y));
      };
      CHECK(low_half(a, b) == low_half(std::uint32_t(a), std::uint32_t(b)));
    }
  }
  CHECK(checked >= 9);
}

}  // namespace
}  // namespace hone::test
