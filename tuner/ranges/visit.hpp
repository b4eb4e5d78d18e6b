#pragma once

#include "support/awake_clock.hpp"
#include "tuner/ranges/evidence.hpp"
#include "tuner/search/search.hpp"
#include "tuner/tuning/data_sets.hpp"
#include "tuner/tuning/tuning.hpp"

namespace hone::detail {

/// What the visits of one range share.
class RangeWork {
 public:
  RangeWork(const Workload& tuned, const Domain& problems, const TuneOptions& asked,
            const TuningSetup& given, std::string journal_file)
      : workload(tuned),
        domain(problems),
        options(asked),
        setup(given),
        journal(std::move(journal_file)) {}

  const Workload& workload;
  const Domain& domain;
  const TuneOptions& options;
  const TuningSetup& setup;
  const DeviceInfo& device = setup.target.device;
  const std::string journal;
  Evidence evidence{workload, domain, device};
  /// Another range that this one starts from, or null.
  const TunedRange* relative = nullptr;
  /// The ids of the tunings that the journal describes.
  std::set<std::string> described;

  /// The share of the budget or of the search's time that is spent, whichever is more.
  [[nodiscard]] double progress() const;
  [[nodiscard]] double elapsed() const { return clock_.now() - start_; }
  [[nodiscard]] std::optional<std::int64_t> budget() const;
  [[nodiscard]] Conditions conditions_of(const Settings& problem) const;
  JournalWriter writer_for(const Settings& problem);
  /// Starts to compile those of the configs that apply to a problem that is visited later.
  /// What is verified is compiled as in production, each kernel by itself.
  void compile_ahead(const Sizes& sizes, std::span<const int> configs, bool to_verify = false);
  /// Each once, since many problems may give the same.
  void warn(const std::string& message);

 private:
  AwakeClock clock_;
  double start_ = clock_.now();
  std::set<std::string> warnings_;
};

/// One problem of a range, whose data the devices have for as long as this lives.
class Visit {
 public:
  Visit(RangeWork& work, Sizes sizes);

  [[nodiscard]] const Job& job() const { return job_; }

  /// Starts trials of those that have none here. It stops at the budget, unless `regardless`.
  void time(std::span<const int> configs, bool regardless = false);
  /// Searches the space until `progress` is reached, and at least `least` trials are under way.
  void search(const SearchSpace& space, const std::vector<Prior>& priors, double progress,
              std::int64_t least);
  /// Waits for the trials. They are abandoned when the time is up, unless `regardless`.
  void finish(bool regardless = false);

  /// Has the configs that apply face the tests of a final, which are no trials. Returns the names
  /// of the other sets of data that one has passed.
  std::vector<std::string> verify(std::span<const int> configs, bool on_other_data);

 private:
  void start(const Point& point);
  void take(const std::vector<Evaluation>& evaluations);
  void conclude(const Point& point, const Trial& trial);
  [[nodiscard]] bool has_budget() const;
  [[nodiscard]] bool is_overdue() const;
  std::size_t sample();

  RangeWork& work_;
  Evidence& evidence_;
  Sizes sizes_;
  TuneOptions options_;
  Job job_;
  DataSets data_;
  std::optional<JournalWriter> journal_;
  std::map<std::uint64_t, std::pair<Point, Trial>> pending_;
  std::set<int> started_;
  std::optional<Search> search_;
};

}  // namespace hone::detail
