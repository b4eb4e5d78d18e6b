// The forms for other vendors' GPUs, compiled by clang for those GPUs and run on a CPU.

#include <fmt/format.h>

#include "hone/gemv.hpp"
#include "hone/stream.hpp"
#include "support/text.hpp"
#include "tests/dsl/fences/devices.hpp"
#include "tests/dsl/harness.hpp"
#include "tests/support/skip.hpp"

namespace hone::test {
namespace {

constexpr int atomic_threads = 96, atomic_outputs = 9;

template <class T>
void launch_atomics(Plan& plan, const InOut<T>& out) {
  plan.launch("atomics", Grid{atomic_threads / 32}, Block{32}, [&] {
    const Value<T> t = cast<T>(global_id());
    atomic_add(out[0], t);
    fence();
    // The thread has added its own share by now.
    atomic_add(out[1], cast<T>(out.load(0, 1, Cache::l2)[0] >= t));
    if constexpr (std::is_integral_v<T>) {
      atomic_max(out[2], t);
      atomic_min(out[3], 5 - t);
      atomic_or(out[4], T{1} << t % 30);
      atomic_xor(out[5], T{1} << t % 29);
      atomic_exchange(out[6], 7);
      atomic_and(out[6], 15);
      atomic_add(out[8], cast<T>(atomic_compare_exchange(out[7], 0, 9) == 0));
    }
  });
}

template <class T>
std::vector<T> atomic_results() {
  if constexpr (!std::is_integral_v<T>) return {4560, 96, 0, 0, 0, 0, 0, 0, 0};
  // The first 9 bits are flipped four times, and the other 20 three times.
  return {4560, 96, 95, T(std::is_signed_v<T> ? -90 : 0), T(0x3FFFFFFF), T(0x1FFFFE00), 7, 9, 1};
}

/// Of the dot product, of Ax and of Aᵀx. All are of ones, and long enough for several blocks.
constexpr int terms = 4100;

void launch_sums(Plan& plan, const std::array<InOut<float>, 3>& results) {
  const In<float> ones = plan.table("ones", std::vector<float>(2 * terms, 1));
  const auto out = [&](int i) { return Out<float>(results.at(i).handle()); };
  StreamDot<float>().plan(plan, {terms}, {64, 2, 4, 2, Cache::normal}, out(0), ones, ones);
  const GemvConfig config{.lanes = 8, .rows_per_block = 4, .unroll = 2, .split = 4};
  Gemv<float>::plan(plan, {2, terms, terms, false}, config, out(1), ones, ones);
  Gemv<float>::plan(plan, {terms, 2, 2, true}, config, out(2), ones, ones);
}

TEST_CASE("each form compiles in the language that it asks for" * doctest::test_suite("clang")) {
  if (shell("command -v clang-19").status != 0) skip("there is no clang-19");
  const TempFolder folder;
  const auto compile = [&](const detail::KernelSource& source, const char* target) {
    write_text(folder / "kernel.cl", source.text);
    return shell(fmt::format("clang-19 {} -Werror -Wno-unused {} -O1 -S -o - {}", target,
                             detail::join(source.options, " "), folder / "kernel.cl"));
  };
  const char* amd = "-target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib";
  // With none of OpenCL C 3.0's options but those that hone asks the device for.
  const char* least =
      "-target spir64 -emit-llvm -Xclang -cl-ext=-all,+__opencl_c_atomic_scope_device,"
      "+__opencl_c_int64,+__opencl_c_fp64,+cl_khr_fp64,+cl_khr_int64_base_atomics,"
      "+cl_khr_int64_extended_atomics";
  for (const int language : {0, 200, 300}) {
    Plan plan(radeon(language), {});
    launch_sums(plan, {plan.scratch<float>("dot", 1), plan.scratch<float>("y", 2),
                       plan.scratch<float>("y", 2)});
    const auto atomics = [&]<class... T>(T...) {
      (launch_atomics(plan, plan.counters<T>("out", atomic_outputs)), ...);
    };
    if (language != 0) atomics(0, 0U, std::int64_t{}, std::uint64_t{}, 0.F, 0.0);
    for (detail::Kernel& kernel : std::move(plan).data().kernels) {
      INFO(kernel.source.text);
      const Finished compiled = compile(kernel.source, language == 300 ? least : amd);
      CHECK_MESSAGE(compiled.status == 0, compiled.err);
      if (language == 0) continue;
      kernel.source.options.clear();
      CHECK(compile(kernel.source, "-fsyntax-only").status != 0);
    }
  }
}

/// The CPU, described as a GPU that has the fence in that language.
DeviceInfo posing_as_gpu(int fence_language) {
  DeviceInfo info = device().info();
  if (info.kind != DeviceKind::cpu) skip("the OpenCL device is no CPU");
  info.kind = DeviceKind::gpu;
  info.fence_language = fence_language;
  return info;
}

TEST_CASE_TEMPLATE("atomics of device scope give the values of the plain ones" *
                       doctest::test_suite("device"),
                   T, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double) {
  Harness harness(posing_as_gpu(300));
  const InOut<T> out = harness.output<T>(atomic_outputs);
  launch_atomics(harness.plan(), out);
  REQUIRE(harness.run());
  CHECK(harness.read(out) == atomic_results<T>());
}

TEST_CASE("sums across blocks are right with a fence of device scope, and with a second launch" *
          doctest::test_suite("device")) {
  for (const int language : {0, 300}) {
    Harness harness(posing_as_gpu(language));
    const std::array results{harness.output<float>(1), harness.output<float>(2),
                             harness.output<float>(2)};
    launch_sums(harness.plan(), results);
    const auto counter = harness.output<std::uint32_t>(1), lasts = harness.output<std::uint32_t>(1);
    for (int round = 0; language != 0 && round < 2; ++round) {
      harness.plan().launch("count", Grid{50}, Block{4}, [&] {
        when(last_block(counter[0], 50), [&] { atomic_add(lasts[0], 1); });
      });
    }
    REQUIRE(harness.run());
    CHECK(harness.read(results[0]) == std::vector<float>{terms});
    CHECK(harness.read(results[1]) == std::vector<float>{terms, terms});
    CHECK(harness.read(results[2]) == std::vector<float>{terms, terms});
    CHECK(harness.read(counter)[0] == 0);
    CHECK(harness.read(lasts)[0] == (language != 0 ? 8 : 0));
  }
}

}  // namespace
}  // namespace hone::test
