// The estimate of a product's time, and what goes by it: default configs and a range's selector.

#include "hone/gemm.hpp"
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
  CHECK(guide.tile_of(configs[1]) == detail::Sizes{128, 192, 0});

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

TEST_CASE("a processor's range has no guide" * doctest::test_suite("host")) {
  LinearLayers layers;
  layers.info.kind = DeviceKind::cpu;
  CHECK(detail::Evidence(layers.gemm, layers.domain, layers.info).guide.get() == nullptr);
}

}  // namespace
}  // namespace hone::test
