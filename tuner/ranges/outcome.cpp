#include "tuner/ranges/outcome.hpp"

#include <algorithm>

#include "dsl/tiles/model/model.hpp"
#include "tuner/ranges/choose.hpp"
#include "tuner/ranges/relatives.hpp"
#include "tuner/ranges/variants.hpp"

namespace hone::detail {
namespace {

/// On an edge that is larger, a config is verified only if it might serve there: one that is meant
/// for other shapes can take seconds.
constexpr double small_edge_bytes = 32 << 20;
/// Enough for a vector of any type.
constexpr std::int64_t aligned_step = 16;

Outcome fitted(Evidence& evidence, std::vector<int> contenders, int max_configs, bool to_all) {
  std::erase_if(contenders, [&](int own) { return evidence.configs[own].is_barred; });
  const std::vector<Sample> samples = evidence.timed(contenders, to_all);
  const auto is_general = [&](int config) { return evidence.is_general(config); };
  const std::vector<int> chosen =
      choose_configs(samples, contenders, is_general, max_configs, evidence.guide.get());
  if (chosen.empty()) return {};
  Outcome outcome{.selector = fit_selector(samples, chosen, is_general, evidence.guide.get())};
  // Only those that a leaf names are kept.
  for (Selector::Node& node : outcome.selector.nodes) {
    for (int& position : node.configs) {
      auto found = std::ranges::find(outcome.configs, chosen[position]);
      if (found == outcome.configs.end()) found = outcome.configs.insert(found, chosen[position]);
      position = static_cast<int>(found - outcome.configs.begin());
    }
  }
  return outcome;
}

class Settlement {
 public:
  Settlement(RangeWork& work, std::vector<int> contenders)
      : work_(work), evidence_(work.evidence), contenders_(std::move(contenders)) {}

  Outcome run(const TunedRange* stored) && {
    const int most = work_.domain.range.max_configs;
    std::optional<Outcome> old = rival_of(stored);
    std::optional<HeldOut> held_out;
    if (!work_.options.refresh) {
      const Outcome trained = fitted(evidence_, contenders_, most, false);
      time_held_out(trained, old);
      held_out = shares_of(trained);
      const auto before = old ? shares_of(*old) : std::nullopt;
      const bool is_relative = old && !old->is_stored;
      // A relative has seen far more problems than a few held-out ones can speak for.
      const double margin =
          is_relative && held_out ? 0.03 / std::sqrt(double(held_out->problems)) : 0;
      if (is_relative) old->held_out = before;
      const bool is_beaten = (is_relative && !before) ||
                             (held_out && (!before || held_out->mean > before->mean + margin));
      if (is_beaten && !(is_relative && needs_no_contest(*old))) old.reset();
    }
    if (old && (old->is_stored || serves_here(*old)) && passes(*old))
      return with_checks(std::move(*old));
    while (true) {
      Outcome outcome = fitted(evidence_, contenders_, most, true);
      outcome.held_out = held_out;
      if (outcome.configs.empty() || passes(outcome)) return with_checks(std::move(outcome));
      // One that is right has been on a sample, so only a config that is now barred gets here.
      contenders_ = evidence_.contenders(contenders_);
    }
  }

 private:
  /// A fit to fewer problems than it may have configs wins only by luck, unless the relative is of
  /// no use here.
  [[nodiscard]] bool needs_no_contest(const Outcome& relative) const {
    constexpr double of_no_use = 0.7;
    const auto shares = shares_of(relative, true);
    return evidence_.timed_count() < work_.domain.range.max_configs && shares &&
           shares->mean > of_no_use;
  }

  /// Recorded problems have all been timed, so a relative knows nothing more of them.
  std::optional<Outcome> rival_of(const TunedRange* stored) {
    const TunedRange* relative = work_.relative;
    if ((stored == nullptr || !is_proven(*stored)) && relative != nullptr && is_proven(*relative) &&
        covers(relative->range, work_.domain.range) && work_.domain.recorded_count() == 0) {
      if (auto outcome = outcome_of(*relative, false)) return outcome;
    }
    return stored != nullptr ? outcome_of(*stored, true) : std::nullopt;
  }

