#pragma once

// All that the tuning of one range has learnt so far.

#include <set>

#include "tuner/journal/journal.hpp"
#include "tuner/ranges/domain.hpp"

namespace hone::detail {

/// Nothing if the space lacks the config, or it breaks a `require`.
std::optional<Point> valid_point(const DynamicSpace& space, const Settings& config);

class Evidence {
 public:
  struct Config {
    Settings settings;
    /// Whether it bakes sizes in, or was wrong on any problem.
    bool is_barred = false;
    bool takes_any_alignment = false;
    /// Sizes at which it was right. Empty if there are none yet.
    Sizes verified_at;
  };

  Evidence(const Workload& tuned, const Domain& problems, const DeviceInfo& on);
  Evidence(const Evidence&) = delete;
  Evidence& operator=(const Evidence&) = delete;

  const Workload& workload;
  const Domain& domain;
  const DeviceInfo& device;
  /// It may be null.
  const std::unique_ptr<Guide> guide;
  const std::vector<Sample> population = domain.population();

  /// These go by number. Every fifth sample is held out.
  std::vector<Config> configs;
  std::vector<Sample> samples;
  /// For messages.
  std::vector<Trial> failures;
  /// A check only verifies.
  std::int64_t trials = 0, checks = 0;

  int number_of(const Settings& config);
  void bar(const Settings& config);
  std::size_t sample_at(const Sizes& sizes);
  static bool is_held_out(std::size_t sample) { return sample % 5 == 4; }

  /// A config's plan for a whole problem. With symbols it is the plan that a launcher would have,
  /// traced at other sizes if those will do.
  PlanData plan_of(int config, const Settings& problem);
  /// Frees what `plan_of` keeps of all the others.
  void keep_plans_of(std::span<const int> kept);

  /// Takes in what a trial shows of its config. With a sample, it is counted and timed too.
  void add(const Trial& trial, const Sizes& sizes, std::optional<std::size_t> sample);
  /// Marks, in every sample, those of these configs that its space does not have.
  void rule_out(std::span<const int> some);
  /// The sample, and then its twins: problems of nearly the same sizes that are less aligned, so
  /// that fewer configs apply. Those that do are taken to have the same times.
  std::vector<Sample> with_twins(std::size_t sample, std::span<const int> some);

  [[nodiscard]] bool is_general(int config) const;
  /// The samples on which anything has worked.
  [[nodiscard]] std::int64_t timed_count() const;
  /// Those, with their twins and their weights, and without the held-out ones unless `all`.
  std::vector<Sample> timed(std::span<const int> some, bool all);
  /// Of the fastest few on each sample and twin, and `others`, those that are not barred.
  std::vector<int> contenders(std::span<const int> others);

 private:
  /// Which configs a problem's space has.
  struct Admission {
    Sizes sizes;
    DynamicSpace space;
    std::map<int, bool> known;
  };
  bool admits(Admission& admission, int config) const;

  std::map<std::string, int> numbers_;
  std::map<int, std::vector<PlanData>> plans_;
  /// Beside the samples: each one's own, and then those of its twins.
  std::vector<std::vector<Admission>> admissions_;
};

}  // namespace hone::detail
