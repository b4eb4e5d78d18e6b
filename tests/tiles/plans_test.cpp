// The plans and the spaces of tile kernels, with no device.

#include <algorithm>

#include "dsl/describe/workload.hpp"
#include "dsl/tiles/model/model.hpp"
#include "examples/rms_norm.hpp"
#include "examples/transpose.hpp"
#include "hone/gemm.hpp"
#include "hone/tuner.hpp"
#include "hone/workloads.hpp"
#include "runtime/compile/nvrtc.hpp"
#include "runtime/store/catalog.hpp"
#include "tests/tiles/trial.hpp"
#include "tuner/tuning/slice.hpp"

namespace hone::test {
namespace {

Settings product_of(const Workload& gemm, std::int64_t m, std::int64_t n, std::int64_t k,
                    const DeviceInfo& on, int layout = 0) {
  return gemm.problem({{"m", m},
                       {"n", n},
                       {"k", k},
                       {"transpose_a", (layout & 1) != 0},
                       {"transpose_b", (layout & 2) != 0}},
                      on);
}

/// All that a launch goes by, with the plan's formulas at these values.
std::vector<std::string> outline_of(const detail::PlanData& plan, detail::FormulaValues values) {
  std::vector<std::string> parts;
  const auto add = [&](int formula, std::int64_t traced) {
    parts.push_back(std::to_string(detail::value_of(formula, traced, values)));
  };
  for (const detail::Slot& slot : plan.slots) add(slot.formula, slot.count);
  for (const detail::Launch& launch : plan.stages.front().launches) {
    parts.push_back(plan.kernels[launch.kernel].source.text);
    add(launch.grid_formulas[0], launch.grid[0]);
    for (const detail::LaunchArgument& argument : launch.arguments) {
      add(argument.formula, std::int64_t(argument.bits));
      for (const auto& dimension : argument.recipe.dimensions) {
        add(dimension.size_formula, dimension.size);
        add(dimension.stride_formula, dimension.stride);
      }
    }
  }
  return parts;
}

TEST_CASE("a plan serves other sizes only where their own trace gives the same" *
          doctest::test_suite("host")) {
  const DeviceInfo h100 = device_profile("h100");
  Random random(1);
  int served = 0, refused = 0;
  for (int round = 0; round < 45; ++round) {
    const Workload workload = round % 3 == 0   ? Workload(gemm_kernel<bf16>())
                              : round % 3 == 1 ? Workload(example::rms_norm)
                                               : Workload(example::transpose);
    const auto& model = dynamic_cast<const tiling::TileModel&>(workload.model());
    const auto some_problem = [&](Settings problem, std::size_t changes) {
      for (std::size_t i = 0; i < changes; ++i) {
        const std::string& axis =
            model.tensors.axes[changes > 1 ? i : random.below(model.tensors.axes.size())].name;
        problem.set(axis,
                    std::int64_t(axis == "batch" ? 1 + random.below(3)
                                                 : (1 + random.below(6)) << (random.below(3) * 3)));
      }
      return workload.problem(problem, h100);
    };
    const Settings first = some_problem({}, model.tensors.axes.size());
    const DynamicSpace space = workload.space(first, h100);
    Settings config = space.config(SearchSpace(space).sample(random));
    if (round % 6 == 0) config.set("split", std::int64_t{3});
    const detail::PlanData plan = detail::make_plan(workload, first, config, h100);
    for (int attempt = 0; attempt < 12; ++attempt) {
      const Settings other = some_problem(first, 1);
      INFO(to_string(first), " for ", to_string(other), " with ", to_string(config));
      std::vector<std::int64_t> values(plan.formulas.steps.size());
      const bool serves = plan.formulas.evaluate(model.symbols_of(other), values);
      ++(serves && other != first ? served : refused);
      if (serves)
        CHECK((outline_of(plan, values) ==
               outline_of(detail::make_plan(workload, other, config, h100), {})));
    }
  }
  CHECK(served > 50);
  CHECK(refused > 50);
}

TEST_CASE("sizes past 2^31 elements get wide indices, and a narrow plan does not serve them" *
          doctest::test_suite("host")) {
  const DeviceInfo h100 = device_profile("h100");
  const Workload workload = example::transpose;
  const Settings small{{"rows", 4096}, {"cols", 4096}}, huge{{"rows", 65536}, {"cols", 65536}};
  const Settings config = workload.space(small, h100).complete({});
  const detail::PlanData plan = detail::make_plan(workload, small, config, h100);
  check_holds(plan.kernels[0].source.text, "int x_rows_stride");
  check_holds(workload.source(huge, config, h100), "long long x_rows_stride");
  std::vector<std::int64_t> values(plan.formulas.steps.size());
  CHECK_FALSE(plan.formulas.evaluate(
      dynamic_cast<const tiling::TileModel&>(workload.model()).symbols_of(huge), values));
}

TEST_CASE("the work of a product and the names of its parameters follow from its body" *
          doctest::test_suite("host")) {
  const DeviceInfo h100 = device_profile("h100");
  auto definition = gemm_kernel<bf16>().definition();
  definition.work = {};
  const Workload gemm = detail::tile_workload(definition);
  const Settings problem = gemm.problem({{"batch", 2}, {"m", 3}, {"n", 5}, {"k", 7}}, h100);
  CHECK(detail::work_of(gemm, problem).operations == 420);
  CHECK(detail::work_of(gemm, problem).bytes == 2 * 2 * (2 * 15 + 21 + 35));
  std::string names;
  for (const Parameter& parameter : gemm.space(problem, h100).parameters)
    names += parameter.name + " ";
  CHECK(names ==
        "tile_m tile_n tile_k instruction threads across stages swap cluster order persistent "
        "split ");
}

TEST_CASE("the launch that ends a split starts early, and reads nothing ahead of its wait" *
          doctest::test_suite("host")) {
  const Workload gemm = gemm_kernel<bf16>();
  for (const char* profile : {"h100", "opencl-1.2"}) {
    const DeviceInfo card = device_profile(profile);
    const Settings problem = product_of(gemm, 64, 64, 4096, card);
    const auto plan =
        detail::make_plan(gemm, problem, gemm.space(problem, card).complete({{"split", 4}}), card);
    REQUIRE(plan.kernels.size() == 2);
    CHECK_FALSE(plan.kernels[0].may_start_early);
    const bool is_early = plan.kernels[1].may_start_early;
    CHECK(is_early == (card.backend == Backend::cuda));
    const std::string& text = plan.kernels[1].source.text;
    CHECK((text.find("{\n  asm volatile(\"griddepcontrol.wait;") != std::string::npos) == is_early);
    CHECK((text.find("restrict") == std::string::npos) == is_early);
  }
}

/// It has the name of a built-in workload.
Workload namesake(const char* name) {
  using namespace tiles;
  return kernel(name, {{"y", "length"}},
                [](Output<float> y) { for_each_tile(y, {8}, [&](Span i) { y(i) = 1.F; }); });
}

TEST_CASE(
    "a user's workload gets no installed config, and comes before a newer built-in one of its "
    "name" *
    doctest::test_suite("host")) {
  const TempFolder folder;
  CHECK_FALSE(detail::Catalog(Gemv<float>{}, {.configs = folder.path()}).all().empty());
  CHECK(detail::Catalog(namesake("gemv"), {.configs = folder.path()}).all().empty());

  std::vector<Workload> workloads = built_in_workloads();
  const std::array arguments{"tool", "check", "gemm", "--length", "9"};
  CHECK(command_line(arguments.size(), arguments.data(), workloads) == 2);
  workloads.push_back(namesake("gemm"));
  CHECK(command_line(arguments.size(), arguments.data(), workloads) == 0);
}

TEST_CASE("a slice keeps the preferences that it can meet, and drops the rest" *
          doctest::test_suite("host")) {
  const DeviceInfo h100 = device_profile("h100");
  const Workload gemm = gemm_kernel<bf16>();
  const DynamicSpace space = gemm.space(product_of(gemm, 4096, 4096, 4096, h100), h100);
  const SearchSpace slice =
      detail::slice_to_search(space, {.slice = {{"instruction", {std::string("mma")}}}});
  Random random(3);
  for (int i = 0; i < 20; ++i) {
    const Settings config = space.config(slice.sample(random));
    CHECK(to_string(config.at("instruction")) == "mma");
    CHECK(to_string(config.at("split")) == "1");
  }
}

TEST_CASE("each lowering compiles for the architectures that have it" *
          doctest::test_suite("compiles")) {
  require_nvrtc();
  const std::map<int, std::string> claims{
      {75, "fma "},           {80, "fma mma "},  {86, "fma mma "}, {89, "fma mma "},
      {90, "fma mma wgmma "}, {100, "fma mma "}, {120, "fma mma "}};
  for (const auto& [architecture, claimed] : claims) {
    DeviceInfo card = device_profile("h100");
    card.architecture = architecture;
    card.max_shared_bytes = (architecture == 75                              ? 64
                             : architecture / 10 == 9 || architecture == 100 ? 227
                                                                             : 99)
                            << 10;
    const Workload gemm =
        architecture % 20 == 0 ? Workload(gemm_kernel<f16>()) : Workload(gemm_kernel<bf16>());
    const Settings problem = product_of(gemm, 500, 512, 520, card, architecture % 4);
    const DynamicSpace space = gemm.space(problem, card);
    std::string offered;
    for (const Setting& instruction :
         std::ranges::find(space.parameters, "instruction", &Parameter::name)->values) {
      offered += to_string(instruction) + " ";
      const auto plan = detail::make_plan(
          gemm, problem,
          space.complete(
              {{"instruction", instruction}, {"tile_m", 64}, {"tile_n", 64}, {"tile_k", 32}}),
          card);
      plan.check_limits(card);
      const std::map<std::string, std::string> marks{
          {"fma", "fmaf("}, {"mma", "mma.sync.aligned.m16"}, {"wgmma", "wgmma.mma_async"}};
      check_holds(plan.kernels.front().source.text, marks.at(to_string(instruction)));
      for (const detail::Kernel& own : plan.kernels)
        CHECK(!detail::compile_cuda(own.source, architecture).empty());
    }
    CHECK(offered == claimed);
  }
}

TEST_CASE("the compiler takes a search's configs of gemm, and keeps their products asynchronous" *
          doctest::test_suite("compiles")) {
  require_nvrtc();
  const DeviceInfo h100 = device_profile("h100");
  const Workload gemm = gemm_kernel<bf16>();
  Random random(2);
  for (int round = 0; round < 24; ++round) {
    const Settings problem = product_of(gemm, 16 << round % 3 * 4, 3000, 4096, h100, round % 4);
    const DynamicSpace space = gemm.space(problem, h100);
    const Settings config = space.config(SearchSpace(space).sample(random));
    INFO(to_string(problem), " with ", to_string(config));
    for (const detail::Kernel& own : detail::make_plan(gemm, problem, config, h100).kernels)
      CHECK(detail::compiler_notes(own.source, 90) == "");
  }
}

}  // namespace
}  // namespace hone::test
