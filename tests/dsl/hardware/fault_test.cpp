// Each fault that is planted in a product is found at its line, whatever the order of the warps.

#include <algorithm>

#include "tests/dsl/hardware/checking.hpp"
#include "tests/dsl/hardware/products.hpp"

namespace hone::test {
namespace {

/// A way in which a fault shows. A race has two, as either side may come first.
struct Symptom {
  Finding::Kind kind;
  const char* line;
  const char* message;
};

std::vector<Finding> run_product(ProductShape shape, std::uint64_t seed, MarkedLines& lines) {
  const bool by_warps =
      shape.fault >= Fault::no_wait_for_copies && shape.fault <= Fault::no_barrier_after_copies;
  shape.m = shape.n = 136;
  return findings_of(
      [&](Plan& plan) {
        const auto c = plan.scratch<bf16>("c", shape.m * shape.n);
        const auto a = plan.table("a", small_numbers<bf16>(shape.m * shape.k, 1));
        const auto b = plan.table("b", small_numbers<bf16>(shape.n * shape.k, 2));
        (by_warps ? warp_product<bf16> : group_product<bf16>)({shape, plan, c, a, b, lines});
      },
      {seed});
}

void expect_symptom(const ProductShape& shape, const std::vector<Symptom>& symptoms) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    MarkedLines lines;
    const std::vector<Finding> findings = run_product(shape, seed, lines);
    INFO("seed ", seed, ": ", text_of(findings));
    REQUIRE_FALSE(findings.empty());
    const Finding& first = findings.front();
    CHECK(first.file.ends_with("_product.cpp"));
    CHECK(std::ranges::any_of(symptoms, [&](const Symptom& symptom) {
      return first.kind == symptom.kind && first.line == lines.at(symptom.line) &&
             first.message.find(symptom.message) != std::string::npos;
    }));
  }
}

using enum Finding::Kind;

TEST_SUITE_BEGIN("faults");

TEST_CASE("a missing wait is found") {
  for (const Fault fault : {Fault::no_wait_for_copies, Fault::too_many_pending_copies})
    expect_symptom({.fault = fault}, {{in_flight, "load a", "no wait_for_copies lies between"}});
  expect_symptom(
      {.fault = Fault::no_barrier_after_copies},
      {{in_flight, "load a", "with a barrier after it"}, {uninitialized, "load a", "a_tile"}});
  expect_symptom(
      {.fault = Fault::no_wait_for_boxes},
      {{in_flight, "multiply", "no wait for that phase"}, {uninitialized, "multiply", "a_tile"}});
  expect_symptom({.fault = Fault::no_wait_for_room},
                 {{wrong_phase, "expect", "its last phase may still wait"}});
  expect_symptom({.stores_boxes = true, .fault = Fault::no_wait_for_stores},
                 {{in_flight, "stage", "no wait_for_stores lies between"}});
  expect_symptom({.stores_boxes = true, .fault = Fault::no_last_wait_for_stores},
                 {{in_flight, "store", "its block ends with no wait"}});
}

TEST_CASE("a stage that is released early is found") {
  expect_symptom({.fault = Fault::early_release},
                 {{in_flight, "load", "no wait_for_products lies between"}});
  expect_symptom({.cluster = 2, .clusters = 1, .fault = Fault::release_to_own_block_only},
                 {{in_flight, "load", "b_tile"}});
}

TEST_CASE("a wrong count of bytes is found") {
  expect_symptom({.fault = Fault::too_few_bytes},
                 {{wrong_count, "expect", "expects 32640 bytes, and its boxes bring 32768"}});
  expect_symptom({.fault = Fault::too_many_bytes},
                 {{deadlock, "expect", "phase 0 of full[0], which has 32768 of the 32896 bytes"}});
}

TEST_CASE("a wrong phase is found") {
  expect_symptom({.fault = Fault::consumer_starts_on_wrong_phase},
                 {{in_flight, "multiply", "check its parity"},
                  {uninitialized, "multiply", "check its parity"}});
  expect_symptom({.fault = Fault::consumer_keeps_its_phase},
                 {{in_flight, "multiply", "check its parity"},
                  {in_flight, "load", "a_tile"},
                  {deadlock, "room", "of full[0]"}});
  expect_symptom({.fault = Fault::producer_starts_on_wrong_phase},
                 {{deadlock, "room", "phase 0 of empty[0], which has 0 of its 2 arrivals"}});
}

TEST_CASE("a missing fence is found") {
  expect_symptom({.stores_boxes = true, .fault = Fault::no_proxy_fence},
                 {{missing_fence, "store", "calls no fence_async()"}});
  expect_symptom({.fault = Fault::no_begin_products},
                 {{missing_fence, "multiply", "before any begin_products()"}});
}

TEST_CASE("a read of sums in flight is found") {
  expect_symptom({.fault = Fault::sums_read_in_flight},
                 {{in_flight, "read sums", "no wait_for_products has covered"}});
  expect_symptom({.fault = Fault::sums_not_taken_back},
                 {{in_flight, "read sums", "must be given this array"}});
}

TEST_CASE("a claim of registers that nobody releases is a deadlock") {
  expect_symptom({.fault = Fault::too_many_registers},
                 {{deadlock, "claim", "240 registers a thread, when 224 are to be had"}});
}

TEST_CASE("a block may not end while another may still arrive at its barrier") {
  expect_symptom({.cluster = 2, .fault = Fault::no_last_cluster_barrier},
                 {{in_flight, "release", "put a cluster_barrier() before the end"}});
}

TEST_CASE("a deadlock says what each warp waits for, and the same in every run") {
  MarkedLines lines;
  const ProductShape shape{.fault = Fault::producer_starts_on_wrong_phase};
  const std::vector<Finding> findings = run_product(shape, 5, lines);
  const auto place = [&](const char* name) {
    return findings.at(0).file + ":" + std::to_string(lines.at(name));
  };
  check_holds(
      findings.at(0).message,
      " waits for ever, and no warp can go on:\n    warp 0 waits at " + place("room") +
          " for phase 0 of empty[0], which has 0 of its 2 arrivals\n    warps 4 to 11 wait at " +
          place("wait") + " for phase 0 of full[0], which has 0 of its 1 arrival");
  const ProductShape racing{.cluster = 2, .fault = Fault::no_wait_for_boxes};
  CHECK(text_of(run_product(racing, 5, lines)) == text_of(run_product(racing, 5, lines)));
}

TEST_CASE("no order of the warps shows a bug in a product that is right") {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    MarkedLines lines;
    const auto findings = run_product(
        {.stages = 2, .tile_n = 64, .cluster = 2, .holds_a = seed % 2 == 0, .stores_boxes = true},
        seed, lines);
    CHECK_MESSAGE(findings.empty(), text_of(findings));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
