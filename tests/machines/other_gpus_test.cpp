// AMD's and Intel's GPUs, from their descriptions.

#include <fmt/format.h>

#include <set>

#include "dsl/check/sampler.hpp"
#include "dsl/describe/workload.hpp"
#include "hone/dsl.hpp"
#include "hone/dsl/check.hpp"
#include "hone/workloads.hpp"
#include "runtime/opencl/api.hpp"
#include "runtime/store/json.hpp"
#include "support/text.hpp"
#include "tests/support/skip.hpp"
#include "tests/tuner/console.hpp"
#include "tests/workloads/small_problems.hpp"
#include "workloads/residency.hpp"

namespace hone::test {
namespace {

constexpr int configs_of_a_workload = 20;

/// Goes round a name's tags and small problems, with a new seed each time, until `visit` has
/// counted enough configs of it.
void for_built_in_cases(
    const std::function<int(const Workload&, const Settings&, std::uint64_t seed)>& visit) {
  const std::vector<Workload> all = built_in_workloads();
  for (const auto& [name, problems] : small_problems()) {
    std::vector<Workload> tagged;
    std::ranges::copy_if(all, std::back_inserter(tagged),
                         [&](const Workload& own) { return own.name() == name; });
    int count = 0;
    for (std::size_t turn = 0; count < configs_of_a_workload; ++turn) {
      REQUIRE(turn < 10 * configs_of_a_workload);
      const std::string& problem = problems[(turn + turn / tagged.size()) % problems.size()];
      const Workload& workload = tagged.at(turn % tagged.size());
      INFO(name, " ", to_string(workload.model().tags), " ", problem);
      count += visit(workload, parse_settings(problem), turn);
    }
  }
}

TEST_CASE("sampled configs of each built-in workload have no bug on AMD's and Intel's GPUs" *
          doctest::test_suite("profiles_check")) {
  for (const char* profile : {"amd", "intel"}) {
    for_built_in_cases([&](const Workload& workload, const Settings& problem, std::uint64_t seed) {
      const CheckResult result = check(workload, problem,
                                       {.sample = 5,
                                        .seed = seed,
                                        .devices = {device_profile(profile)},
                                        .shuffle_blocks = true});
      CHECK_MESSAGE(result.ok(), profile, "\n", to_string(result));
      // The default config comes first each time, so it does not count.
      return int(result.checked) - 1;
    });
  }
}

TEST_CASE("sampled configs of each built-in workload compile for AMD's GPUs" *
          doctest::test_suite("profiles_clang")) {
  if (shell("clang-19 --print-targets").out.find("amdgcn") == std::string::npos)
    skip("there is no clang-19");
  for (const auto& [processor, lanes] : {std::pair("gfx90a", 64), {"gfx1100", 32}}) {
    DeviceInfo device = device_profile("amd");
    device.subgroup = lanes;
    const TempFolder folder;
    std::set<std::string> sources;
    std::string commands;
    for_built_in_cases([&](const Workload& workload, const Settings& given, std::uint64_t seed) {
      const Settings problem = workload.problem(given, device);
      checker::Sampler sampler(workload.space(problem, device), {}, seed);
      auto config = sampler.next();
      if (seed > 0) config = sampler.next();
      if (!config) return 0;
      for (const detail::Kernel& kernel :
           detail::make_plan(workload, problem, *config, device).kernels) {
        if (!sources.insert(kernel.source.text).second) continue;
        const std::string name = fmt::format("{}-{}.cl", kernel.source.name, sources.size());
        write_text(folder / name, kernel.source.text);
        commands +=
            fmt::format("-cl-std=CL1.2 {} {}\n", detail::join(kernel.source.options, " "), name);
      }
      return 1;
    });
    CHECK(std::ranges::any_of(sources, [](const std::string& text) {
      return text.find("ds_bpermute") != std::string::npos;
    }));
    write_text(folder / "commands", commands);
    // The vendor's library is not linked, so its functions stay as calls.
    const Finished finished = shell(
        fmt::format("cd {} && xargs -a commands -L 1 -P $(nproc) clang-19 -c -O1 -w -nogpulib "
                    "-target amdgcn-amd-amdhsa -mcpu={} && ls *.o | wc -l",
                    folder.path(), processor));
    CHECK_MESSAGE(finished.out == fmt::format("{}\n", sources.size()), finished.err);
  }
}

TEST_CASE("a device's sub-groups are used where they can shuffle at a width that is known") {
  using detail::opencl::Subgroups;
  using detail::opencl::subgroups;
  const std::string intel = "cl_intel_subgroups cl_intel_required_subgroup_size",
                    khr = "cl_khr_subgroups cl_khr_subgroup_shuffle";
  CHECK(subgroups({intel + " " + khr, {8, 16, 32}, 0, 1024, 128}) == Subgroups{16, "intel"});
  CHECK(subgroups({intel, {32}}) == Subgroups{32, "intel"});
  CHECK(subgroups({khr, {}, 64, 256, 8}) == Subgroups{64, "khr"});
  CHECK(subgroups({khr, {}, 0, 1024, 32}) == Subgroups{32, "khr"});
  CHECK(subgroups({khr, {}, 0, 1024, 8}) == Subgroups{64, "khr"});
  const auto of_amd = [](std::size_t width, const char* name, const char* driver) {
    return subgroups({"cl_khr_subgroups", {}, width, 256, 0, name, driver});
  };
  CHECK(of_amd(64, "gfx90a:sramecc+:xnack-", "3581.0 (HSA1.1,LC)") == Subgroups{64, "amd"});
  CHECK(of_amd(32, "gfx1100", "3444.0 (PAL,LC)") == Subgroups{32, "amd"});
  CHECK(of_amd(64, "gfx1100", "3581.0 (HSA1.1,LC)") == Subgroups{32, "amd"});
  CHECK(of_amd(64, "gfx701", "3581.0 (HSA1.1,LC)") == Subgroups{});
  CHECK(of_amd(64, "gfx900", "3075.10 (PAL,HSAIL)") == Subgroups{});
  CHECK(subgroups({khr, {}, 0, 1024, 0}) == Subgroups{});
  CHECK(subgroups({khr, {}, 0, 768, 32}) == Subgroups{});
  CHECK(subgroups({"cl_khr_subgroups cl_khr_subgroup_shuffle_relative", {}, 64}) == Subgroups{});
  CHECK(subgroups({"cl_intel_subgroups_short cl_intel_required_subgroup_size", {16}}) ==
        Subgroups{});
}

TEST_CASE(
    "a kernel asks for its extension's width and language, and shuffles only within a block's "
    "rows") {
  const auto source = [](const char* profile, Block block, const char* shuffles = nullptr) {
    DeviceInfo device = device_profile(profile);
    if (shuffles != nullptr) device.subgroup_shuffles = shuffles;
    Plan plan(device, {});
    const auto out = plan.scratch<int>("out", 64);
    plan.launch("sum", Grid{1}, block,
                [&] { out[thread_rank()] = group_sum(cast<int>(thread_rank()), 16); });
    return std::move(plan).data().kernels.at(0).source;
  };
  const detail::KernelSource intel = source("intel", Block{16, 4}),
                             khr = source("amd", Block{64}, "khr");
  check_holds(intel.text, "intel_reqd_sub_group_size(16)");
  check_holds(intel.text, "intel_sub_group_shuffle(");
  CHECK(intel.options.empty());
  check_holds(khr.text, " sub_group_shuffle(");
  CHECK(khr.options == std::vector<std::string>{"-cl-std=CL2.0"});
  CHECK(source("intel", Block{8, 8}).text.find("sub_group") == std::string::npos);
}

TEST_CASE("a profile is a target of emit, space and check, and is stored whole") {
  const Console console;
  check_holds(console.expect("hone emit stream --kernel dot --target intel"),
              "intel_sub_group_shuffle");
  check_holds(console.expect("hone space stream --kernel dot --target AMD"),
              "an AMD GPU with 64 lanes");
  console.expect("hone check gemv --rows 9 --cols 70 --target amd");
  console.refuses("hone emit stream --target arm", "amd, intel");
  const DeviceInfo amd = device_profile("amd");
  CHECK(detail::device_at({{"device", detail::to_json(amd)}}, "device") == amd);
}

TEST_CASE("a compute unit holds as many blocks as its vendor's registers and shared memory allow") {
  using detail::resident_blocks;
  CHECK(resident_blocks(device_profile("h100"), 128, 64, 1024) == 8);
  // With the 1 KiB that NVIDIA's driver keeps, each block takes 57 of 228.
  CHECK(resident_blocks(device_profile("h100"), 128, 64, 57 << 10) == 3);
  CHECK(resident_blocks(device_profile("amd"), 128, 64, 16 << 10) == 4);
  CHECK(resident_blocks(device_profile("opencl-1.2"), 128, 64, 1024) == 2);
}

}  // namespace
}  // namespace hone::test
