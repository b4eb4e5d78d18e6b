// The estimate of a product's time, and what goes by it: default configs and a range's selector.

#include "dsl/describe/workload.hpp"
#include "hone/attention.hpp"
#include "hone/gemm.hpp"
#include "hone/rows.hpp"
#include "tests/tiles/trial.hpp"
#include "tuner/ranges/choose.hpp"
#include "tuner/ranges/evidence.hpp"

namespace hone::test {
namespace {

/// The range of a linear layer on an H100.
class LinearLayers {
 public:
  int config(const std::string& text) {
    const std::string usual =
        "instruction=wgmma,across=1,stages=4,swap=false,order=1,persistent=1,tile_k=64,";
    return evidence.number_of(space_at({1024, 1024, 1024}).complete(parse_settings(usual + text)));
  }

  [[nodiscard]] DynamicSpace space_at(const detail::Sizes& sizes) const {
    return gemm.space(domain.problem(sizes), info);
  }

  DeviceInfo info = device_profile("h100");
  Workload gemm = gemm_kernel<bf16>();
  detail::Domain domain{
      gemm, detail::whole_range(gemm, gemm.model().ranges(info)[0], info), info, {}};
  detail::Evidence evidence{gemm, domain, info};
};

TEST_CASE("a default config has a cluster only where that repays its start" *
          doctest::test_suite("host")) {
  const LinearLayers layers;
  const auto cluster_at = [&](const detail::Sizes& sizes) {
    return to_string(layers.space_at(sizes).complete({}).at("cluster"));
  };
  CHECK(cluster_at({8192, 8192, 8192}) == "2");
  CHECK(cluster_at({9376, 432, 512}) == "1");
}

TEST_CASE("a guided selector finds the end of a wave, although no sample is near it" *
          doctest::test_suite("host")) {
  LinearLayers layers;
  detail::Guide& guide = *layers.evidence.guide;
  const std::vector configs{layers.config("tile_m=128,tile_n=128,threads=256,cluster=1,split=1"),
                            layers.config("tile_m=128,tile_n=192,threads=256,cluster=1,split=1")};
  CHECK(guide.tiles_of(configs[1]) == std::vector<detail::Sizes>{{128, 192, 0}});

  std::vector<detail::Sample> samples;
  for (const std::int64_t n : {1032, 1928}) {
    detail::Sample& sample = samples.emplace_back(detail::Sample{{1401, n, 4104}});
    const std::vector<double> times = guide.times(sample.sizes, configs);
    sample.times = {{configs[0], times[0]}, {configs[1], times[1]}};
  }
  const detail::Selector selector =
      detail::fit_selector(samples, configs, [](int) { return false; }, &guide);
  const auto choice_at = [&](std::int64_t m, std::int64_t n) {
    return selector.nodes[selector.select(std::array<std::int64_t, 3>{m, n, 4104})].configs[0];
  };
  // 11 by 12 of the smaller tiles fill the 132 multiprocessors.
  CHECK(choice_at(1408, 1536) == 0);
  CHECK(choice_at(1409, 1536) == 1);
  CHECK(choice_at(1408, 1544) == 1);
}

/// Its sizes are the batch, the heads, the queries, the heads of keys and the keys.
struct AttentionRange {
  DeviceInfo info = device_profile("h100");
  Workload workload = attention_kernel<bf16>(false);
  detail::Domain domain{
      workload, detail::whole_range(workload, workload.model().ranges(info)[0], info), info, {}};
};

TEST_CASE("the guide follows a kernel that changes with its sizes" * doctest::test_suite("host")) {
  const AttentionRange range;
  detail::Evidence evidence(range.workload, range.domain, range.info);
  REQUIRE(evidence.guide.get() != nullptr);
  const detail::Sizes decoding{1, 32, 1, 8, 32768}, prompt{4, 16, 4096, 16, 4096};
  std::vector<int> configs;
  for (const detail::Sizes& sizes : {decoding, prompt}) {
    const DynamicSpace space = range.workload.space(range.domain.problem(sizes), range.info);
    configs.push_back(evidence.number_of(space.complete({})));
  }
  const std::vector<double> of_decoding = evidence.guide->times(decoding, configs),
                            of_prompt = evidence.guide->times(prompt, configs);
  CHECK(2 * of_decoding[0] < of_decoding[1]);
  CHECK(2 * of_prompt[1] < of_prompt[0]);
  CHECK(evidence.guide->times(decoding, configs) == of_decoding);
  CHECK(std::ranges::count(evidence.guide->tiles_of(configs[1]), detail::Sizes{1, 1, 128, 0, 0}) ==
        1);
}

TEST_CASE("a range draws no problem with too much work, and often lets a size follow its default" *
          doctest::test_suite("host")) {
  const AttentionRange range;
  const auto work_at = [&](const detail::Sizes& sizes) {
    return detail::work_of(range.workload, range.domain.problem(sizes)).operations;
  };
  std::size_t square = 0;
  double most = 0;
  const std::vector<detail::Sample> drawn = range.domain.population();
  for (const detail::Sample& sample : drawn) {
    square += sample.sizes[2] == sample.sizes[4] ? 1 : 0;
    most = std::max(most, work_at(sample.sizes));
  }
  CHECK(4 * square > drawn.size());
  CHECK(2 * square < drawn.size());
  CHECK(most <= 0x1p40);
  CHECK(most > 0x1p39);
  const std::vector<detail::Sizes> corners = range.domain.edges(1);
  CHECK(corners.size() >= 8);
  CHECK(std::ranges::count_if(corners, [&](const auto& own) { return work_at(own) > 0x1p37; }) ==
        1);
}

TEST_CASE("a row kernel's default spreads few rows out, and its space leaves hopeless tiles out" *
          doctest::test_suite("host")) {
  const DeviceInfo info = device_profile("h100");
  const Workload softmax = softmax_kernel<bf16>();
  const auto space_at = [&](std::int64_t rows, std::int64_t cols) {
    return softmax.space(softmax.problem({{"rows", rows}, {"cols", cols}}, info), info);
  };
  const auto rows_of_a_tile = [&](std::int64_t rows) {
    return std::get<std::int64_t>(space_at(rows, 57).complete({}).at("tile_rows"));
  };
  CHECK(rows_of_a_tile(881) <= 4);
  CHECK(rows_of_a_tile(1'000'000) >= 8);

  const DynamicSpace space = space_at(64, 131072);
  const auto is_searched = [&](const std::string& config) {
    const auto point = space.find(space.complete(parse_settings(config)));
    return std::ranges::all_of(space.constraints, [&](const Constraint& own) {
      return !own.name.ends_with("among the fastest") || own.holds(point.value());
    });
  };
  CHECK(is_searched("tile_rows=1,threads=256,cluster=8,split=1"));
  CHECK_FALSE(is_searched("tile_rows=64,threads=256,cluster=1,split=1"));
}

TEST_CASE("a processor's range has no guide" * doctest::test_suite("host")) {
  LinearLayers layers;
  layers.info.kind = DeviceKind::cpu;
  CHECK(detail::Evidence(layers.gemm, layers.domain, layers.info).guide.get() == nullptr);
}

}  // namespace
}  // namespace hone::test
