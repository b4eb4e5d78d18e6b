// The parts of thread cooperation that do not depend on an element type.

#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "dsl/hardware/backends.hpp"
#include "dsl/trace/trace.hpp"
#include "hone/dsl/groups.hpp"

namespace hone {

Index global_id(int dimension, Location where) {
  const detail::Attribution attribution(where);
  const Index block = block_id(dimension);
  return block * detail::traced_block(dimension, where) + thread_id(dimension);
}

Index thread_rank(Location where) {
  const detail::Attribution attribution(where);
  const Index row = thread_id(2) * detail::traced_block(1, where) + thread_id(1);
  return row * detail::traced_block(0, where) + thread_id(0);
}

Value<bool> last_block(const Element<std::uint32_t>& counter, Index blocks) {
  const Location where = blocks.operand().where;
  const detail::Attribution attribution(where);
  // Where one instruction counts and orders, a barrier extends that to the whole block.
  const bool ordered_atomic = detail::traced_device(where).features().ordered_atomics;
  const Shared<int> is_last("is_last", 1);
  if (!ordered_atomic) fence();
  barrier();
  when(thread_rank() == 0, [&] {
    const auto others = cast<std::uint32_t>(blocks - 1);
    const auto ticket = ordered_atomic
                            ? counter.atomically(detail::Atomic::count, {others.operand()})
                            : atomic_add(counter, 1);
    is_last[0] = cast<int>(ticket == others);
    if (!ordered_atomic) when(ticket == others, [&] { atomic_exchange(counter, 0); });
  });
  barrier();
  if (!ordered_atomic) fence();
  return is_last[0] != 0;
}

namespace detail {

int shuffle_width(int lanes, Location where) {
  const int block = traced_block(-1, where);
  if (lanes < 1 || block % lanes != 0) {
    fail(where, fmt::format("a group of {} lanes does not divide the block of {}", lanes, block));
  }
  const int subgroup = subgroup_in(traced_device(where), Trace::current(where).ir.block);
  return lanes % subgroup == 0 || subgroup % lanes == 0 ? std::gcd(lanes, subgroup) : 1;
}

Index shuffle_source(Shuffle kind, const Index& lane, const Index& operand, int lanes) {
  if (kind == Shuffle::index) return operand % lanes;
  if (kind == Shuffle::up) return select(lane >= operand, lane - operand, lane);
  if (kind == Shuffle::down) return select(lane + operand < lanes, lane + operand, lane);
  if (!std::has_single_bit(static_cast<unsigned>(lanes))) {
    fail(operand.operand().where,
         fmt::format("shuffle_xor needs a group that is a power of two, not {}", lanes));
  }
  return (lane ^ operand) % lanes;
}

Operand record_shuffle(Shuffle kind, Operand value, Operand lane, int lanes) {
  Trace& trace = Trace::current(value.where);
  const Operand result = record(Op::shuffle, trace.type(value),
                                {value, record_cast(lane, Type::i32)}, static_cast<int>(kind));
  trace.ir[result.node].width = lanes;
  return result;
}

}  // namespace detail
}  // namespace hone
