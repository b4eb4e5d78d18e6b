// What orders two blocks on each kind of device, what is refused, and what the checker says.

#include "dsl/describe/workload.hpp"
#include "hone/workloads.hpp"
#include "tests/dsl/check/planted.hpp"
#include "tests/dsl/fences/devices.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

void gather_parked(const Scene& s, const InOut<float>& parked) {
  for (const Index i : range(thread_id(), planted_size, planted_block)) {
    s.out[i] = parked.load(s.blame(i), 1, Cache::l2)[0];
  }
}

void copy_in_last_block(const Scene& s) {
  const auto parked = s.plan.scratch<float>("parked", planted_size);
  const auto arrived = s.plan.counters("arrived", 1);
  s.launch([&] {
    parked[global_id()] = s.a[global_id()];
    when(last_block(arrived[0], block_count()), [&] { gather_parked(s, parked); });
  });
}

detail::PlanData plan_of(const Copier& copier, const DeviceInfo& device,
                         const detail::TraceOptions& options = {}) {
  return detail::make_plan(copier, {{"bug", false}}, {{"unused", 0L}}, device, options);
}

CheckResult check_on(const Copier& copier, const DeviceInfo& device) {
  return check(copier, {}, {.devices = {device}});
}

TEST_CASE("the checker rejects last_block with mem_fence on a GPU") {
  const Copier copier{copy_in_last_block};
  check_holds(plan_of(copier, radeon(0), {.any_fence = true}).kernels.at(0).source.text,
              "mem_fence(CLK_GLOBAL_MEM_FENCE)");
  const CheckResult result = check_on(copier, radeon(0));
  REQUIRE(result.findings.size() == 1);
  CHECK(result.findings[0].kind == Finding::Kind::race);
  CHECK(result.findings[0].line == *copier.line);
  check_holds(result.findings[0].message, "on gfx90a a fence orders one block only");
}

TEST_CASE("the checker accepts last_block with a fence of device scope") {
  const Copier copier{copy_in_last_block};
  for (const auto& [language, option] : {std::pair(200, "-cl-std=CL2.0"), {300, "-cl-std=CL3.0"}}) {
    const detail::KernelSource source = plan_of(copier, radeon(language)).kernels.at(0).source;
    CHECK(source.options == std::vector<std::string>{option});
    CHECK(source.text.find("mem_fence") == std::string::npos);
    const std::size_t release = source.text.find("memory_order_release, memory_scope_device");
    const std::size_t ticket = source.text.find("atomic_fetch_add_explicit");
    const std::size_t acquire = source.text.find("memory_order_acquire, memory_scope_device");
    CHECK(release < ticket);
    CHECK(ticket < acquire);
    CHECK(acquire != std::string::npos);
    CHECK(check_on(copier, radeon(language)).ok());
  }
}

TEST_CASE(
    "last_block stays in OpenCL C 1.2 on a CPU, and passes a check of no device in particular") {
  DeviceInfo cpu = radeon(0);
  cpu.kind = DeviceKind::cpu;
  const Copier copier{copy_in_last_block};
  CHECK(plan_of(copier, cpu).kernels.at(0).source.options.empty());
  CHECK(check_on(copier, cpu).ok());
  const CheckResult result = check(copier, {});
  CHECK(result.ok());
  CHECK(result.checked == 2);
}

TEST_CASE("a fence is refused where it orders one block only, with its line and the way out") {
  const std::string message =
      message_of<DeviceError>([] { plan_of(Copier{copy_in_last_block}, radeon(0)); });
  for (const char* part :
       {"order_test.cpp:", "gfx90a has no fence of device scope", "second launch"}) {
    check_holds(message, part);
  }
  const Copier needless{[](const Scene& s) {
    s.launch([&] {
      s.out[global_id()] = s.a[global_id()];
      fence();
    });
  }};
  check_holds(message_of<DeviceError>([&] { check_on(needless, radeon(0)); }), "has no fence");
}

TEST_CASE("a flag that is read as a vector orders nothing in OpenCL's memory model") {
  for (const int width : {1, 2}) {
    const Copier copier{[&](const Scene& s) {
      const auto parked = s.plan.scratch<float>("parked", planted_size);
      const auto done = s.plan.scratch<int>("done", 2);
      s.launch([&] { when(global_id() < 2, [&] { done[global_id()] = 0; }); });
      s.launch([&] {
        parked[global_id()] = s.a[global_id()];
        fence();
        barrier();
        when(block_id() < planted_blocks - 1, [&] { atomic_add(done[0], 1); }).otherwise([&] {
          const int others = planted_size - planted_block;
          loop_while([&] { return done.load(0, width, Cache::l2)[0] < others; }, [] {});
          fence();
          gather_parked(s, parked);
        });
      });
    }};
    const std::string source = plan_of(copier, radeon(300)).kernels.at(1).source.text;
    CHECK((source.find("atomic_load_explicit") != std::string::npos) == (width == 1));
    CHECK(check_on(copier, radeon(300)).ok() == (width == 1));
    CHECK(check_on(copier, device_profile("h100")).ok());
  }
}

TEST_CASE(
    "only a kernel that orders blocks asks for a newer language, and the user's newer one wins") {
  using Options = std::vector<std::string>;
  const auto options_of = [](bool fences, const Options& given) {
    Plan plan(radeon(300), {});
    const auto count = plan.counters("count", 1);
    const auto kernel = [&] {
      if (fences) fence();
      atomic_add(count[0], 0);
    };
    plan.launch("test", Grid{2}, Block{1}, kernel, {.compiler_options = given});
    return std::move(plan).data().kernels.at(0).source.options;
  };
  CHECK(options_of(false, {}).empty());
  CHECK(options_of(true, {"-cl-std=CL1.2", "-w"}) == Options{"-w", "-cl-std=CL3.0"});
  CHECK(options_of(true, {"-cl-std=CL2.0"}) == Options{"-cl-std=CL2.0"});
}

TEST_CASE("dot and gemv are right in one launch with a fence, and in two without") {
  const std::vector<std::pair<Workload, const char*>> cases{
      {StreamDot<float>{}, "n=5003"},
      {Gemv<float>{}, "rows=3,cols=4500"},
      {Gemv<double>{}, "rows=300,cols=36,transpose=true"}};
  for (const auto& [workload, sizes] : cases) {
    for (const int language : {0, 200}) {
      INFO(std::string(sizes), " in ", language);
      const DeviceInfo device = radeon(language);
      const Settings problem = workload.problem(parse_settings(sizes), device);
      const Settings config = workload.space(problem, device).complete({});
      CHECK(detail::make_plan(workload, problem, config, device).kernels.size() ==
            (language == 0 ? 2 : 1));
      const CheckResult result = check(workload, problem, {.sample = 12, .devices = {device}});
      CHECK_MESSAGE(result.ok(), to_string(result));
    }
  }
}

TEST_CASE("the default of every built-in workload runs on a GPU with no fence") {
  const DeviceInfo device = radeon(0);
  for (const Workload& workload : built_in_workloads()) {
    const Settings problem = workload.problem({}, device);
    INFO(detail::describe(workload, problem));
    const Settings config = workload.space(problem, device).complete({});
    CHECK_NOTHROW(detail::make_plan(workload, problem, config, device).check_limits(device));
  }
}

}  // namespace
}  // namespace hone::test