  /// Nothing if it does not fit what was asked for, or the space has changed under it.
  std::optional<Outcome> outcome_of(const TunedRange& tuned, bool is_stored) {
    if (std::ssize(tuned.configs) > work_.domain.range.max_configs || !work_.options.slice.empty())
      return std::nullopt;
    Outcome outcome{{}, tuned.selector, tuned.held_out, {}, is_stored};
    for (const RangeConfig& own : tuned.configs) {
      try {
        const Sizes at = is_stored ? own.at : work_.domain.example();
        const DynamicSpace space = work_.workload.space(work_.domain.problem(at), work_.device);
        outcome.configs.push_back(evidence_.number_of(space.complete(own.config)));
        if (is_stored) places_.emplace(outcome.configs.back(), at);
      } catch (const UsageError&) {
        return std::nullopt;
      }
    }
    return outcome;
  }

  /// Whether a relative has a config for each of many problems. One that has not run where it is
  /// chosen is verified on the smallest such problem.
  bool serves_here(const Outcome& outcome) {
    evidence_.rule_out(outcome.configs);
    std::set<int> seen;
    for (const Sample& sample : evidence_.samples) {
      const int config = selected(outcome.selector, outcome.configs, sample);
      if (sample.times.contains(config)) seen.insert(config);
    }
    std::vector<Sizes> problems(evidence_.population.size());
    std::ranges::transform(evidence_.population, problems.begin(), &Sample::sizes);
    std::map<Sizes, int> due;
    for (const Sizes& sizes : work_.domain.smallest_first(std::move(problems))) {
      const DynamicSpace space = work_.workload.space(work_.domain.problem(sizes), work_.device);
      const auto& leaf = outcome.selector.nodes[outcome.selector.select(sizes)].configs;
      const auto first = std::ranges::find_if(leaf, [&](int position) {
        return valid_point(space, evidence_.configs[outcome.configs[position]].settings)
            .has_value();
      });
      if (first == leaf.end()) return false;
      if (seen.insert(outcome.configs[*first]).second) due.emplace(sizes, outcome.configs[*first]);
    }
    for (const auto& [sizes, config] : due) work_.compile_ahead(sizes, {&config, 1}, true);
    for (const auto& [sizes, config] : due) verify_at(sizes, {config}, false);
    return true;
  }

  void time_held_out(const Outcome& trained, const std::optional<Outcome>& old) {
    for (std::size_t i = 0; i < evidence_.samples.size(); ++i) {
      if (std::isinf(evidence_.samples[i].best_time())) continue;
      std::vector<int> missing;
      for (const Outcome* own : {&trained, old ? &*old : nullptr}) {
        if (own == nullptr || own->configs.empty()) continue;
        // A relative was fitted to none of them.
        if (!Evidence::is_held_out(i) && (own == &trained || own->is_stored)) continue;
        evidence_.rule_out(own->configs);
        const int config = selected(own->selector, own->configs, evidence_.samples[i]);
        if (config >= 0 && !evidence_.samples[i].times.contains(config)) missing.push_back(config);
      }
      if (missing.empty()) continue;
      Visit visit(work_, evidence_.samples[i].sizes);
      visit.time(missing, true);
      visit.finish(true);
    }
  }

  /// A problem on which its config has failed counts as a large loss.
  [[nodiscard]] std::optional<HeldOut> shares_of(const Outcome& outcome,
                                                 bool on_all = false) const {
    HeldOut shares{.worst = 1};
    for (std::size_t i = 0; i < evidence_.samples.size() && !outcome.configs.empty(); ++i) {
      const Sample& sample = evidence_.samples[i];
      if (!(on_all || Evidence::is_held_out(i)) || std::isinf(sample.best_time())) continue;
      const auto time = sample.times.find(selected(outcome.selector, outcome.configs, sample));
      const double share =
          time != sample.times.end() ? sample.best_time() / time->second : std::exp(-1.0);
      ++shares.problems;
      shares.mean += std::log(share);
      shares.worst = std::min(shares.worst, share);
    }
    if (shares.problems == 0) return std::nullopt;
    shares.mean = std::exp(shares.mean / double(shares.problems));
    return shares;
  }

  /// Those that apply there, and have not been verified there yet.
  [[nodiscard]] std::vector<int> due_at(const Sizes& sizes, const Outcome& outcome,
                                        bool all) const {
    const DynamicSpace space = work_.workload.space(work_.domain.problem(sizes), work_.device);
    const auto& leaf = outcome.selector.nodes[outcome.selector.select(sizes)].configs;
    std::vector<int> due;
    for (int position = 0; position < std::ssize(outcome.configs); ++position) {
      const int config = outcome.configs[position];
      if (valid_point(space, evidence_.configs[config].settings) &&
          !verified_.contains({config, sizes}) && (all || std::ranges::count(leaf, position) > 0))
        due.push_back(config);
    }
    return due;
  }

