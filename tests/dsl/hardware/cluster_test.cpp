// What orders the warps of a block, the blocks of a cluster, and clusters.

#include "tests/dsl/hardware/checking.hpp"
#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

using namespace hardware;
using Kind = Finding::Kind;

TEST_CASE("a block hands data to its neighbour through a barrier there" *
          doctest::test_suite("right")) {
  Harness harness;
  if (!harness.device().features().clusters) return;
  const auto out = harness.output<std::int32_t>(8 * 64);
  harness.plan().launch(
      "ring", Grid{8}, Block{64},
      [&] {
        const Shared<std::int32_t> inbox("inbox", 64);
        const Barriers filled("filled", 1, 64);
        const Index next = (cluster_rank() + 1) % 4;
        cluster_barrier();
        store_to(next, address(inbox, thread_id()), cast<std::int32_t>(global_id()));
        filled[0].arrive_at(next);
        filled[0].wait(0);
        const Value<std::int32_t> received = inbox[63 - thread_id()];
        cluster_barrier();
        out[global_id()] = received + 1000 * load_from(next, address(inbox, thread_id()));
        cluster_barrier();
      },
      {.cluster = 4});
  if (!harness.run()) return;
  const auto values = harness.read(out);
  for (int i = 0; i < 8 * 64; ++i) {
    const int previous = i / 256 * 4 + (i / 64 + 3) % 4;
    REQUIRE(values[i] == previous * 64 + 63 - i % 64 + 1000 * i);
  }
}

TEST_SUITE_BEGIN("faults");

TEST_CASE("an arrival hands on its own thread's writes, and a warp's only after its barrier") {
  expect_found(Kind::race, "no barrier lies between them", [](const Trial& t) {
    const auto out = t.plan.scratch<float>("out", 128);
    t.launch(64, [&] {
      const Shared<float> data("data", 32);
      const Barriers ready("ready", 1, 1);
      barrier();
      when(thread_id() < 32, [&] {
        data[thread_id()] = 1.F;
        if (!t.bug) warp_barrier();
        when(thread_id() == 0, [&] { ready[0].arrive(); });
      }).otherwise([&] {
        ready[0].wait(0);
        out[global_id()] = data[t.blame(thread_id() - 32)];
      });
    });
  });
}

TEST_CASE("what another block sends may be read only after the wait for its bytes") {
  expect_found(Kind::in_flight, "no wait for that phase of its barrier", [](const Trial& t) {
    const auto out = t.plan.scratch<float>("out", 128);
    t.launch(
        32,
        [&] {
          const Shared<float> inbox("inbox", 32);
          const Barriers filled("filled", 1, 1), sent("sent", 1, 32);
          cluster_start();
          when(thread_id() == 0, [&] { filled[0].arrive_and_expect(32 * 4); });
          send_to(1 - cluster_rank(), address(inbox, thread_id()), 1.F, filled[0]);
          sent[0].arrive_at(1 - cluster_rank());
          sent[0].wait(0);
          if (!t.bug) filled[0].wait(0);
          out[global_id()] = inbox[t.blame(31 - thread_id())];
          if (t.bug) filled[0].wait(0);
        },
        2);
  });
}

TEST_CASE("the start of a cluster orders no shared memory") {
  expect_found(Kind::race, "no barrier lies between them", [](const Trial& t) {
    const auto out = t.plan.scratch<float>("out", 256);
    t.launch(
        64,
        [&] {
          const Shared<float> data("data", 64);
          data[thread_id()] = 1.F;
          t.bug ? cluster_start() : cluster_barrier();
          out[global_id()] = data[t.blame(63 - thread_id())];
        },
        2);
  });
}

TEST_CASE("a warp that only arrives at a named barrier does not wait there") {
  expect_found(Kind::deadlock, "for 32 more of the 96 threads of a named_barrier",
               [](const Trial& t) {
                 const auto out = t.plan.scratch<float>("out", 256);
                 t.launch(96, [&] {
                   const Shared<float> data("data", 32);
                   const int threads = t.bug ? 96 : 64;
                   when(thread_id() < 32, [&] {
                     data[thread_id()] = 1.F;
                     named_arrive(1, threads);
                   });
                   when(thread_id() >= 64, [&] {
                     named_barrier(t.blame(1), threads);
                     out[global_id()] = data[95 - thread_id()];
                   });
                 });
               });
}

TEST_CASE("a barrier that a role never reaches is a divergence") {
  expect_found(
      Kind::divergence, "does not reach this barrier, which 32 of the 64 threads of its block",
      [](const Trial& t) {
        t.launch(64, [&] {
          warp_barrier();
          when(thread_id() < (t.bug ? 32 : 64), [&] { barrier(t.blame(Location::current())); });
        });
      });
  expect_found(Kind::divergence, "begin_products, which 96 of the 128 threads of its warpgroup",
               [](const Trial& t) {
                 t.launch(256, [&] {
                   when(thread_id() < (t.bug ? 96 : 128),
                        [&] { begin_products(t.blame(Location::current())); });
                 });
               });
}

