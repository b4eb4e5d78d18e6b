// First each new problem gets a short search, which starts from the results on those nearest to it.
// Its winners join a shortlist, which every later problem is timed with: that compiles little.
// Then the shortlist is timed on the earlier problems and on more, with a search only where it is
// poor.

#include "tuner/ranges/exploration.hpp"

#include <algorithm>

#include "dsl/tiles/model/model.hpp"
#include "runtime/launch/neighbours.hpp"
#include "tuner/ranges/choose.hpp"
#include "tuner/tuning/limits.hpp"
#include "tuner/tuning/priors.hpp"
#include "tuner/tuning/slice.hpp"

namespace hone::detail {
namespace {

/// Of the budget and the time.
constexpr double exploring_share = 0.62;
constexpr double searches_per_config = 2.5;
constexpr std::size_t most_samples = 400, visits_per_update = 8;
/// A config is not timed where it is expected to lose this much.
constexpr double hopeless = 1;
/// Visits in a row that may add nothing, before the range counts as exhausted.
constexpr int most_idle_visits = 20;

class Exploration {
 public:
  Exploration(RangeWork& work, Catalog& catalog)
      : work_(work),
        evidence_(work.evidence),
        options_(work.options),
        catalog_(catalog),
        stored_(stored_ranges(work.workload, catalog.of_device(work.device))) {}

  std::vector<int> run() && {
    const auto most = std::size_t(work_.domain.range.max_configs);
    update_shortlist(2 * most);
    repeat_until(options_.refresh ? 0 : exploring_share, [&] {
      visit(next_sizes(), true);
      update_shortlist(2 * most);
    });
    std::size_t revisited = 0, visits = 0;
    repeat_until(1, [&] {
      while (revisited < evidence_.samples.size() && !is_worth_return(revisited)) ++revisited;
      const bool returns = revisited < evidence_.samples.size();
      if (returns || evidence_.samples.size() < most_samples)
        visit(returns ? evidence_.samples[revisited++].sizes : next_sizes(), false);
      if (++visits % visits_per_update == 0 || std::exchange(has_searched_, false))
        update_shortlist(most + most / 2);
    });
    return evidence_.contenders(shortlist_);
  }

 private:
  template <class Step>
  void repeat_until(double progress, const Step& step) {
    const auto has_nothing = [&] { return evidence_.trials == 0 && progress > 0; };
    for (int idle = 0; (work_.progress() < progress || has_nothing()) && idle < most_idle_visits;) {
      const std::int64_t before = evidence_.trials;
      step();
      idle = evidence_.trials == before ? idle + 1 : 0;
    }
  }

  void update_shortlist(std::size_t count) {
    const std::vector<int> contenders = evidence_.contenders(shortlist_);
    shortlist_ = choose_configs(
        evidence_.timed(contenders, false), contenders,
        [&](int own) { return evidence_.is_general(own); }, count);
    evidence_.keep_plans_of(shortlist_);
    losses_.emplace(evidence_.timed(shortlist_, true), shortlist_);
  }

  /// Those of the shortlist that have no time there, and a chance there or on a twin. The most
  /// promising is first.
  std::vector<int> worth_timing(std::size_t number) {
    evidence_.rule_out(shortlist_);
    std::vector<int> configs;
    for (const Sample& sample : evidence_.with_twins(number, shortlist_)) {
      const std::vector<double> expected = losses_->on(sample);
      std::vector<std::pair<double, int>> order;
      order.reserve(expected.size());
      for (std::size_t i = 0; i < expected.size(); ++i)
        order.emplace_back(expected[i], shortlist_[i]);
      std::ranges::sort(order);
      for (const auto& [loss, config] : order) {
        if (loss < hopeless && !sample.times.contains(config) &&
            std::ranges::count(configs, config) == 0)
          configs.push_back(config);
      }
    }
    return configs;
  }

  /// Making a problem's data again costs as much as many trials.
  bool is_worth_return(std::size_t sample) {
    return 8 * worth_timing(sample).size() > shortlist_.size();
  }

