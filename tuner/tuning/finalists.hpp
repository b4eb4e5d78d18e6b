#pragma once

#include <set>

#include "tuner/tuning/data_sets.hpp"
#include "tuner/tuning/podium.hpp"

namespace hone::detail {

/// After a trial's own two: the other patterns, and then the runs that keep their scratch.
inline constexpr Runs finalist_runs{2, 3, 14, 0.01, true};

/// The configs in a final, and the tests that they face. One that fails a test is out, and each
/// test returns how many did.
class Finalists {
 public:
  Finalists(Job& job, DataSets& data) : job_(job), data_(data) {}

  /// Returns the config's key, or "" if it has no plan.
  std::string invite(const Settings& config);

  /// Each newcomer runs alone, so that a failure has one config to blame.
  std::size_t qualify();
  /// Times them in turns. A runner that fails is put out, and the rest start again.
  void race();
  /// Takes the costly observers of each newcomer.
  std::size_t observe();
  /// Verifies the podium's winners over many runs.
  std::size_t confirm(const Podium& podium);
  /// Verifies them all on the other sets of data. A set that the yardstick fails is given up.
  std::size_t try_other_data(const std::string& yardstick);

  [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }
  /// Whether there is a best, and the winners have faced every test.
  [[nodiscard]] bool have_proved(const Podium& podium) const;
  /// Adds what is known of the best.
  void describe_best(Podium& podium) const;

 private:
  struct Runner {
    Order order;
    /// Of its reference, on the usual data.
    Survey survey;
    bool is_confirmed = false, is_observed = false;
    std::set<DataSet> faced, passed;
  };

  [[nodiscard]] std::vector<std::size_t> running() const;
  [[nodiscard]] Order race_of(const std::vector<std::size_t>& field) const;
  std::size_t try_on(DataSet set, std::optional<std::size_t> yardstick);
  std::vector<Evaluation> verify_on(DataSet set, const std::vector<std::size_t>& field);
  [[nodiscard]] std::string why_void(DataSet set, std::size_t runner,
                                     const Evaluation& result) const;
  bool satisfies_judge(std::size_t runner);
  void give_up(DataSet set, const std::string& reason);

  Job& job_;
  DataSets& data_;
  std::map<std::string, std::size_t> positions_;
  /// Beside each other.
  std::vector<Trial> trials_;
  std::vector<Runner> runners_;
  std::size_t qualified_ = 0;
  /// It grows once a race has been seen, since a config's kin may have a rarer one.
  int thoroughness_ = 1;
  std::set<DataSet> given_up_;
};

}  // namespace hone::detail
