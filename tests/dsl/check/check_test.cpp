// What is no bug, how configs are chosen, and the limits.

#include <set>

#include "dsl/check/machine.hpp"
#include "dsl/check/sampler.hpp"
#include "dsl/describe/workload.hpp"
#include "hone/gemv.hpp"
#include "tests/dsl/check/planted.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

CheckResult check_body(const std::function<void(const Scene&)>& body,
                       const CheckOptions& options = {}) {
  return check(Copier{body}, {}, options);
}

void expect_clean(const std::function<void(const Scene&)>& body, const CheckOptions& options = {}) {
  const CheckResult result = check_body(body, options);
  CHECK_MESSAGE(result.ok(), to_string(result));
}

void plain_copy(const Scene& s) {
  s.launch([&] { s.out[global_id()] = s.a[global_id()]; });
}

TEST_CASE("launches that share a kernel keep their own numbers and buffers") {
  const auto body = [](const Scene& s) {
    const std::array halves{s.plan.scratch<float>("half", 128), s.plan.scratch<float>("half", 128)};
    for (int h = 0; h < 2; ++h) {
      s.launch([&] { halves.at(h)[global_id()] = s.a[argument("from", 128 * h) + global_id()]; },
               2);
    }
    for (int h = 0; h < 2; ++h) {
      s.launch([&] { s.out[argument("to", 128 * h) + global_id()] = halves.at(h)[global_id()]; },
               2);
    }
  };
  const auto plan =
      detail::make_plan(Copier{body}, {{"bug", false}}, {{"unused", 0L}}, device_profile("h100"));
  CHECK(plan.kernels.size() == 2);
  expect_clean(body);
}

TEST_CASE("two levels of last_block hand the data on") {
  expect_clean([](const Scene& s) {
    const auto parked = s.plan.scratch<float>("parked", planted_size);
    const auto arrived = s.plan.counters("arrived", 3);
    s.launch([&] {
      parked[global_id()] = s.a[global_id()];
      when(last_block(arrived[block_id() / 2], 2), [&] {
        when(last_block(arrived[2], 2), [&] {
          for (const Index i : range(thread_id(), planted_size, planted_block)) {
            s.out[i] = parked.load(i, 1, Cache::l2)[0];
          }
        });
      });
    });
  });
}

TEST_CASE("a write that comes after the ticket is not handed on") {
  const CheckResult result = check_body([](const Scene& s) {
    const auto parked = s.plan.scratch<float>("parked", planted_size);
    const auto arrived = s.plan.counters("arrived", 1);
    s.launch([&] {
      const Value<bool> last = last_block(arrived[0], block_count());
      parked[global_id()] = s.a[global_id()];
      barrier();
      when(last, [&] {
        for (const Index i : range(thread_id(), planted_size, planted_block)) {
          s.out[i] = parked.load(i, 1, Cache::l2)[0];
        }
      });
    });
  });
  REQUIRE(result.findings.size() == 1);
  CHECK(result.findings[0].kind == Finding::Kind::race);
  CHECK(result.findings[0].configs == 2);
}

TEST_CASE("one thread's fence covers the block only across a barrier") {
  for (const bool with_barrier : {true, false}) {
    const CheckResult result = check_body([&](const Scene& s) {
      const auto parked = s.plan.scratch<float>("parked", planted_size);
      const auto tickets = s.plan.counters("tickets", 1);
      s.launch([&] {
        parked[global_id()] = s.a[global_id()];
        if (with_barrier) barrier();
        when(thread_id() == 0, [&] {
          fence();
          when(atomic_add(tickets[0], 1) == planted_blocks - 1, [&] {
            fence();
            for (const Index i : range(planted_size)) s.out[i] = parked.load(i, 1, Cache::l2)[0];
            atomic_exchange(tickets[0], 0);
          });
        });
      });
    });
    CHECK_MESSAGE(result.ok() == with_barrier, to_string(result));
  }
}

TEST_CASE("equal writes, and a coherent load beside atomics, are no race; a plain load there is") {
  for (const Cache cache : {Cache::l2, Cache::normal}) {
    const CheckResult result = check_body([&](const Scene& s) {
      const auto best = s.plan.scratch<int>("best", 1);
      s.launch([&] { best[0] = 1000; });
      s.launch([&] {
        when(best.load(0, 1, cache)[0] >= 0, [&] { s.out[global_id()] = s.a[global_id()]; });
        atomic_min(best[0], cast<int>(global_id()));
      });
    });
    CHECK_MESSAGE(result.ok() == (cache == Cache::l2), to_string(result));
  }
}

TEST_CASE("whole warps may leave before a hardware shuffle, which a barrier does not allow") {
  const CheckResult result = check_body([](const Scene& s) {
    s.launch([&] {
      const Value<float> own = s.a[global_id()];
      when(thread_id() < 32, [&] {
        s.out[global_id() ^ 1] = shuffle_xor(own, 1, 2);
      }).otherwise([&] { s.out[global_id()] = own; });
    });
  });
  REQUIRE(result.findings.size() == 1);
  CHECK(result.findings[0].backend == Backend::opencl);
  CHECK(result.findings[0].configs == 1);
}

TEST_CASE("continue, break and exit take only their own threads") {
  expect_clean([](const Scene& s) {
    s.launch([&] {
      Var<float> sum("sum", 0.F);
      for (const Index k : range(100, 0, -1)) {
        when(k > thread_id() + 1, [&] { continue_loop(); });
        when(k <= thread_id(), [&] { break_loop(); });
        sum += s.a[global_id()];
        when(k % 2 == 0, [&] {
          s.out[global_id()] = sum;
          exit_thread();
        });
      }
      s.out[global_id()] = select(thread_id() % 2 == 0, sum, 0.F);
    });
  });
}