  /// By turns, where the shortlist has done worst and where there is no sample yet. One that will
  /// be held out is left to chance.
  Sizes next_sizes() {
    constexpr int draws = 8;
    const Domain& domain = work_.domain;
    const std::size_t count = evidence_.samples.size();
    const bool is_repeated = domain.recorded_count() > 0 && count >= domain.recorded_count();
    if (is_repeated || count == 0 || (Evidence::is_held_out(count) && domain.recorded_count() == 0))
      return domain.draw(random_);
    const auto worst =
        std::ranges::max_element(regrets_, {}, [](const auto& own) { return own.second; });
    if (std::exchange(turn_, !turn_) && worst != regrets_.end() && worst->second > 0) {
      worst->second /= 2;
      return domain.draw_near(worst->first, random_);
    }
    std::vector<Sizes> drawn(draws);
    std::ranges::generate(drawn, [&] { return domain.draw(random_); });
    return std::ranges::max(drawn, {}, [&](const Sizes& sizes) {
      double least = HUGE_VAL;
      for (const Sample& sample : evidence_.samples)
        least = std::min(least, squared_distance(sizes, sample.sizes));
      return least;
    });
  }

  [[nodiscard]] bool is_in_slice(const Job& job, const Settings& config) const {
    const DynamicSpace slice = sliced({job.space.parameters, {}}, options_.slice);
    const auto point = slice.find(config);
    return point && std::ranges::all_of(slice.constraints,
                                        [&](const Constraint& own) { return own.holds(*point); });
  }

  /// What the stored selectors try for the problem.
  std::vector<int> stored_choices(const Job& job, const Sizes& sizes) {
    std::vector<int> configs;
    const auto take = [&](const TunedRange& tuned, std::size_t leaf) {
      for (const int position : tuned.selector.nodes[leaf].configs) {
        const Settings& config = tuned.configs[position].config;
        if (is_in_slice(job, config))
          configs.push_back(evidence_.number_of(job.space.config(*job.space.find(config))));
      }
    };
    const Coordinates place = work_.workload.model().coordinates(job.problem);
    for (const auto& [file, tuned, placed] : stored_) {
      if (placed.gaps(place)) take(*tuned, placed.select(tuned->selector, place));
    }
    if (const TunedRange* own = work_.relative) take(*own, own->selector.select(sizes));
    return configs;
  }

  [[nodiscard]] std::vector<Prior> priors_for(const Job& job, const Sizes& sizes) const {
    constexpr std::size_t wanted = 3;
    std::vector<const Sample*> nearest;
    for (const Sample& sample : evidence_.samples) {
      if (sample.sizes != sizes && std::isfinite(sample.best_time())) nearest.push_back(&sample);
    }
    std::ranges::stable_sort(
        nearest, {}, [&](const Sample* own) { return squared_distance(own->sizes, sizes); });
    nearest.resize(std::min(nearest.size(), wanted));
    std::vector<Prior> priors = options_.priors;
    for (const Sample* sample : nearest) {
      Prior& prior = priors.emplace_back();
      for (const auto& [config, time] : sample->times) {
        if (std::isfinite(time))
          prior.results.push_back({evidence_.configs[config].settings, time});
      }
    }
    if (nearest.size() < wanted)
      std::ranges::move(priors_nearby(job.workload, job.problem, job.device, catalog_),
                        std::back_inserter(priors));
    return priors;
  }

  /// The values that bake sizes in, as far as changing one value of the default config shows.
  static std::vector<Parameter> baking_values(const Job& job) {
    std::vector<Parameter> baking;
    if (dynamic_cast<const tiling::TileModel*>(&job.workload.model()) != nullptr) return baking;
    const Point origin = job.space.default_point();
    for (std::size_t i = 0; i < origin.size(); ++i) {
      const Parameter& parameter = job.space.parameters[i];
      Point point = origin;
      for (point[i] = 0; point[i] < parameter.values.size(); ++point[i]) {
        const auto plan =
            job.space.broken(point) == nullptr ? job.trace(point).second : std::nullopt;
        if (!plan || !plan->baked) continue;
        // If the default bakes, so do most of its neighbours, for the same reason.
        const auto usual = job.trace(origin).second;
        if (usual && !usual->baked)
          baking.push_back({parameter.name, {parameter.values[point[i]]}});
      }
    }
    return baking;
  }

  SearchSpace space_to_search(const Job& job) {
    if (!baking_) baking_ = baking_values(job);
    DynamicSpace space = job.space;
    for (const Parameter& baked : *baking_) {
      const auto own = std::ranges::find(space.parameters, baked.name, &Parameter::name);
      const auto position = std::size_t(own - space.parameters.begin());
      const auto value =
          std::uint32_t(std::ranges::find(own->values, baked.values[0]) - own->values.begin());
      space.constraints.push_back({"a range bakes nothing in", {position}, [=](auto point) {
                                     return point[position] != value;
                                   }});
    }
    return slice_to_search(space, options_);
  }

  /// None if the slice lacks it.
  std::vector<int> default_of(const Job& job) {
    const Settings config = job.space.config(job.space.default_point());
    return is_in_slice(job, config) ? std::vector{evidence_.number_of(config)} : std::vector<int>{};
  }

