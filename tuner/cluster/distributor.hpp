#pragma once

#include "hone/runtime/run.hpp"
#include "tuner/cluster/transport.hpp"

namespace hone::detail {

/// The devices and ranks over which `hone run` spreads a workload's tasks.
class Distributor {
 public:
  using Work = std::function<Run::Numbers(const Stream&, std::int64_t)>;
  using Collect = std::function<void(std::int64_t, const Run::Numbers&)>;

  /// Thrown out of `distribute` on a rank that does not lead, once its part is done. It is no
  /// std::exception, so that a workload's own handlers let it pass.
  struct PartIsDone {};

  /// `devices` is as for --device.
  explicit Distributor(const std::string& devices);
  Distributor(const Distributor&) = delete;
  Distributor& operator=(const Distributor&) = delete;
  /// A leader releases the other ranks.
  ~Distributor();

  [[nodiscard]] bool leads() const { return transport_ == nullptr || transport_->rank == 0; }
  /// On this process's first device.
  [[nodiscard]] const Stream& stream() const { return streams_.front(); }

  /// For a leader: the command's problem that the next tasks belong to.
  void start_problem(std::size_t number) { problem_ = number; }
  /// For another rank: waits for a problem whose tasks it should join in. Nothing once it is
  /// released.
  std::optional<std::size_t> next_problem();

  /// As Run::distribute. Other ranks join in a problem's first call only.
  void distribute(std::int64_t count, const Work& work, const Collect& collect);

 private:
  void lead(std::int64_t count, const Work& work, const Collect& collect);
  void assist(const Work& work);

  Transport* transport_;
  std::vector<Stream> streams_;
  std::optional<std::size_t> problem_;
  std::uint64_t round_ = 0;
};

}  // namespace hone::detail
