#pragma once

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// Fills in the caller's own inputs.
using GivenInputs = std::function<void(const HostData&)>;

/// Those of a launch, as they are after the stream's earlier work. Empty without a stream.
GivenInputs inputs_of(const Workload& workload, const Stream* stream, RawArguments arguments);

/// One problem's data: the usual set, and the others that finalists meet. They take turns in one
/// piece of memory, and the job's evaluator has the present one for as long as this lives.
class DataSets {
 public:
  /// Starts with the usual set: the given inputs, or without any the workload's own. The rules'
  /// tolerances are worked out here.
  DataSets(Job& job, const std::vector<Slot>& slots, Rules rules, const GivenInputs& given);
  DataSets(const DataSets&) = delete;
  DataSets& operator=(const DataSets&) = delete;
  ~DataSets();

  [[nodiscard]] const HostData& host() const { return data_; }
  /// Those of the usual set.
  [[nodiscard]] const std::vector<std::optional<Tolerance>>& tolerances() const {
    return rules_.tolerances;
  }
  [[nodiscard]] bool is_generated() const { return is_generated_; }
  /// The sets besides the usual one that can show something.
  [[nodiscard]] const std::vector<DataSet>& others() const { return others_; }

  /// Whether the host reference cannot give this set's outputs, so that a config must.
  [[nodiscard]] bool needs_stand_in(DataSet set) const;
  /// Makes it the present set. A stand-in becomes reference 0. Returns why the workload's host code
  /// could not make the set, and then the usual one is present, or "". Throws Stopped.
  std::string use(DataSet set, const PlanData* stand_in = nullptr);

 private:
  using Tolerances = std::vector<std::optional<Tolerance>>;

  Tolerances run_reference() const;
  void restore_usual();
  Tolerances make(DataSet set);

  Job& job_;
  HostData data_;
  Rules rules_;
  bool is_generated_;
  std::vector<std::size_t> made_up_;
  std::vector<DataSet> others_;
  /// The host code's time for the usual set.
  double seconds_ = 0;
  /// What the evaluator has, and what the memory holds.
  DataSet present_ = DataSet::usual, in_memory_ = DataSet::usual;
};

}  // namespace hone::detail
