// No clock of the system stops with a process, and a library must leave SIGCONT to its program. So
// a thread looks at the time often, and a long gap between two looks counts as a short one.

#include "support/awake_clock.hpp"

#include <algorithm>
#include <mutex>
#include <thread>

#include "support/clock.hpp"

namespace hone::detail {
namespace {

constexpr std::chrono::milliseconds between_ticks(50);
constexpr double longest_tick_seconds = 0.15;

}  // namespace

class AwakeClock::Ticker {
 public:
  /// Nothing passes in the next `held_seconds`.
  double tick(double held_seconds = 0) {
    const std::scoped_lock lock(mutex_);
    const double time = detail::now();
    awake_ += std::clamp(time - counted_to_, 0.0, longest_tick_seconds);
    counted_to_ = std::max(counted_to_, time + held_seconds);
    return awake_;
  }

 private:
  std::mutex mutex_;
  double awake_ = 0, counted_to_ = detail::now();
};

AwakeClock::AwakeClock() {
  static std::mutex mutex;
  static auto& shared = *new std::weak_ptr<Ticker>;
  const std::scoped_lock lock(mutex);
  ticker_ = shared.lock();
  if (ticker_) return;
  shared = ticker_ = std::make_shared<Ticker>();
  // It is not joined, since a forked child would wait for a thread that it does not have.
  std::thread([watched = shared] {
    for (;; std::this_thread::sleep_for(between_ticks)) {
      const auto ticker = watched.lock();
      if (!ticker) return;
      ticker->tick();
    }
  }).detach();
}

double AwakeClock::now() const { return ticker_->tick(); }

void AwakeClock::hold() const { ticker_->tick(longest_tick_seconds); }

}  // namespace hone::detail
