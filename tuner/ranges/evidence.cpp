#include "tuner/ranges/evidence.hpp"

#include <algorithm>

#include "dsl/describe/workload.hpp"
#include "tuner/tuning/failures.hpp"

namespace hone::detail {

int Evidence::number_of(const Settings& config) {
  const auto [entry, is_new] = numbers_.try_emplace(key_of(config), int(configs.size()));
  if (is_new) configs.push_back({config});
  return entry->second;
}

std::size_t Evidence::sample_at(const Sizes& sizes) {
  const auto found = std::ranges::find(samples, sizes, &Sample::sizes);
  if (found != samples.end()) return found - samples.begin();
  spaces_.push_back(workload_.space(domain_.problem(sizes), device_));
  tested_.emplace_back();
  samples.push_back({sizes});
  return samples.size() - 1;
}

PlanData Evidence::plan_of(int config, const Settings& problem) {
  const auto trace = [&] {
    PlanData plan = make_plan(workload_, problem, configs[config].settings, device_);
    configs[config].is_barred |= plan.baked;
    return plan;
  };
  if (!workload_.model().has_symbols) return trace();
  const Coordinates place = workload_.model().coordinates(problem);
  std::vector<std::int64_t> numbers;
  const auto serves = [&](const PlanData& plan) {
    numbers.resize(plan.formulas.steps.size());
    return plan.formulas.evaluate({place.symbols.data(), place.symbol_count}, numbers);
  };
  std::vector<PlanData>& plans = plans_[config];
  if (const auto found = std::ranges::find_if(plans, serves); found != plans.end())
    return found->resized(numbers);
  for (Kernel& kernel : plans.emplace_back(trace()).kernels) kernel.ir.reset();
  return plans.back().resized({});
}

void Evidence::keep_plans_of(std::span<const int> kept) {
  std::erase_if(plans_, [&](const auto& own) { return std::ranges::count(kept, own.first) == 0; });
}

void Evidence::add(const Trial& trial, const Sizes& sizes, std::optional<std::size_t> sample) {
  const int number = number_of(trial.config);
  Config& config = configs[number];
  if (trial.status != Status::ok) failures.push_back(trial);
  config.is_barred |= is_proved_wrong(trial);
  if (trial.status == Status::ok) {
    config.takes_any_alignment =
        trial.general && (config.verified_at.empty() || config.takes_any_alignment);
    // Where it wins, it has the code that launches will most often have.
    if (config.verified_at.empty() ||
        (sample && trial.timing.median_us < samples[*sample].best_time()))
      config.verified_at = sizes;
  }
  if (sample) {
    ++trials;
    samples[*sample].times[number] = trial.time().value_or(HUGE_VAL);
  }
  if (!config.is_barred) return;
  for (Sample& own : samples) own.times[number] = HUGE_VAL;
}

void Evidence::rule_out(std::span<const int> some) {
  for (std::size_t i = 0; i < samples.size(); ++i) {
    for (const int config : some) {
      if (samples[i].times.contains(config) || !tested_[i].insert(config).second) continue;
      const auto point = spaces_[i].find(configs[config].settings);
      if (!point || spaces_[i].broken(*point) != nullptr) samples[i].times[config] = HUGE_VAL;
    }
  }
}

bool Evidence::is_general(int config) const {
  return configs[config].takes_any_alignment &&
         std::ranges::none_of(samples, [&](const Sample& own) { return own.rules_out(config); });
}

std::vector<Sample> Evidence::timed(bool all) const {
  std::vector<Sample> found;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if ((all || !is_held_out(i)) && std::isfinite(samples[i].best_time()))
      found.push_back(samples[i]);
  }
  domain_.weigh(found);
  return found;
}

std::vector<int> Evidence::contenders(std::span<const int> others) const {
  constexpr std::size_t from_each = 3;
  std::set<int> found(others.begin(), others.end());
  for (const Sample& sample : samples) {
    std::vector<std::pair<double, int>> order;
    for (const auto& [config, time] : sample.times) {
      if (std::isfinite(time)) order.emplace_back(time, config);
    }
    std::ranges::sort(order);
    for (std::size_t i = 0; i < std::min(from_each, order.size()); ++i)
      found.insert(order[i].second);
    const auto general =
        std::ranges::find_if(order, [&](const auto& own) { return is_general(own.second); });
    if (general != order.end()) found.insert(general->second);
  }
  std::erase_if(found, [&](int config) {
    return configs[config].is_barred || configs[config].verified_at.empty();
  });
  return {found.begin(), found.end()};
}

}  // namespace hone::detail
