#pragma once

// All that the tuning of one range has learnt so far.

#include <set>

#include "tuner/journal/journal.hpp"
#include "tuner/ranges/domain.hpp"

namespace hone::detail {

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

  Evidence(const Workload& workload, const Domain& domain, const DeviceInfo& device)
      : workload_(workload), domain_(domain), device_(device) {}

  /// These go by number. Every fifth sample is held out.
  std::vector<Config> configs;
  std::vector<Sample> samples;
  /// For messages.
  std::vector<Trial> failures;
  std::int64_t trials = 0;

  int number_of(const Settings& config);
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

  [[nodiscard]] bool is_general(int config) const;
  /// The samples on which anything has worked, with their weights, and without the held-out ones
  /// unless `all`.
  [[nodiscard]] std::vector<Sample> timed(bool all) const;
  /// Of the fastest few on each sample, and `others`, those that are not barred.
  [[nodiscard]] std::vector<int> contenders(std::span<const int> others) const;

 private:
  const Workload& workload_;
  const Domain& domain_;
  const DeviceInfo& device_;
  std::map<std::string, int> numbers_;
  std::map<int, std::vector<PlanData>> plans_;
  /// Beside the samples: each one's space, and the configs that have been tested against it.
  std::vector<DynamicSpace> spaces_;
  std::vector<std::set<int>> tested_;
};

}  // namespace hone::detail
