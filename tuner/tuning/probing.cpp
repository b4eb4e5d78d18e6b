#include "tuner/tuning/probing.hpp"

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "runtime/compile/misuse.hpp"
#include "runtime/verify/patterns.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t probes_at_once = 4;

bool gives_nothing(const Survey& survey) {
  return survey.compared > 0 && survey.changed == survey.nans;
}

bool is_sound(const Probe& probe) { return probe.ran() && doubt_about(probe.survey).empty(); }

class Prober {
 public:
  Prober(Job& job, const HostData* data, std::function<void()> meanwhile)
      : job_(job), data_(data), meanwhile_(std::move(meanwhile)) {}

  void run(std::vector<ReferenceSearch>& searches) {
    for (std::size_t each = 1; round(searches, each);)
      each = std::max<std::size_t>(probes_at_once, 2 * each);
    for (ReferenceSearch& search : searches) {
      if (const Probe* chosen = choice(search.probes))
        search.chosen = chosen - search.probes.data();
    }
  }

 private:
  /// NaNs that come from the data are the right answer, even if they are all of it.
  [[nodiscard]] bool will_do(const Probe& probe) const {
    const Survey& survey = probe.survey;
    return data_ == nullptr || is_sound(probe) ||
           (survey.first_unsteady.empty() && survey.nans > 0 && data_->has_non_finite_input());
  }

  /// The default keeps its NaNs. A stand-in has no such standing, so one without is preferred.
  [[nodiscard]] const Probe* stand_in(const std::vector<Probe>& probes) const {
    const auto found = std::ranges::min_element(probes, {}, [&](const Probe& probe) {
      return std::pair(!is_sound(probe), probe.survey.nans > 0 && !data_->has_non_finite_input());
    });
    return is_sound(*found) ? &*found : nullptr;
  }

  /// Null if none has run.
  const Probe* choice(const std::vector<Probe>& probes) {
    const auto first = std::ranges::find_if(probes, &Probe::ran);
    if (first == probes.end()) return nullptr;
    if (data_ != nullptr && first != probes.begin() && is_sound(*first)) return stand_in(probes);
    const Probe* other = will_do(*first) ? nullptr : replacement(*first, probes);
    return other != nullptr ? other : &*first;
  }

  [[nodiscard]] bool goes_on(const ReferenceSearch& search) const {
    const auto first = std::ranges::find_if(search.probes, &Probe::ran);
    if (first == search.probes.end()) return true;
    const bool writes_nothing = first->survey.unwritten == first->survey.compared;
    return !will_do(*first) && !(writes_nothing && std::ranges::any_of(search.probes, is_sound));
  }

  /// False if there was nothing left to try.
  bool round(std::vector<ReferenceSearch>& searches, std::size_t each) {
    std::vector<std::pair<ReferenceSearch*, std::size_t>> added;
    std::vector<Order> orders;
    for (ReferenceSearch& search : searches) {
      if (!goes_on(search)) continue;
      const std::size_t end = std::min(search.probes.size() + each, search.candidates.size());
      for (std::size_t i = search.probes.size(); i < end; ++i) {
        const Point& point = search.candidates[i];
        auto [trial, plan] = job_.trace(point);
        if (plan) orders.push_back(job_.order(Task::probe, point, *plan, true));
        search.probes.push_back({point, std::move(trial), std::move(plan)});
        added.emplace_back(&search, i);
      }
    }
    if (meanwhile_ && !orders.empty()) {
      job_.evaluator.submit({0, Task::compile, orders[0].plans, {}, true, 0});
      std::exchange(meanwhile_, nullptr)();
    }
    const std::vector<Evaluation> evaluations = job_.evaluate(std::move(orders));
    auto evaluation = evaluations.begin();
    for (const auto& [search, i] : added) {
      Probe& probe = search->probes[i];
      if (probe.plan) {
        probe.survey = evaluation->survey;
        job_.record(probe.trial, *evaluation++);
      }
      const std::string mismatch = marked_text(probe.trial.message, mismatch_mark);
      if (i > 0 || mismatch.empty()) continue;
      throw UsageError(
          fmt::format("{}: {}{}", describe(job_.workload, job_.problem), mismatch_mark, mismatch));
    }
    return !added.empty();
  }

  /// That a config's outputs look sound does not make them right, so it takes more to depose one
  /// that writes something. Null if it stays.
  const Probe* replacement(const Probe& doubtful, const std::vector<Probe>& probes) {
    std::vector<const Probe*> sound;
    for (const Probe& probe : probes) {
      if (is_sound(probe)) sound.push_back(&probe);
    }
    if (sound.empty()) return nullptr;
    if (!doubtful.survey.first_unsteady.empty()) return first_to_agree(doubtful, sound);
    if (doubtful.survey.unwritten == doubtful.survey.compared) return stand_in(probes);
    const auto alike = std::ranges::count_if(
        probes, [](const Probe& probe) { return probe.ran() && gives_nothing(probe.survey); });
    return std::ssize(sound) >= alike ? stand_in(probes) : nullptr;
  }

  /// Where the memory that it should not read holds zeros, an unsteady config shows what it means.
  const Probe* first_to_agree(const Probe& unsteady, const std::vector<const Probe*>& sound) {
    job_.evaluator.set_references({*unsteady.plan});
    for (const Probe* probe : sound) {
      const Runs with_zeros{static_cast<int>(Pattern::zero), 1, 1};
      if (job_.evaluate({Job::verification(*probe->plan, 0, with_zeros)})[0].status == Status::ok)
        return probe;
    }
    return nullptr;
  }

  Job& job_;
  const HostData* data_;
  std::function<void()> meanwhile_;
};

}  // namespace

std::string doubt_about(const Survey& survey) {
  if (!survey.first_unsteady.empty() || !gives_nothing(survey)) return survey.first_unsteady;
  return survey.changed == 0 ? "it changes none of its outputs" : "all that it writes is NaN";
}

void run_probes(Job& job, std::vector<ReferenceSearch>& searches, const HostData* data,
                std::function<void()> meanwhile) {
  Prober(job, data, std::move(meanwhile)).run(searches);
}

}  // namespace hone::detail