TEST_CASE("an intrinsic runs its portable body") {
  expect_clean([](const Scene& s) {
    s.launch([&] {
      const Spelling negate{"negate", "out0 = -in0;", "out0 = -in0;"};
      s.out[global_id()] = -intrinsic(negate, [](Value<float> x) { return -x; }, s.a[global_id()]);
    });
  });
}

TEST_CASE("further stages run when they are named") {
  const auto body = [](const Scene& s) {
    plain_copy(s);
    s.plan.stage("audit", [&] { s.launch([&] { s.out[global_id()] = 0.F; }); });
    s.plan.stage("extra", [&] { s.launch([&] { s.out[global_id() + 1] = 0.F; }); });
  };
  expect_clean(body);
  CHECK(check_body(body, {.stages = {"main", "extra"}}).findings.at(0).kind ==
        Finding::Kind::out_of_bounds);
  CHECK(check_body(body, {.stages = {"prepare", "audit", "finish"}}).findings.at(0).kind ==
        Finding::Kind::wrong_result);
  check_holds(message_of<UsageError>([&] { check_body(body, {.stages = {"other"}}); }),
              "no stage 'other'; valid stages: main, audit, extra");
}

TEST_CASE("a hand-written kernel is refused by name") {
  detail::PlanData plan;
  plan.kernels.push_back({.source = {.name = "mine"}});
  check_holds(message_of<UsageError>([&] { checker::Machine(plan, device_profile("h100"), 1); }),
              "the kernel 'mine' is hand-written");
}

/// Has no reference. A chunk of 3 leaves out the tail, and a block of 512 is too large for OpenCL.
struct Doubler {
  static constexpr auto name = "doubler";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, block), (int, chunk));
  };
  static Arguments arguments(const Length& p) { return {{"x", p.n}}; }
  static void space(Space<Config>& s, const Length&, const DeviceInfo&) {
    s.choose(&Config::block, {32, 64, 512}, Default{64});
    s.choose(&Config::chunk, {1, 2, 3}, Default{1});
    s.require("not both small", &Config::block, &Config::chunk,
              [](int block, int chunk) { return block > 32 || chunk > 1; });
    s.prefer("a short chunk", &Config::chunk, [](int chunk) { return chunk < 3; });
  }
  static void plan(Plan& plan, const Length& p, const Config& c, InOut<float> x) {
    plan.launch("double", Threads{p.n / c.chunk}, Block{c.block}, [&] {
      when(global_id() < p.n / c.chunk, [&] {
        for (int k = 0; k < c.chunk; ++k) x[global_id() * c.chunk + k] *= 2.F;
      });
    });
  }
};

TEST_CASE("a sample covers a small space once, against the default config's outputs") {
  const CheckResult result = check(Doubler{}, {{"n", 100L}}, {.sample = 50});
  CHECK(result.checked == 8 + 5);
  CHECK(result.skipped == 3);
  REQUIRE(result.findings.size() == 1);
  CHECK(result.findings[0].index == 99);
  CHECK(result.findings[0].configs == 3 + 2);
  CHECK(result.findings[0].config.at("chunk") == Setting(3L));

  const CheckResult slice =
      check(Doubler{}, {{"n", 100L}}, {.config = {{"block", 32L}, {"chunk", 2L}}, .sample = 50});
  CHECK(slice.ok());
  CHECK(slice.checked == 2);
  check_holds(message_of<DeviceError>(
                  [] { (void)check(Doubler{}, {{"n", 100L}}, {.config = {{"block", 512L}}}); }),
              "block=512 is above the limit of 256");
  check_holds(message_of<UsageError>([] {
                (void)check(Doubler{}, {{"n", 1L}},
                            {.config = {{"block", 32L}, {"chunk", 1L}}, .sample = 2});
              }),
              "no config with block=32,chunk=1 meets the constraints");
}

TEST_CASE("a sample is distinct, valid, and the same for the same seed") {
  const Workload gemv = Gemv<float>{};
  const DeviceInfo h100 = device_profile("h100");
  const DynamicSpace space = gemv.space(gemv.problem({}, h100), h100);
  const auto draw = [&](std::uint64_t seed) {
    checker::Sampler sampler(space, {}, seed);
    std::set<std::string> configs;
    for (int i = 0; i < 100; ++i) configs.insert(to_string(space.complete(sampler.next().value())));
    return configs;
  };
  CHECK(draw(1).size() == 100);
  CHECK(draw(1) == draw(1));
  CHECK(draw(1) != draw(2));
}

TEST_CASE("a problem that is too large is refused with sizes that are not") {
  for (const std::int64_t side : {100'000, 500}) {
    const CheckOptions options{.max_operations = side == 500 ? 1'000'000 : 100'000'000};
    const std::string message = message_of<UsageError>(
        [&] { (void)check(Gemv<float>{}, {{"rows", side}, {"cols", side}}, options); });
    check_holds(message, side == 500 ? "past the limit of 1000000 operations; try rows="
                                     : "above the limit of 8388608; try rows=");
    const Settings sizes = parse_settings(message.substr(message.find("; try ") + 6));
    CHECK(check(Gemv<float>{}, sizes, options).ok());
  }
}

}  // namespace
}  // namespace hone::test
