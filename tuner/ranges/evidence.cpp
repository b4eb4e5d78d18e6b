#include "tuner/ranges/evidence.hpp"

#include <algorithm>

#include "dsl/describe/workload.hpp"
#include "tuner/ranges/guide.hpp"
#include "tuner/tuning/failures.hpp"

namespace hone::detail {

std::optional<Point> valid_point(const DynamicSpace& space, const Settings& config) {
  auto point = space.find(config);
  if (point && space.broken(*point) != nullptr) point.reset();
  return point;
}

Evidence::Evidence(const Workload& tuned, const Domain& problems, const DeviceInfo& on)
    : workload(tuned), domain(problems), device(on), guide(guide_for(*this)) {}

int Evidence::number_of(const Settings& config) {
  const auto [entry, is_new] = numbers_.try_emplace(key_of(config), int(configs.size()));
  if (is_new) configs.push_back({config});
  return entry->second;
}

void Evidence::bar(const Settings& config) {
  const int number = number_of(config);
  configs[number].is_barred = true;
}

std::size_t Evidence::sample_at(const Sizes& sizes) {
  const auto found = std::ranges::find(samples, sizes, &Sample::sizes);
  if (found != samples.end()) return found - samples.begin();
  std::vector<Admission>& own = admissions_.emplace_back();
  for (const Sizes& each : {sizes, domain.less_aligned(sizes, 8), domain.less_aligned(sizes, 4),
                            domain.less_aligned(sizes, 2), domain.less_aligned(sizes, 1)}) {
    if (own.empty() || (each != own.back().sizes && domain.bytes_of(each)))
      own.push_back({each, workload.space(domain.problem(each), device), {}});
  }
  samples.push_back({sizes});
  return samples.size() - 1;
}

PlanData Evidence::plan_of(int config, const Settings& problem) {
  const auto trace = [&] {
    PlanData plan = make_plan(workload, problem, configs[config].settings, device);
    configs[config].is_barred |= plan.baked;
    return plan;
  };
  if (!workload.model().has_symbols) return trace();
  const Coordinates place = workload.model().coordinates(problem);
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
  ++(sample ? trials : checks);
  if (sample) samples[*sample].times[number] = trial.time().value_or(HUGE_VAL);
  if (!config.is_barred) return;
  for (Sample& own : samples) own.times[number] = HUGE_VAL;
}

bool Evidence::admits(Admission& admission, int config) const {
  const auto [entry, is_new] = admission.known.try_emplace(config);
  if (!is_new) return entry->second;
  return entry->second =
             !configs[config].is_barred && valid_point(admission.space, configs[config].settings);
}

void Evidence::rule_out(std::span<const int> some) {
  for (std::size_t i = 0; i < samples.size(); ++i) {
    for (const int config : some) {
      if (!samples[i].times.contains(config) && !admits(admissions_[i][0], config))
        samples[i].times[config] = HUGE_VAL;
    }
  }
}

std::vector<Sample> Evidence::with_twins(std::size_t sample, std::span<const int> some) {
  std::vector<Sample> found{samples[sample]};
  for (Admission& admission : std::span(admissions_[sample]).subspan(1)) {
    Sample twin{admission.sizes, 1, found.back().times};
    for (auto& [config, time] : twin.times) {
      if (std::isfinite(time) && !admits(admission, config)) time = HUGE_VAL;
    }
    for (const int config : some) {
      if (!admits(admission, config)) twin.times[config] = HUGE_VAL;
    }
    if (twin.times != found.back().times) found.push_back(std::move(twin));
  }
  return found;
}

bool Evidence::is_general(int config) const {
  return configs[config].takes_any_alignment &&
         std::ranges::none_of(samples, [&](const Sample& own) { return own.rules_out(config); });
}

std::int64_t Evidence::timed_count() const {
  return std::ranges::count_if(samples,
                               [](const Sample& own) { return std::isfinite(own.best_time()); });
}

std::vector<Sample> Evidence::timed(std::span<const int> some, bool all) {
  // Nobody has recorded a twin. Where problems are drawn, no sample is without weight.
  const bool is_recorded = domain.recorded_count() > 0;
  const double twins_share = is_recorded ? 0.02 : 0.6, even_share = is_recorded ? 0 : 0.3;
  rule_out(some);
  std::vector<std::size_t> numbers;
  std::vector<Sizes> sizes;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if ((!all && is_held_out(i)) || std::isinf(samples[i].best_time())) continue;
    numbers.push_back(i);
    sizes.push_back(samples[i].sizes);
  }
  const std::vector<double> shares = nearest_shares(population, sizes);
  std::vector<Sample> found;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double share = std::lerp(shares[i], 1 / double(numbers.size()), even_share);
    double weight = share;
    for (Sample& own : with_twins(numbers[i], some)) {
      own.weight = std::exchange(weight, share * twins_share);
      if (std::isfinite(own.best_time())) found.push_back(std::move(own));
    }
  }
  return found;
}

std::vector<int> Evidence::contenders(std::span<const int> others) {
  constexpr std::size_t from_each = 3;
  std::set<int> found(others.begin(), others.end());
  for (const Sample& sample : timed({}, true)) {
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
