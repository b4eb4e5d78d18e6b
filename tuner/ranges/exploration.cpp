// First each new problem gets a short search, which starts from the results on those nearest to it.
// Its winners are contenders, and the best set of those is the shortlist. Then the earlier problems
// and many more are timed with the shortlist and the most promising contenders, which compiles
// little. There is a search only where the shortlist is poor.

#include "tuner/ranges/exploration.hpp"

#include <algorithm>
#include <deque>

#include "dsl/tiles/model/model.hpp"
#include "runtime/launch/neighbours.hpp"
#include "tuner/ranges/choose.hpp"
#include "tuner/tuning/priors.hpp"
#include "tuner/tuning/slice.hpp"

namespace hone::detail {
namespace {

/// Of the budget and the time.
constexpr double exploring_share = 0.42;
constexpr double searches_per_config = 8;
constexpr std::size_t most_samples = 1000, visits_per_update = 8;
/// The problems whose kernels are compiled while an earlier one is timed.
constexpr std::size_t visits_ahead = 3;
/// The contenders that are timed besides the shortlist. Making the data costs more than they do.
constexpr int most_outsiders = 20;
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
      visit(next_sample(true), true);
      update_shortlist(2 * most);
    });
    std::deque<std::size_t> due;
    std::size_t visits = 0;
    repeat_until(1, [&] {
      while (due.size() <= visits_ahead) compile_ahead(due.emplace_back(next_to_time()));
      visit(due.front(), false);
      due.pop_front();
      if (++visits % visits_per_update == 0 || std::exchange(has_searched_, false))
        update_shortlist(most + most / 2);
    });
    work_.setup.evaluator.cancel();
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
    contenders_ = evidence_.contenders(shortlist_);
    shortlist_ = choose_configs(
        evidence_.timed(contenders_, false), contenders_,
        [&](int own) { return evidence_.is_general(own); }, count, evidence_.guide.get());
    evidence_.keep_plans_of(contenders_);
    losses_.emplace(evidence_.timed(contenders_, true), contenders_, evidence_.guide.get());
  }

  /// Of the shortlist and the most promising `outsiders`, those that have no time there, and a
  /// chance there or on a twin. The most promising is first.
  std::vector<int> worth_timing(std::size_t number, int outsiders) {
    evidence_.rule_out(contenders_);
    std::vector<int> configs;
    for (const Sample& sample : evidence_.with_twins(number, contenders_)) {
      const std::vector<double> expected = losses_->on(sample);
      std::vector<std::pair<double, int>> order;
      order.reserve(expected.size());
      for (std::size_t i = 0; i < expected.size(); ++i)
        order.emplace_back(expected[i], contenders_[i]);
      std::ranges::sort(order);
      int left = outsiders;
      for (const auto& [loss, config] : order) {
        const bool is_wanted = std::ranges::count(shortlist_, config) > 0 || left-- > 0;
        if (is_wanted && loss < hopeless && !sample.times.contains(config) &&
            std::ranges::count(configs, config) == 0)
          configs.push_back(config);
      }
      outsiders /= 2;
    }
    return configs;
  }

  /// A range with few configs has few trials to spend.
  [[nodiscard]] int outsiders() const {
    return options_.refresh ? 0 : std::min(most_outsiders, work_.domain.range.max_configs * 5 / 4);
  }

  /// Those that a visit times whether or not it searches.
  std::vector<int> usual_configs(std::size_t number, const Settings& problem,
                                 const DynamicSpace& space) {
    std::vector<int> configs = stored_choices(evidence_.samples[number].sizes, problem, space);
    std::ranges::copy(worth_timing(number, outsiders()), std::back_inserter(configs));
    const Settings usual = space.config(space.default_point());
    if (!options_.refresh && is_in_slice(space, usual))
      configs.push_back(evidence_.number_of(usual));
    return configs;
  }

  void compile_ahead(std::size_t number) {
    const Settings problem = work_.domain.problem(evidence_.samples[number].sizes);
    std::vector<int> configs =
        usual_configs(number, problem, work_.workload.space(problem, work_.device));
    std::erase_if(configs, [&](int own) { return evidence_.samples[number].times.contains(own); });
    work_.compile_ahead(evidence_.samples[number].sizes, configs);
  }

  /// Of some problems that are drawn, the one furthest from all the samples. Searches are few, so
  /// they must lie further apart. One that will be held out is left to chance.
  std::size_t next_sample(bool to_search) {
    const Domain& domain = work_.domain;
    const std::size_t count = evidence_.samples.size(), recorded = domain.recorded_count();
    const bool is_by_chance = recorded > 0 ? count >= recorded : Evidence::is_held_out(count);
    std::vector<Sizes> drawn(is_by_chance || count == 0 ? 1 : to_search || recorded > 0 ? 12 : 3);
    std::ranges::generate(drawn, [&] { return domain.draw(random_); });
    return evidence_.sample_at(std::ranges::max(drawn, {}, [&](const Sizes& sizes) {
      double least = HUGE_VAL;
      for (const Sample& sample : evidence_.samples)
        least = std::min(least, squared_distance(sizes, sample.sizes));
      return least;
    }));
  }

  /// Each earlier sample that lacks a good part of the shortlist, and then new ones.
  std::size_t next_to_time() {
    const std::size_t count = evidence_.samples.size();
    while (returned_ < count) {
      if (8 * worth_timing(returned_++, 0).size() > shortlist_.size()) return returned_ - 1;
    }
    const std::size_t number = count < most_samples ? next_sample(false) : random_.below(count);
    returned_ = evidence_.samples.size();
    return number;
  }

  [[nodiscard]] bool is_in_slice(const DynamicSpace& space, const Settings& config) const {
    const DynamicSpace slice = sliced({space.parameters, {}}, options_.slice);
    const auto point = slice.find(config);
    return point && std::ranges::all_of(slice.constraints,
                                        [&](const Constraint& own) { return own.holds(*point); });
  }

  /// What the stored selectors try for the problem.
  std::vector<int> stored_choices(const Sizes& sizes, const Settings& problem,
                                  const DynamicSpace& space) {
    std::vector<int> configs;
    const auto take = [&](const TunedRange& tuned, std::size_t leaf) {
      for (const int position : tuned.selector.nodes[leaf].configs) {
        const Settings& config = tuned.configs[position].config;
        if (is_in_slice(space, config))
          configs.push_back(evidence_.number_of(space.config(*space.find(config))));
      }
    };
    const Coordinates place = work_.workload.model().coordinates(problem);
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
    if (nearest.size() > wanted) nearest.erase(nearest.begin() + wanted, nearest.end());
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

  /// Losses are against the best that is known, so only another config can show that the whole
  /// shortlist is poor on a problem.
  bool is_uncovered(Visit& here, std::size_t number) {
    constexpr double margin = 1.15;
    here.finish();
    const Sample& sample = evidence_.samples[number];
    return std::ranges::none_of(shortlist_, [&](int config) {
      return sample.times.contains(config) && sample.times.at(config) < margin * sample.best_time();
    });
  }

  void visit(std::size_t number, bool searches) {
    const Sizes sizes = evidence_.samples[number].sizes;
    const bool is_timed = std::isfinite(evidence_.samples[number].best_time());
    if (!searches && is_timed && worth_timing(number, 0).empty()) return;
    const double before = work_.progress();
    Visit here(work_, sizes);
    here.time(usual_configs(number, here.job().problem, here.job().space));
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
  }

  RangeWork& work_;
  Evidence& evidence_;
  const TuneOptions& options_;
  Catalog& catalog_;
  std::vector<StoredRange> stored_;
  /// A resumed run must not draw the same problems again.
  Random random_{random_bits(options_.seed, evidence_.samples.size())};
  std::vector<int> shortlist_, contenders_;
  /// Those of the contenders, when the shortlist was made.
  std::optional<Losses> losses_;
  /// The samples before this one have had their turn to be timed again.
  std::size_t returned_ = 0;
  bool has_searched_ = false;
  std::optional<std::vector<Parameter>> baking_;
};

}  // namespace

std::vector<int> explore_range(RangeWork& work, Catalog& catalog) {
  return Exploration(work, catalog).run();
}

}  // namespace hone::detail
