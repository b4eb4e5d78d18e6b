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

std::vector<Sizes> smallest_first(const Domain& domain, int draws) {
  std::multimap<double, Sizes> by_bytes;
  const auto add = [&](const Sizes& sizes) {
    by_bytes.emplace(domain.bytes_of(sizes).value_or(0), sizes);
  };
  for (const std::int64_t step : {1, 16}) std::ranges::for_each(domain.edges(step), add);
  Random random(0);
  for (int i = 0; i < draws; ++i) add(domain.draw(random));
  std::vector<Sizes> all;
  all.reserve(by_bytes.size());
  for (auto& [bytes, sizes] : by_bytes) all.push_back(std::move(sizes));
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
  for (const Sizes& sizes : smallest_first(domain, draws)) {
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
