#pragma once

#include <ctime>

namespace hone::detail {

/// Seconds on a clock that never goes back.
inline double now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

inline double seconds_since_1970() { return now(CLOCK_REALTIME); }

/// Adds its lifetime to a total.
class Timed {
 public:
  explicit Timed(double& seconds) : seconds_(seconds) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { seconds_ += now() - start_; }

 private:
  double& seconds_;
  double start_ = now();
};

}  // namespace hone::detail
