// Records the barriers of warps and clusters, and those in shared memory.

#include "hone/hardware/synchronization.hpp"

#include <algorithm>

#include "dsl/ir/fragments.hpp"
#include "dsl/trace/instruction.hpp"
#include "hone/dsl/control.hpp"
#include "hone/dsl/threads.hpp"

namespace hone::detail {
namespace {

void record_meeting(Op op, const Index& number, int threads) {
  const Location where = number.operand().where;
  check_number("the number of threads at a named barrier", threads, warp_threads,
               traced_block(-1, where), warp_threads, where);
  record_instruction({.op = op, .width = threads, .where = where}, {as_i32(number)});
}

void record_budget(Op op, int count, Location where) {
  check_number("a number of registers", count, 24, 256, 8, where);
  record_instruction({.op = op, .detail = count, .where = where}, {});
}

void record_at_barrier(Op op, Place barrier, std::vector<Operand> operands, int detail = 0) {
  operands.insert(operands.begin(), address_in(Storage::shared, barrier));
  record_instruction({.op = op, .detail = detail, .where = barrier.index.where}, operands);
}

}  // namespace

Operand load_remote(Place place, Type type, const Index& rank) {
  return record_instruction({.op = Op::load_remote, .type = type, .where = place.index.where},
                            {address_in(Storage::shared, place), as_i32(rank)});
}

void store_remote(Place place, Operand value, const Index& rank) {
  const Location where = place.index.where;
  record_instruction(
      {.op = Op::store_remote, .type = Trace::current(where).type(value), .where = where},
      {address_in(Storage::shared, place), as_i32(rank), value});
}

void send_remote(Place place, Operand value, const Index& rank, Place barrier) {
  const Location where = place.index.where;
  record_instruction(
      {.op = Op::send_remote, .type = Trace::current(where).type(value), .where = where},
      {address_in(Storage::shared, place), as_i32(rank), value,
       address_in(Storage::shared, barrier)});
}

}  // namespace hone::detail

namespace hone::hardware {

using detail::Op;

void warp_barrier(Location where) { detail::record_statement(Op::warp_barrier, where); }
void named_barrier(Index number, int threads) {
  detail::record_meeting(Op::named_barrier, number, threads);
}
void named_arrive(Index number, int threads) {
  detail::record_meeting(Op::named_arrive, number, threads);
}
void release_registers(int count, Location where) {
  detail::record_budget(Op::release_registers, count, where);
}
void claim_registers(int count, Location where) {
  detail::record_budget(Op::claim_registers, count, where);
}

void Barrier::arrive() const { detail::record_at_barrier(Op::phase_arrive, place_, {}); }

void Barrier::arrive_at(Index rank) const {
  detail::record_at_barrier(Op::phase_arrive, place_, {detail::as_i32(rank)});
}

void Barrier::arrive_and_expect(Index bytes) const {
  detail::record_at_barrier(Op::phase_expect, place_, {detail::as_i32(bytes)});
}

void Barrier::wait(Value<std::int32_t> parity) const {
  detail::record_at_barrier(Op::phase_wait, place_, {parity.operand()});
}

Barriers::Barriers(std::string_view name, int count, int arrivals, Location where)
    : memory_(detail::declare_aligned(name, Type::u64, count, 8, where)) {
  detail::check_number("a barrier's number of arrivals", arrivals, 1, (1 << 20) - 1, 1, where);
  const detail::Attribution attribution(where);
  // The hardware takes a warp's lanes one by one here, so one thread is the quickest. Each call has
  // another warp.
  const int warps = std::max(detail::traced_block(-1, where) / detail::warp_threads, 1);
  when(thread_rank() == memory_.index % warps * detail::warp_threads, [&] {
    for (const Index i : range(count, Unroll{std::min(count, 32)}))
      detail::record_at_barrier(Op::phase_init, (*this)[i].place(), {}, arrivals);
  });
}

Index cluster_rank(Location where) {
  const detail::Attribution attribution(where);
  return block_id() % detail::Trace::current(where).ir.cluster;
}

void cluster_barrier(Location where) { detail::record_statement(Op::cluster_barrier, where); }

void cluster_start(Location where) {
  detail::record_instruction({.op = Op::cluster_barrier, .detail = 1, .where = where}, {});
}

}  // namespace hone::hardware
