// The rules of single operations.

#include <cmath>
#include <numeric>

#include "tests/dsl/hardware/checking.hpp"
#include "tests/dsl/hardware/products.hpp"
#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

using namespace hardware;
using Kind = Finding::Kind;

TEST_SUITE_BEGIN("right");

TEST_CASE("a box of three dimensions has zeros past every edge") {
  Harness harness;
  if (!harness.device().features().tensor_copies) return;
  // The tensor is 2 x 3 x 6, with rows 8 apart, and the box 3 x 4 x 12.
  std::vector<float> values(48);
  std::iota(values.begin(), values.end(), 1.F);
  const auto in = harness.input(values);
  const auto out = harness.output<float>(144);
  const bool has_run = harness.run(Grid{1}, Block{144}, [&] {
    const TensorMap<float> map(in, {2, 3, 6}, {24, 8, 1}, {3, 4, 12}, BoxLayout::plain);
    const AlignedShared<float> box("box", 144, 128);
    const Barriers full("full", 1, 1);
    barrier();
    when(thread_id() == 0, [&] {
      full[0].arrive_and_expect(144 * 4);
      map.load(address(box, 0), {0, -1, -4}, full[0]);
    });
    full[0].wait(0);
    out[thread_id()] = box[thread_id()];
  });
  if (!has_run) return;
  const auto box = harness.read(out);
  for (int i = 0; i < 144; ++i) {
    const int plane = i / 48, row = i / 12 % 4 - 1, col = i % 12 - 4;
    const bool is_inside = plane < 2 && row >= 0 && col >= 0 && col < 6;
    REQUIRE(box[i] == (is_inside ? values[plane * 24 + row * 8 + col] : 0.F));
  }
}

TEST_CASE("matrices that are loaded as stored, and stored transposed, are transposed") {
  Harness harness;
  if (!harness.device().features().tensor_copies) return;
  const auto values = small_numbers<f16>(128, 3);
  const auto in = harness.input(values);
  const auto out = harness.output<f16>(128);
  const bool has_run = harness.run(Grid{1}, Block{32}, [&] {
    const Shared<f16> before("before", 128), after("after", 128);
    copy_async(address(before, thread_id() * 4), address(in, thread_id() * 4), 4, 4);
    commit_copies();
    wait_for_copies(0);
    warp_barrier();
    const Index row = thread_id() % 16 * 8;
    store_matrices(address(after, row), load_matrices(address(before, row), 2),
                   Orientation::transposed);
    warp_barrier();
    for (const Index i : range(thread_id(), 128, 32)) out[i] = after[i];
  });
  if (!has_run) return;
  const auto turned = harness.read(out);
  for (int i = 0; i < 128; ++i)
    REQUIRE(turned[i].bits == values[i / 64 * 64 + i % 8 * 8 + i / 8 % 8].bits);
}

TEST_CASE("an effect runs its spelling on a device, and its portable body in the checker") {
  Harness harness;
  const auto out = harness.output<std::uint32_t>(64);
  const bool has_run = harness.run(Grid{1}, Block{64}, [&] {
    const Shared<std::uint32_t> slots("slots", 64);
    const Value<std::uint32_t> own = cast<std::uint32_t>(thread_id());
    effect(
        {"put", "*in0 = in1;", "*in0 = in1;"}, [&] { slots[thread_id()] = own; },
        address(slots, thread_id()), own);
    barrier();
    out[thread_id()] = slots[63 - thread_id()];
  });
  if (has_run) CHECK(harness.read(out).front() == 63);
}