TEST_CASE("a wait that could come a phase late is found, though it came in time") {
  expect_found(Kind::wrong_phase, "when this wait never returns", [](const Trial& t) {
    t.launch(
        64,
        [&] {
          const Barriers steps("steps", 1, 1);
          when(thread_id() == 0, [&] { steps[0].arrive(); });
          barrier();
          when(thread_id() >= 32, [&] { steps[t.blame(0)].wait(0); });
          t.bug ? cluster_start() : barrier();
          when(thread_id() == 0, [&] { steps[0].arrive(); });
        },
        2);
  });
}

TEST_CASE("a wait that could come two phases early is found, though it came in time") {
  expect_found(Kind::wrong_phase, "nothing keeps it from coming before phase 1 has ended",
               [](const Trial& t) {
                 t.launch(32, [&] {
                   const Barriers steps("steps", 1, 1);
                   barrier();
                   when(thread_id() == 0, [&] {
                     for (int phase = 0; phase < 3; ++phase) {
                       steps[0].arrive();
                       steps[0].wait(phase % 2);
                     }
                   });
                   if (!t.bug) warp_barrier();
                   t.blame(steps[0]).wait(0);
                 });
               });
}

TEST_CASE("another block's barrier may be used only after a barrier of the cluster") {
  expect_found(Kind::race, "before the first cluster_barrier()", [](const Trial& t) {
    t.launch(
        32,
        [&] {
          const Barriers greeted("greeted", 1, 32);
          t.bug ? barrier() : cluster_barrier();
          t.blame(greeted[0]).arrive_at(1 - cluster_rank());
          greeted[0].wait(0);
        },
        2);
  });
}

TEST_CASE("a warp may spin until another of its block acts, and not for ever") {
  expect_found(Kind::endless_loop, "a round changes nothing", [](const Trial& t) {
    const auto flags = t.plan.counters("flags", 2);
    t.launch(64, [&] {
      warp_barrier();
      const auto is_unset = [&] { return flags.load(block_id(), 1, Cache::l2)[0] == 0; };
      when(thread_id() == 0, [&] { loop_while(is_unset, [] {}, t.blame(Location::current())); });
      when(thread_id() == 40, [&] { atomic_exchange(flags[block_id()], t.bug ? 0U : 1U); });
    });
  });
}

TEST_CASE("a role hands its writes to the last block through a named barrier and a fence") {
  expect_found(Kind::race, "nothing orders the two blocks", [](const Trial& t) {
    const auto parked = t.plan.scratch<float>("parked", 128),
               out = t.plan.scratch<float>("out", 64);
    const auto tickets = t.plan.counters("tickets", 1);
    t.launch(96, [&] {
      const Shared<std::uint32_t> ticket("ticket", 1);
      when(thread_id() < 64, [&] {
        parked[block_id() * 64 + thread_id()] = 1.F;
        if (!t.bug) named_barrier(1, 64);
        when(thread_id() == 0, [&] {
          fence();
          ticket[0] = atomic_add(tickets[0], 1);
          fence();
        });
        named_barrier(1, 64);
        when(ticket[0] == 1, [&] {
          const Index other = (1 - block_id()) * 64 + thread_id();
          out[thread_id()] = parked.load(t.blame(other), 1, Cache::l2)[0];
        });
      });
    });
  });
}

/// Each block waits for the one before it: by its id, or by a ticket that it draws.
void look_back(const Trial& t, bool by_warps) {
  const auto done = t.plan.counters("done", 6), tickets = t.plan.counters("tickets", 1);
  t.plan.launch("look_back", Grid{6}, Block{32}, [&] {
    if (by_warps) warp_barrier();
    when(thread_id() == 0, [&] {
      const Index own = t.bug ? block_id() : cast<index_t>(atomic_add(tickets[0], 1));
      const auto is_behind = [&] { return done.load(own - 1, 1, Cache::l2)[0] == 0; };
      when(own > 0, [&] { loop_while(is_behind, [] {}, t.blame(Location::current())); });
      atomic_exchange(done[own], 1);
    });
  });
}

TEST_CASE("a look-back that is right only in launch order fails where blocks are shuffled") {
  expect_found(Kind::endless_loop, "Blocks start in any order",
               [](const Trial& t) { look_back(t, true); });
  int line = 0;
  for (const bool bug : {false, true}) {
    const auto plain = [&](Plan& plan) { look_back({plan, bug, line}, false); };
    CHECK(findings_of(plain).empty());
    CHECK(findings_of(plain, {.shuffle_blocks = true}).empty() == !bug);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
