#include "tests/dsl/check/planted.hpp"

namespace hone::test {
namespace {

using Kind = Finding::Kind;

Index mirrored() { return planted_block - 1 - thread_id(); }
Index block_start() { return block_id() * planted_block; }

void loose_guard(const Scene& s) {
  s.launch(
      [&] {
        const Index i = global_id();
        when(i < planted_size + int{s.bug},
             [&] { s.out[s.blame(i)] = s.a[min(i, planted_size - 1)]; });
      },
      planted_blocks + 1);
}

void read_before_start(const Scene& s) {
  s.launch([&] {
    const Index i = global_id();
    const Value<float> left = s.a.load_if(i >= int{!s.bug}, s.blame(i - 1));
    s.out[i] = s.a[i] + 0.F * left;
  });
}

void short_tile(const Scene& s) {
  s.launch([&] {
    const Shared<float> tile("tile", planted_block + int{!s.bug});
    tile[s.blame(thread_id() + 1)] = s.a[global_id()];
    barrier();
    s.out[block_start() + mirrored()] = tile[mirrored() + 1];
  });
}

void short_private_array(const Scene& s) {
  s.launch([&] {
    const Array<float> own("own", s.bug ? 3 : 4);
    for (const Index k : range(argument("count", 4))) own[s.blame(k)] = s.a[global_id()];
    s.out[global_id()] = own[thread_id() % 3];
  });
}

void vector_over_the_end(const Scene& s) {
  const auto spare = s.plan.scratch<float>("spare", planted_size - (s.bug ? 2 : 0));
  s.launch([&] { spare.store(s.blame(thread_id() * 4), s.a.load(thread_id() * 4, 4)); }, 1);
  s.launch([&] { s.out[global_id()] = s.a[global_id()]; });
}

void misaligned_vector(const Scene& s) {
  s.launch([&] {
    const Index i = global_id();
    const Index first = min(i / (s.bug ? 2 : 4) * (s.bug ? 2 : 4), planted_size - 4);
    const Values<float> four = s.a.load(s.blame(first), 4);
    const Index k = i - first;
    s.out[i] = select(k < 2, select(k == 0, four[0], four[1]), select(k == 2, four[2], four[3]));
  });
}

void half_filled_tile(const Scene& s) {
  s.launch([&] {
    const Shared<float> tile("tile", planted_block);
    when(thread_id() < (s.bug ? 32 : 64), [&] { tile[thread_id()] = s.a[global_id()]; });
    barrier();
    s.out[block_start() + mirrored()] = tile[s.blame(mirrored())];
  });
}

void scratch_not_cleared(const Scene& s) {
  const auto sums = s.plan.scratch<float>("sums", planted_size);
  if (!s.bug) s.plan.stage("prepare", [&] { s.launch([&] { sums[global_id()] = 0.F; }); });
  s.launch([&] { sums[s.blame(global_id())] += s.a[global_id()]; });
  s.plan.stage("finish", [&] { s.launch([&] { s.out[global_id()] = sums[global_id()]; }); });
}

void no_barrier_after_write(const Scene& s) {
  s.launch([&] {
    const Shared<float> tile("tile", planted_block);
    tile[thread_id()] = s.a[global_id()];
    if (!s.bug) barrier();
    s.out[block_start() + mirrored()] = tile[s.blame(mirrored())];
  });
}

void no_barrier_before_reuse(const Scene& s) {
  s.launch(
      [&] {
        const Shared<float> tile("tile", planted_block);
        for (const Index start : range(0, planted_size, planted_block)) {
          tile[s.blame(thread_id())] = s.a[start + thread_id()];
          barrier();
          s.out[start + mirrored()] = tile[mirrored()];
          if (!s.bug) barrier();
        }
      },
      1);
}

void plain_count(const Scene& s) {
  s.launch([&] {
    const Shared<int> count("count", 1);
    when(thread_id() == 0, [&] { count[0] = 0; });
    barrier();
    s.bug ? count[s.blame(0)] += 1 : void(atomic_add(count[0], 1));
    barrier();
    when(count[0] > 0, [&] { s.out[global_id()] = s.a[global_id()]; });
  });
}

void blocks_share_a_slot(const Scene& s) {
  const auto slots = s.plan.scratch<float>("slots", planted_size);
  s.launch([&] {
    const Index slot = s.bug ? thread_id() : global_id();
    slots[s.blame(slot)] = s.a[global_id()];
    s.out[global_id()] = s.a[global_id()];
  });
}

/// Every block parks its part, and the last one to take a ticket copies them all.
void hand_over(const Scene& s, bool fence_before, bool fence_after, Cache cache) {
  const auto parked = s.plan.scratch<float>("parked", planted_size);
  const auto tickets = s.plan.counters("tickets", 1);
  s.launch([&] {
    const Shared<std::uint32_t> ticket("ticket", 1);
    parked[global_id()] = s.a[global_id()];
    if (fence_before) fence();
    barrier();
    when(thread_id() == 0, [&] { ticket[0] = atomic_add(tickets[0], 1); });
    barrier();
    when(ticket[0] == planted_blocks - 1, [&] {
      if (fence_after) fence();
      for (const Index i : range(thread_id(), planted_size, planted_block)) {
        s.out[i] = parked.load(s.blame(i), 1, cache)[0];
      }
      when(thread_id() == 0, [&] { atomic_exchange(tickets[0], 0); });
    });
  });
}

void barrier_in_a_branch(const Scene& s) {
  s.launch([&] {
    when(thread_id() < (s.bug ? 40 : 64), [&] { barrier(s.blame(Location::current())); });
    s.out[global_id()] = s.a[global_id()];
  });
}

void exit_before_a_barrier(const Scene& s) {
  s.launch([&] {
    s.out[global_id()] = s.a[global_id()];
    when(global_id() >= (s.bug ? 250 : 192), [&] { exit_thread(); });
    barrier(s.blame(Location::current()));
  });
}

void shuffle_in_a_branch(const Scene& s) {
  s.launch([&] {
    const Value<float> own = s.a[global_id()];
    when(thread_id() < (s.bug ? 48 : 64), [&] {
      s.out[global_id() ^ 1] = shuffle_xor(own, s.blame(1), 2);
    }).otherwise([&] { s.out[global_id()] = own; });
  });
}

void wrong_element(const Scene& s) {
  s.launch([&] { s.out[s.blame(global_id())] = s.a[min(global_id(), s.bug ? 199 : 255)]; });
}

void tail_left_out(const Scene& s) {
  s.launch([&] { s.out[s.blame(global_id())] = s.a[global_id()]; }, planted_blocks - int{s.bug});
}

void counter_not_reset(const Scene& s) {
  const auto arrived = s.plan.counters("arrived", 1);
  s.launch([&] {
    s.out[global_id()] = s.a[global_id()];
    const auto ticket = atomic_add(arrived[s.blame(0)], 1);
    when(ticket == planted_size - int{!s.bug}, [&] { atomic_exchange(arrived[0], 0); });
  });
}

void not_safe_in_place(const Scene& s) {
  if (s.bug) s.plan.allow_in_place(s.out, s.a);
  s.launch([&] { s.out[s.blame(global_id())] = s.a[global_id()] + 0.F * s.a[global_id() ^ 1]; });
}

void divides_by_zero(const Scene& s) {
  s.launch([&] {
    const Index divisor = thread_id() + int{!s.bug};
    s.out[global_id()] = s.a[s.blame(global_id()) + divisor / divisor - 1];
  });
}

void waits_for_a_later_block(const Scene& s) {
  const auto flags = s.plan.counters("flags", planted_blocks);
  s.launch([&] {
    s.out[global_id()] = s.a[global_id()];
    when(thread_id() == 0, [&] {
      atomic_exchange(flags[block_id()], 1);
      const Index other = s.bug ? Index(planted_blocks - 1) : Index(0);
      const auto waiting = [&] { return flags.load(other, 1, Cache::l2)[0] == 0; };
      loop_while(waiting, [] {}, s.blame(Location::current()));
    });
  });
  s.launch([&] { when(thread_id() == 0, [&] { flags[block_id()] = 0; }); });
}

}  // namespace

const std::vector<Planted>& planted_bugs() {
  static const std::vector<Planted> bugs{
      {"a loose guard", Kind::out_of_bounds,
       "thread 0 of block 4 writes out[256], and out has 256 elements", "Invalid write",
       loose_guard},
      {"a read before the start", Kind::out_of_bounds, "thread 0 of block 0 reads a[-1]",
       "Invalid read", read_before_start},
      {"a short tile", Kind::out_of_bounds, "thread 63 of block 0 writes tile[64]", "Invalid write",
       short_tile},
      {"a short private array", Kind::out_of_bounds, "writes own[3], and own has 3 elements",
       "Invalid write", short_private_array},
      {"a vector over the end", Kind::out_of_bounds, "writes spare[252] as a vector of 4",
       "Invalid write", vector_over_the_end},
      {"a misaligned vector", Kind::misaligned,
       "thread 2 of block 0 reads a[2] as a vector of 4, which must start at a multiple of 4",
       "not aligned", misaligned_vector},
      {"a half-filled tile", Kind::uninitialized,
       "thread 0 of block 0 reads tile[63], which was never written", "Uninitialized value",
       half_filled_tile},
      {"scratch that is not cleared", Kind::uninitialized, "reads sums[0]", "Uninitialized value",
       scratch_not_cleared},
      {"no barrier after a write", Kind::race,
       "thread 0 of block 0 reads tile[63], which thread 63 of block 0 writes at", "data race",
       no_barrier_after_write},
      {"no barrier before a tile is reused", Kind::race, "and no barrier lies between them",
       "data race", no_barrier_before_reuse},
      {"a count without an atomic", Kind::race, "writes count[0]", "data race", plain_count},
      {"blocks that share a slot", Kind::race,
       "thread 0 of block 1 writes slots[0], which thread 0 of block 0 writes", "data race",
       blocks_share_a_slot},
      // Oclgrind knows no order between work-groups, so it reports the mended forms too.
      {"no fence before a ticket", Kind::race, "nothing orders the two blocks", "",
       [](const Scene& s) { hand_over(s, !s.bug, true, Cache::l2); }},
      {"no fence after a ticket", Kind::race, "nothing orders the two blocks", "",
       [](const Scene& s) { hand_over(s, true, !s.bug, Cache::l2); }},
      {"a load that may be stale", Kind::race, "only a load with Cache::l2", "",
       [](const Scene& s) { hand_over(s, true, true, s.bug ? Cache::normal : Cache::l2); }},
      {"a kernel that is not safe in place", Kind::race, "with out and a as one buffer", "",
       not_safe_in_place},
      {"a barrier in a branch", Kind::divergence,
       "thread 40 of block 0 does not reach this barrier, which 40 of the 64", "divergence",
       barrier_in_a_branch},
      {"an exit before a barrier", Kind::divergence,
       "thread 58 of block 3 has exited before this barrier", "divergence", exit_before_a_barrier},
      {"a shuffle in a branch", Kind::divergence, "thread 48 of block 0 does not reach this",
       "divergence", shuffle_in_a_branch},
      {"a wrong element", Kind::wrong_result, "thread 8 of block 3 wrote it last", "",
       wrong_element},
      {"a tail that is left out", Kind::wrong_result, "out[192] was not written", "",
       tail_left_out},
      {"a counter that is not reset", Kind::wrong_result, "arrived[0] is 256, expected 0", "",
       counter_not_reset},
      {"a division by zero", Kind::division_by_zero, "thread 0 of block 0 divides", "",
       divides_by_zero},
      {"a wait for a later block", Kind::endless_loop, "never leaves this loop", "",
       waits_for_a_later_block}};
  return bugs;
}

}  // namespace hone::test
