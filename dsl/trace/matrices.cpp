// Records the instructions of tensor cores.

#include "hone/hardware/matrices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/trace/instruction.hpp"

namespace hone::detail {
namespace {

constexpr int halves_in_a_row = 8;

void check_matrix_count(std::size_t count, Location where) {
  if (count != 1 && count != 2 && count != 4)
    fail(where, fmt::format("a warp moves 1, 2 or 4 matrices at once, not {}", count));
}

void append_words(std::vector<Operand>& operands, const Words32& words, std::size_t count,
                  const char* what, Location where) {
  if (words.size() != count)
    fail(where, fmt::format("{} takes {} words, not {}", what, count, words.size()));
  for (const auto& word : words) operands.push_back(word.operand(where));
}

SharedOperand lie_of(const SharedMatrix& matrix) {
  const SwizzledShape& shape = matrix.shape;
  return {matrix.k_along_rows, shape.swizzle, shape.rows * shape.swizzle};
}

}  // namespace

Words32 load_matrices(Place row, int count, bool transposed) {
  const Location where = row.index.where;
  check_matrix_count(count, where);
  const Operand all = record_instruction({.op = Op::load_matrices,
                                          .type = Type::u32,
                                          .detail = transposed ? 1 : 0,
                                          .width = count,
                                          .where = where},
                                         {address_in(Storage::shared, row, halves_in_a_row)});
  Words32 words;
  for (int i = 0; i < count; ++i)
    words.emplace_back(count > 1 ? record(Op::extract, Type::u32, {all}, i) : all);
  return words;
}

void store_matrices(Place row, const Words32& words, bool transposed) {
  const Location where = row.index.where;
  check_matrix_count(words.size(), where);
  std::vector operands{address_in(Storage::shared, row, halves_in_a_row)};
  append_words(operands, words, words.size(), "", where);
  record_instruction({.op = Op::store_matrices,
                      .detail = transposed ? 1 : 0,
                      .width = int(words.size()),
                      .where = where},
                     operands);
}

void multiply(Type type, Place sums, const Words32& a, const Words32& b) {
  const Location where = sums.index.where;
  std::vector operands{address_in(Storage::thread, sums)};
  append_words(operands, a, 4, "A", where);
  append_words(operands, b, 2, "B", where);
  record_instruction({.op = Op::multiply, .detail = static_cast<int>(type), .where = where},
                     operands);
}

void multiply_async(Type type, Place sums, int columns, const SharedMatrix* a, const Words32& held,
                    const SharedMatrix& b, const Value<bool>& adds) {
  const Location where = sums.index.where;
  check_number("a product's number of columns", columns, 8, 256, 8, where);
  if (!b.k_along_rows && columns % b.shape.chunk_cols() != 0) {
    fail(where,
         fmt::format("with k down B's columns, a product takes whole chunks of {} of them, not {}",
                     b.shape.chunk_cols(), columns));
  }
  std::vector operands{address_in(Storage::thread, sums), adds.operand(where),
                       address_in(Storage::shared, b.start)};
  if (a != nullptr) operands.push_back(address_in(Storage::shared, a->start));
  if (a == nullptr) append_words(operands, held, 4, "A", where);

  const GroupProduct product{type, columns, a != nullptr ? lie_of(*a) : SharedOperand{}, lie_of(b)};
  auto& products = Trace::current(where).ir.products;
  auto found = std::ranges::find(products, product);
  if (found == products.end()) found = products.insert(found, product);
  record_instruction({.op = a != nullptr ? Op::multiply_shared : Op::multiply_held,
                      .detail = static_cast<int>(found - products.begin()),
                      .where = where},
                     operands);
}

void wait_for_products(int pending, const std::vector<MemoryHandle>& sums, Location where) {
  check_number("the number of pending groups", pending, 0, 7, 1, where);
  std::vector<Operand> operands;
  operands.reserve(sums.size());
  for (const MemoryHandle& array : sums)
    operands.push_back(address_in(Storage::thread, {array, Index(0, where).operand()}));
  record_instruction({.op = Op::wait_for_products, .detail = pending, .where = where}, operands);
}

}  // namespace hone::detail

namespace hone::hardware {

void begin_products(Location where) { detail::record_statement(detail::Op::begin_products, where); }
void commit_products(Location where) {
  detail::record_statement(detail::Op::commit_products, where);
}

}  // namespace hone::hardware