  void verify_at(const Sizes& sizes, const std::vector<int>& configs, bool on_other_data) {
    if (configs.empty()) return;
    for (const int config : configs) verified_.emplace(config, sizes);
    for (std::string& name : Visit(work_, sizes).verify(configs, on_other_data))
      passed_.insert(std::move(name));
  }

  /// A tile kernel has too many, and all are hone's lowerings of one program.
  void verify_variants(const Outcome& outcome) {
    constexpr int draws = 300;
    constexpr std::size_t most = 8;
    if (dynamic_cast<const tiling::TileModel*>(&work_.workload.model()) != nullptr) return;
    std::map<Sizes, std::vector<int>> due;
    for (const auto& [config, sizes] :
         untimed_variants(evidence_, outcome.selector, outcome.configs, draws, most)) {
      if (!verified_.contains({config, sizes})) due[sizes].push_back(config);
    }
    for (const auto& [sizes, configs] : due) verify_at(sizes, configs, false);
  }

  bool passes(const Outcome& outcome) {
    const auto needs_alignment = [&](int config) { return !evidence_.is_general(config); };
    const auto for_edges = [&](const auto& visit) {
      for (const std::int64_t step : {std::int64_t{1}, aligned_step}) {
        const std::vector<Sizes> edges = work_.domain.edges(step);
        for (const Sizes& sizes : edges) {
          const bool is_first = &sizes == edges.data();
          std::vector<int> due =
              due_at(sizes, outcome, is_first || work_.domain.bytes_of(sizes) <= small_edge_bytes);
          if (step > 1) std::erase_if(due, std::not_fn(needs_alignment));
          visit(sizes, due, is_first);
        }
      }
    };
    for_edges([&](const Sizes& sizes, const std::vector<int>& due, bool) {
      work_.compile_ahead(sizes, due, true);
    });
    for_edges([&](const Sizes& sizes, const std::vector<int>& due, bool is_first) {
      verify_at(sizes, due, is_first);
    });
    for (const auto& [config, sizes] : places_) {
      if (outcome.is_stored && evidence_.configs[config].verified_at.empty())
        verify_at(sizes, {config}, false);
    }
    verify_variants(outcome);
    return std::ranges::none_of(outcome.configs, [&](int config) {
      return evidence_.configs[config].is_barred || evidence_.configs[config].verified_at.empty();
    });
  }

  [[nodiscard]] Outcome with_checks(Outcome outcome) const {
    if (!work_.options.verify) return outcome;
    outcome.verified_on = {"generated"};
    outcome.verified_on.insert(outcome.verified_on.end(), passed_.begin(), passed_.end());
    return outcome;
  }

  RangeWork& work_;
  Evidence& evidence_;
  std::vector<int> contenders_;
  /// Where each of the stored configs was last verified.
  std::map<int, Sizes> places_;
  std::set<std::pair<int, Sizes>> verified_;
  std::set<std::string> passed_;
};

}  // namespace

Outcome settle_range(RangeWork& work, std::vector<int> contenders, const TunedRange* stored) {
  return Settlement(work, std::move(contenders)).run(stored);
}

Outcome outcome_so_far(Evidence& evidence, int max_configs) {
  return fitted(evidence, evidence.contenders({}), max_configs, true);
}

RangeRecord record_of(const Evidence& evidence, const Outcome& outcome, const TunedRange& tuned) {
  RangeRecord record{tuned};
  for (std::size_t i = 0; i < evidence.samples.size(); ++i) {
    const Sample& sample = evidence.samples[i];
    const int config = selected(outcome.selector, outcome.configs, sample);
    if (config < 0 || std::isinf(sample.best_time())) continue;
    const auto time = sample.times.find(config);
    record.problems.push_back(
        {sample.sizes, int(std::ranges::find(outcome.configs, config) - outcome.configs.begin()),
         time != sample.times.end() ? std::optional(time->second) : std::nullopt,
         sample.best_time(), Evidence::is_held_out(i)});
  }
  return record;
}

}  // namespace hone::detail
