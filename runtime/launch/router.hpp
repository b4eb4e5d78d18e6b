#pragma once

// Launches of a workload with symbols, on problems that have no entry of their own.
//
// The lookup tries the same configs, in the same order, for all the problems of one leaf of a
// range, and outside the ranges for all those of one cell of coarse sizes. The router remembers
// that route and the configs' plans. A new size then costs a few comparisons and the plan's
// formulas.

#include <list>
#include <unordered_map>
#include <unordered_set>

#include "dsl/tiles/model/model.hpp"
#include "runtime/launch/chooser.hpp"
#include "runtime/launch/placed_range.hpp"

namespace hone::detail {

/// Safe to use from many threads.
class Router {
 public:
  explicit Router(std::shared_ptr<Chooser> chooser);

  /// False if the problem needs a binding. `hash` is that of the key's words.
  bool launch(const Stream& stream, const ProblemKey& key, std::uint64_t hash,
              RawArguments arguments);

 private:
  using Words = std::vector<std::int64_t>;
  struct Stop {
    /// As the workload's `admits` takes it.
    std::shared_ptr<const void> config;
    ConfigPlans* plans;
  };
  using Route = std::vector<Stop>;
  struct Cell {
    Words fields;
    Route route;
  };
  struct OnDevice {
    Context* context = nullptr;
    /// The hashes of the problems that have entries.
    std::unordered_set<std::uint64_t> entries;
    bool has_other_devices_entries = false;
    std::vector<StoredRange> ranges;
    /// By range, and then by the node of its selector.
    std::vector<std::vector<Route>> leaves;
    std::unordered_map<std::uint64_t, Cell> cells;
  };
  /// A problem that was launched lately.
  struct Recent {
    const Context* context = nullptr;
    std::vector<std::uint64_t> words;
    std::shared_ptr<TracedPlan> traced;
    Words numbers;
    Chooser::Counter* counter = nullptr;
  };
  struct Call;

  bool recall(Call& call);
  bool follow(Call& call, const Coordinates& place);
  bool learn(Call& call, const Coordinates& place);
  void remember(const Call& call);
  [[nodiscard]] bool suits_arguments(const Call& call) const;

  OnDevice& on_device(Context& context);
  void add_entries(OnDevice& device, const Catalog::Files& files) const;
  /// Null if the problem may have an entry.
  Route* route_of(OnDevice& device, const Coordinates& place) const;

  std::shared_ptr<Chooser> chooser_;
  const WorkloadModel& model_;
  /// Null unless it is a tile kernel.
  const tiling::TileModel* tiles_;
  std::mutex mutex_;
  std::list<OnDevice> devices_;
  std::array<Recent, 128> recent_;
};

/// The whole problem of a launch.
Settings problem_of(const Workload& workload, const ProblemKey& key, const DeviceInfo& device);

}  // namespace hone::detail
