#pragma once

#include "hone/tuner/tune.hpp"
#include "support/warn.hpp"
#include "tuner/cluster/message.hpp"

namespace hone::detail {

/// The devices of one model.
struct DeviceGroup {
  Target target;
  std::unique_ptr<Evaluator> evaluator;
};

/// The devices that tune together: this process's, and under MPI those of every rank. All ranks
/// make theirs at the same point of the program.
class Cluster {
 public:
  Cluster(const TunerOptions& options, const Warn& warn);
  /// With the caller's own evaluators. The transport may be null.
  Cluster(Transport* transport, std::vector<DeviceGroup> own, const Warn& warn);

  /// True without MPI, and on rank 0.
  [[nodiscard]] bool leads() const { return transport_ == nullptr || transport_->rank == 0; }
  [[nodiscard]] bool has_others() const { return transport_ != nullptr; }
  /// For a leader, one for each model in the cluster, its own first. For another rank, its own.
  [[nodiscard]] const std::vector<DeviceGroup>& groups() const { return groups_; }

  /// For a rank that does not lead: measures for rank 0 until it is released, and returns its text.
  std::string serve();
  /// For a leader.
  void release(const std::string& text = "");

 private:
  void rest();
  /// `trouble` says why this process has no devices.
  void meet(const std::string& trouble, const Warn& warn);

  Transport* transport_ = nullptr;
  std::vector<DeviceGroup> groups_;
};

}  // namespace hone::detail
