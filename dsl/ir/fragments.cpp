#include "dsl/ir/fragments.hpp"

namespace hone::detail {

std::array<int, 2> FragmentTable::position(int thread, int slot) const {
  std::array<int, 2> at{};
  const auto add = [&](const std::vector<Digit>& digits, int number) {
    for (const Digit& digit : digits) {
      at.at(digit.direction) += number % digit.size * digit.stride;
      number /= digit.size;
    }
  };
  add(of_thread, thread);
  add(of_slot, slot);
  return at;
}

int FragmentTable::slots() const {
  int count = 1;
  for (const Digit& digit : of_slot) count *= digit.size;
  return count;
}

FragmentTable square_fragment(bool transposed) {
  using enum FragmentTable::Direction;
  const auto along = transposed ? row : column, down = transposed ? column : row;
  return {{{4, along, 2}, {8, down, 1}}, {{2, along, 1}}};
}

FragmentTable sums_fragment(int warps, int columns) {
  using enum FragmentTable::Direction;
  return {{{4, column, 2}, {8, row, 1}, {warps, row, 16}},
          {{2, column, 1}, {2, row, 8}, {columns / 8, column, 8}}};
}

FragmentTable b_fragment() {
  using enum FragmentTable::Direction;
  return {{{4, column, 2}, {8, row, 1}}, {{2, column, 1}, {2, column, 8}}};
}

}  // namespace hone::detail
