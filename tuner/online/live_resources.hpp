#pragma once

// What the tuning of a live problem keeps on the device. Allocating, loading and freeing may wait
// for the device, so all of that happens here, on the tuning thread.

#include <map>

#include "runtime/verify/host_data.hpp"
#include "tuner/online/live_problem.hpp"

namespace hone::detail {

class LiveResources {
 public:
  LiveResources(LiveProblem& live, std::vector<Slot> slots);
  LiveResources(const LiveResources&) = delete;
  LiveResources& operator=(const LiveResources&) = delete;
  /// It waits until no launch holds a contender that it is about to free.
  ~LiveResources();

  /// Has a launch copy its arguments. False if none comes while `goes_on` is true.
  bool copy_arguments(const std::function<bool()>& goes_on);
  void download(const HostData& data) const;

  /// Loads a verified plan, and runs it once on the copy, so that its first launch by the program
  /// is as cheap as any other.
  std::shared_ptr<Contender> contender(const PlanData& plan);
  /// The same one for the same number, and ready for a lap.
  Stopwatch& stopwatch(std::size_t number);

 private:
  LiveProblem& live_;
  std::vector<Slot> slots_;
  Stream stream_{live_.device};
  std::vector<Allocation> buffers_;
  std::vector<RawArgument> copies_;
  /// By their plans' fingerprints.
  std::map<std::string, std::shared_ptr<Contender>> contenders_;
  std::vector<std::unique_ptr<Stopwatch>> stopwatches_;
};

}  // namespace hone::detail
