#include "tuner/ranges/variants.hpp"

#include "hone/dsl/error.hpp"

namespace hone::detail {
namespace {

/// Nothing if the config cannot run there, so that a lookup passes it over.
std::optional<std::string> code_at(Evidence& evidence, int config, const Settings& problem) {
  try {
    return evidence.plan_of(config, problem).code_fingerprint();
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<Sizes> edges_and_draws(const Domain& domain, int draws) {
  std::vector<Sizes> all;
  for (const std::int64_t step : {1, 16})
    std::ranges::move(domain.edges(step), std::back_inserter(all));
  Random random(0);
  for (int i = 0; i < draws; ++i) all.push_back(domain.draw(random));
  return all;
}

}  // namespace

std::vector<CodeVariant> untimed_variants(Evidence& evidence, const Selector& selector,
                                          std::span<const int> configs, int draws,
                                          std::size_t most) {
  const Domain& domain = evidence.domain;
  std::map<int, std::set<std::optional<std::string>>> seen;
  for (const int config : configs) {
    seen[config].insert(std::nullopt);
    for (const Sample& sample : evidence.samples) {
      if (sample.times.contains(config) && !sample.rules_out(config))
        seen[config].insert(code_at(evidence, config, domain.problem(sample.sizes)));
    }
  }
  std::vector<CodeVariant> found;
  std::map<int, std::size_t> counts;
  for (const Sizes& sizes : domain.smallest_first(edges_and_draws(domain, draws))) {
    const Settings problem = domain.problem(sizes);
    const DynamicSpace space = evidence.workload.space(problem, evidence.device);
    for (const int position : selector.nodes[selector.select(sizes)].configs) {
      const int config = configs[position];
      if (counts[config] == most || !valid_point(space, evidence.configs[config].settings) ||
          !seen[config].insert(code_at(evidence, config, problem)).second)
        continue;
      ++counts[config];
      found.push_back({config, sizes});
    }
  }
  return found;
}

}  // namespace hone::detail