  /// Losses are against the best that is known, so only the default can show that the whole
  /// shortlist is poor on a problem.
  bool is_uncovered(Visit& here, std::size_t number) {
    constexpr double margin = 1.05;
    here.finish();
    const Sample& sample = evidence_.samples[number];
    return std::ranges::none_of(shortlist_, [&](int config) {
      return sample.times.contains(config) && sample.times.at(config) < margin * sample.best_time();
    });
  }

  void visit(const Sizes sizes, bool searches) {
    const std::size_t number = evidence_.sample_at(sizes);
    const std::vector<int> known = worth_timing(number);
    const bool is_timed = std::isfinite(evidence_.samples[number].best_time());
    if (!searches && known.empty() && is_timed) return;
    const double before = work_.progress();
    Visit here(work_, sizes);
    here.time(stored_choices(here.job(), sizes));
    here.time(known);
    if (!options_.refresh) here.time(default_of(here.job()));
    if (searches || (!options_.refresh && !is_timed && is_uncovered(here, number))) {
      has_searched_ = true;
      const double count = searches_per_config * work_.domain.range.max_configs;
      // Each search waits for its last compile, so it should keep every compiler busy.
      const std::int64_t least =
          std::clamp<std::int64_t>(work_.budget().value_or(INT64_MAX) / 16, 2,
                                   std::max(work_.setup.evaluator.capacity() / 2, 8));
      here.search(space_to_search(here.job()), priors_for(here.job(), sizes),
                  before + exploring_share / count, least);
    }
    here.finish();
    const Sample& sample = evidence_.samples[number];
    const auto expected = known.empty() ? sample.times.end() : sample.times.find(known[0]);
    if (expected != sample.times.end() && !Evidence::is_held_out(number))
      regrets_[sizes] = std::min(std::log(expected->second / sample.best_time()), Losses::most);
  }

  RangeWork& work_;
  Evidence& evidence_;
  const TuneOptions& options_;
  Catalog& catalog_;
  std::vector<StoredRange> stored_;
  /// A resumed run must not draw the same problems again.
  Random random_{random_bits(options_.seed, evidence_.samples.size())};
  std::vector<int> shortlist_;
  /// Those of the shortlist, when it was made.
  std::optional<Losses> losses_;
  /// What the config that was expected to win has lost there.
  std::map<Sizes, double> regrets_;
  bool turn_ = false, has_searched_ = false;
  std::optional<std::vector<Parameter>> baking_;
};

void resume_section(RangeWork& work, const JournalSection& section, const Sizes& sizes) {
  const Settings& problem = section.conditions.problem;
  TuneOptions options = work.options;
  Job job{work.workload,
          problem,
          work.device,
          options,
          sliced(work.workload.space(problem, work.device), options.slice),
          work.setup.evaluator};
  job.planner = [&](const Settings& config) {
    return work.evidence.plan_of(work.evidence.number_of(config), problem);
  };
  const auto of_slice = std::span(job.space.constraints).last(options.slice.size());
  for (const Trial& old : section.trials) {
    job.check_stop();
    const auto point = valid_point(job.space, old.config);
    if (!point ||
        !std::ranges::all_of(of_slice, [&](const Constraint& own) { return own.holds(*point); }) ||
        (old.status == Status::timeout && old.timeout_seconds < limit_on(old, options)))
      continue;
    const Trial traced = job.trace(*point).first;
    if (traced.fingerprint != old.fingerprint) continue;
    Trial trial = old;
    trial.config = traced.config;
    work.evidence.add(trial, sizes, work.evidence.sample_at(sizes));
  }
}

}  // namespace

void resume_range(RangeWork& work, const JournalContents& earlier) {
  for (const JournalSection& section : earlier.sections) {
    work.described.insert(section.id);
    const Conditions& conditions = section.conditions;
    if (work.options.refresh || conditions.workload != work.workload.name() ||
        !conditions.inputs.starts_with(range_mark))
      continue;
    std::optional<Sizes> sizes;
    try {
      sizes = work.domain.sizes_of(work.workload.problem(conditions.problem, work.device));
    } catch (const UsageError&) {
      continue;  // It is of other tags.
    }
    if (sizes && work.conditions_of(work.domain.problem(*sizes)).id() == section.id)
      resume_section(work, section, *sizes);
  }
}

std::vector<int> explore_range(RangeWork& work, Catalog& catalog) {
  return Exploration(work, catalog).run();
}

}  // namespace hone::detail