TEST_CASE("a ballot has a bit for each lane, and log1p and expm1 are exact near zero") {
  using detail::Op;
  Harness harness;
  const auto votes = harness.output<std::uint32_t>(64);
  const auto reals = harness.output<float>(128);
  const bool has_run = harness.run(Grid{1}, Block{64}, [&] {
    votes[thread_id()] = detail::apply<std::uint32_t>(Op::ballot, thread_id() % 33 < 2);
    const Value<float> tiny = cast<float>(thread_id()) * 1e-12F;
    reals.store(2 * thread_id(),
                {detail::apply<float>(Op::log1p, tiny), detail::apply<float>(Op::expm1, tiny)});
  });
  if (!has_run) return;
  CHECK(harness.read(votes)[31] == 0b11);
  CHECK(harness.read(votes)[32] == 0b110);
  for (const int i : {2, 3}) CHECK(std::abs(harness.read(reals)[i] - 1e-12F) < 1e-18F);
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("faults");

TEST_CASE("a false assumption is found") {
  expect_found(Kind::false_assumption, "thread 63 of block 0 assumes that 63 is from 0 to 62",
               [](const Trial& t) {
                 const auto out = t.plan.scratch<float>("out", 128);
                 t.launch(64, [&] {
                   const Index own = thread_id(0, t.blame(Location::current()));
                   out[block_id() * 64 + detail::apply<index_t>(detail::Op::assume, own, Index(0),
                                                                Index(t.bug ? 62 : 63))] = 0.F;
                 });
               });
}

TEST_CASE("a product reads what threads have copied only after their fence") {
  expect_found(Kind::missing_fence, "calls no fence_async()", [](const Trial& t) {
    const auto in = t.plan.table("in", small_numbers<bf16>(1024, 1));
    t.launch(128, [&] {
      const SharedTile<bf16> tile("tile", 64, 16);
      const Array<float> sums("sums", 4);
      copy_async(address(tile, thread_id() * 8), address(in, thread_id() * 8), 8, 8);
      commit_copies();
      if (t.bug) fence_async();
      wait_for_copies(0);
      if (!t.bug) fence_async();
      barrier();
      begin_products();
      const SharedOperand<bf16> both = tile.along_rows(0, 0);
      multiply_async(t.blame(address(sums, 0)), 8, both, both, false);
      commit_products();
      wait_for_products(0, sums);
    });
  });
}

TEST_CASE("a shared array may not end while a copy goes to it, and is empty in the next round") {
  expect_found(Kind::in_flight, "its with_own_shared() ends with no wait", [](const Trial& t) {
    const auto in = t.plan.table("in", std::vector<float>(64));
    t.launch(64, [&] {
      with_own_shared([&] {
        const Shared<float> data("data", 64);
        copy_async(t.blame(address(data, thread_id())), address(in, thread_id()), 1, 1);
        commit_copies();
        if (!t.bug) wait_for_copies(0);
      });
    });
  });
  expect_found(Kind::uninitialized, "reads data[0]", [](const Trial& t) {
    const auto out = t.plan.scratch<float>("out", 128);
    t.launch(64, [&] {
      for (const Index round : range(2)) {
        with_own_shared([&] {
          const Shared<float> data("data", 64);
          when(round < (t.bug ? 1 : 2), [&] { data[thread_id()] = 1.F; });
          out[global_id()] = data[t.blame(thread_id())];
        });
      }
    });
  });
}

/// Loads a box of 8 x 32 floats into an array of 512.
void load_one_box(const Trial& t, int rows, int start, int column) {
  const auto in = t.plan.table("in", std::vector<float>(256));
  t.launch(1, [&] {
    const TensorMap<float> map(in, {rows, 32}, {32, 1}, {8, 32}, BoxLayout::swizzled);
    const SharedTile<float> tile("tile", 16, 32);
    const Barriers full("full", 1, 1);
    full[0].arrive_and_expect(1024);
    map.load(t.blame(address(tile, start)), {1, column}, full[0]);
    full[0].wait(0);
  });
}

TEST_CASE("a box must be aligned, and lie in its array and its buffer") {
  expect_found(Kind::misaligned, "writes tile[32], and must start at a multiple of 256",
               [](const Trial& t) { load_one_box(t, 8, t.bug ? 32 : 256, 0); });
  expect_found(Kind::misaligned, "the last coordinate 2, which must be a multiple of 4",
               [](const Trial& t) { load_one_box(t, 8, 0, t.bug ? 2 : 4); });
  expect_found(Kind::out_of_bounds, "writes tile[512] and the next 255",
               [](const Trial& t) { load_one_box(t, 8, t.bug ? 512 : 256, 0); });
  expect_found(Kind::out_of_bounds, "reads in[256] and the next 3, and in has 256 elements",
               [](const Trial& t) { load_one_box(t, t.bug ? 9 : 8, 0, 0); });
}

TEST_CASE("a stored box is clipped only at a multiple of 16 bytes") {
  expect_found(Kind::out_of_bounds, "writes out[62], past the end of its tensor's row",
               [](const Trial& t) {
                 const auto out = t.plan.scratch<float>("out", 64);
                 t.launch(32, [&] {
                   const TensorMap<float> map(out, {t.bug ? 62 : 60}, {1}, {32}, BoxLayout::plain);
                   const AlignedShared<float> box("box", 32, 128);
                   box[thread_id()] = 1.F;
                   fence_async();
                   barrier();
                   when(thread_id() == 0, [&] {
                     map.store({block_id() * 32}, t.blame(address(box, 0)));
                     commit_stores();
                     wait_for_stores(0);
                   });
                 });
               });
}

TEST_CASE("a warpgroup cannot release registers that it does not have") {
  expect_found(Kind::wrong_count, "calls release_registers for 176 registers, and has 168",
               [](const Trial& t) {
                 const auto kernel = [&] {
                   when(thread_id() < 128, [&] {
                     release_registers(t.blame(t.bug ? 176 : 24));
                   }).otherwise([&] { claim_registers(240); });
                 };
                 t.plan.launch("roles", Grid{1}, Block{384}, kernel, {.min_blocks = 1});
               });
}

TEST_CASE("sums that a thread has changed need a begin_products, which the compiler keeps to") {
  const auto rescale = [](const Trial& t) {
    t.launch(128, [&] {
      const SharedTile<bf16> tile("tile", 64, 16);
      const Array<float> sums("sums", 4);
      for (const Index i : range(thread_id(), 1024, 128)) tile[i] = cast<bf16>(cast<float>(i));
      fence_async();
      barrier();
      const SharedOperand<bf16> both = tile.along_rows(0, 0);
      for (const bool adds : {false, true}) {
        if (!adds || !t.bug) begin_products();
        multiply_async(t.blame(address(sums, 0)), 8, both, both, adds);
        commit_products();
        wait_for_products(0, sums);
        sums[1] *= 2.F;
      }
    });
  };
  expect_found(Kind::missing_fence, "adds to sums[1], and no begin_products() lies between",
               rescale);
  Plan plan(device_profile("h100"), {});
  int line = 0;
  rescale({plan, false, line});
  check_holds(std::move(plan).data().kernels.at(0).source.text,
              "hone_pin_4(sums);\n  hone_begin_products();");
}

TEST_CASE("what a tensor map stores may be read only in a later launch") {
  expect_found(Kind::in_flight, "certain only after the launch", [](const Trial& t) {
    const auto parked = t.plan.scratch<float>("parked", 64), out = t.plan.scratch<float>("out", 64);
    const auto read_back = [&] { out[global_id()] = parked[t.blame(global_id())]; };
    t.launch(32, [&] {
      const TensorMap<float> map(parked, {64}, {1}, {32}, BoxLayout::plain);
      const AlignedShared<float> box("box", 32, 128);
      box[thread_id()] = 1.F;
      fence_async();
      barrier();
      when(thread_id() == 0, [&] {
        map.store({block_id() * 32}, address(box, 0));
        commit_stores();
        wait_for_stores(0);
      });
      barrier();
      if (t.bug) read_back();
    });
    t.launch(32, read_back);
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
