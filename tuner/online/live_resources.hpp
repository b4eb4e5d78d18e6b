#pragma once

// What the tuning of a live problem keeps on the device. Allocating, loading and freeing may wait
// for the device, so all of that happens here, on the tuning thread.

#include <map>

#include "runtime/verify/host_data.hpp"
#include "tuner/online/live_problem.hpp"

namespace hone::detail {

class LiveResources {
 public:
  /// `room` is for the contenders' own buffers, in bytes.
  LiveResources(LiveProblem& live, std::vector<Slot> slots, std::int64_t room);
  LiveResources(const LiveResources&) = delete;
  LiveResources& operator=(const LiveResources&) = delete;
  ~LiveResources();

  /// Has a launch copy its arguments. False if none comes while `goes_on` is true.
  bool copy_arguments(const std::function<bool()>& goes_on);
  /// Ahead of any contender, which would change the copy.
  void download(const HostData& data) const;

  /// Whether these can be loaded. If need be, it frees the contenders that hold no launches.
  bool make_room_for(std::span<const PlanData> plans);
  /// Loads a verified plan, and runs it once on the copy, so that its first launch by the program
  /// is as cheap as any other.
  std::shared_ptr<Contender> contender(const PlanData& plan);
  /// The same one for the same number, and ready for a lap.
  Stopwatch& stopwatch(std::size_t number);

 private:
  /// It waits until no launch has one in hand.
  void free_idle_contenders();

  LiveProblem& live_;
  std::vector<Slot> slots_;
  std::int64_t room_;
  Stream stream_{live_.device};
  std::vector<Allocation> buffers_;
  std::vector<RawArgument> copies_;
  /// By their plans' fingerprints.
  std::map<std::string, std::shared_ptr<Contender>> contenders_;
  std::vector<std::unique_ptr<Stopwatch>> stopwatches_;
};

}  // namespace hone::detail
