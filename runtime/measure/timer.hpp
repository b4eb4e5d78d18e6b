#pragma once

#include "runtime/execute/executable.hpp"

namespace hone::detail {

/// `chosen`, or else cold on a GPU and warm elsewhere.
CacheState cache_state_for(const DeviceInfo& device, std::optional<CacheState> chosen);

/// Reads about that much memory of its own, or less if the device has little.
PlanData reading_plan(const DeviceInfo& device, std::int64_t wanted_bytes);

/// Times plans on one stream. Each timed run is queued behind a kernel that empties the cache or
/// just waits, so that the host's launch overhead stays out of the time.
class Timer {
 public:
  explicit Timer(Stream stream);

  /// Compiles and allocates what `sample` needs, which it would otherwise do at its first call.
  void prepare(CacheState cache);

  [[nodiscard]] const Stream& stream() const { return stream_; }
  /// Queues a kernel that empties the cache.
  void evict();

  /// The µs of `repeats` runs of the main stage.
  std::vector<double> sample(Executable& executable, RawArguments arguments, int repeats,
                             CacheState cache);

  /// Runs the main stage until the device has been busy for that long, at least once.
  void warm_up(Executable& executable, RawArguments arguments, double microseconds);

 private:
  Stream stream_;
  Context& context_;
  std::unique_ptr<Stopwatch> stopwatch_;
  std::optional<Executable> evictor_, holder_;
};

}  // namespace hone::detail
