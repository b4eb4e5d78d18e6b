#include "tuner/tuning/dissent.hpp"

#include <fmt/format.h>

#include <set>

#include "dsl/describe/workload.hpp"
#include "tuner/tuning/probing.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t most_dissenters = 12;
constexpr Runs both_patterns{0, 2, 2};

/// One reference, and the trials that were compared with it.
class Dispute {
 public:
  Dispute(Job& job, int reference) : job_(job), reference_(reference) {
    plans_.insert(job.references.plans[reference].fingerprint());
  }

  void add(const Point& point, const Trial& trial) {
    if (!plans_.insert(trial.fingerprint).second) return;
    is_backed_ |= trial.status == Status::ok;
    if (trial.status == Status::wrong && dissenters_.size() < most_dissenters)
      dissenters_.emplace_back(point, &trial);
  }

  void settle() {
    if (is_backed_ || dissenters_.size() < 2 || is_backed_nearby()) return;
    const auto pair = two_that_agree();
    job_.evaluator.set_references(job_.references.plans);
    if (!pair) return;
    const auto [one, other] = *pair;
    throw WrongResult(fmt::format(
        "{}: no config agrees with the reference, {}, while {} and {} agree with each other. With "
        "{}, {}\nEither side may be wrong, so nothing is saved. Mend the kernel, or name a config "
        "that is right with `--reference-config`.",
        describe(job_.workload, job_.problem), to_string(job_.references.configs[reference_]),
        to_string(one->config), to_string(other->config), to_string(one->config), one->message));
  }

 private:
  /// A small budget or a slice may have left out all those that agree.
  bool is_backed_nearby() {
    for (const Point& point : job_.references.nearby[reference_]) {
      auto [trial, plan] = job_.trace(point);
      if (plan && plans_.insert(trial.fingerprint).second && agrees(std::move(*plan), reference_))
        return true;
    }
    return false;
  }

  bool agrees(PlanData plan, int reference) {
    return job_.evaluate({Job::verification(std::move(plan), reference, both_patterns)})[0]
               .status == Status::ok;
  }

  std::optional<std::pair<const Trial*, const Trial*>> two_that_agree() {
    for (auto one = dissenters_.begin(); one + 1 != dissenters_.end(); ++one) {
      const PlanData plan = *job_.trace(one->first).second;
      Order order = job_.order(Task::probe, one->first, plan, true);
      order.references = {no_reference};
      const Evaluation probe = job_.evaluate({std::move(order)})[0];
      if (probe.status != Status::ok || !doubt_about(probe.survey).empty()) continue;
      job_.evaluator.set_references({plan});
      for (auto other = one + 1; other != dissenters_.end(); ++other) {
        if (agrees(*job_.trace(other->first).second, 0))
          return std::pair(one->second, other->second);
      }
    }
    return std::nullopt;
  }

  Job& job_;
  int reference_;
  /// The fingerprints of those that have had their say.
  std::set<std::string> plans_;
  std::vector<std::pair<Point, const Trial*>> dissenters_;
  bool is_backed_ = false;
};

}  // namespace

void check_for_dissent(Job& job, const std::vector<Trial>& trials) {
  if (job.references.configs.empty() || job.options.reference_config) return;
  std::map<int, Dispute> disputes;
  for (const Trial& trial : trials) {
    const Point point = *job.space.find(trial.config);
    if (const auto reference = job.references.of(point))
      disputes.try_emplace(*reference, job, *reference).first->second.add(point, trial);
  }
  for (auto& [reference, dispute] : disputes) dispute.settle();
}

}  // namespace hone::detail
