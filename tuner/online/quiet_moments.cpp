#include "tuner/online/quiet_moments.hpp"

#include <thread>

#include "hone/dsl/error.hpp"
#include "runtime/devices/device_wait.hpp"
#include "support/clock.hpp"

namespace hone::detail {
namespace {

/// The driver needs about this long to come to its wait, and the program should not wake meanwhile.
constexpr double short_queue_seconds = 400e-6;
/// Launches that are closer together are one burst.
constexpr double burst_gap_seconds = 30e-6;
/// After this many launches that each start at once, there is no queue to speak of.
constexpr int prompt_launches = 4;
constexpr double silence_seconds = 0.1, moment_patience_seconds = 0.5;
constexpr int most_misses = 3;

}  // namespace

QuietMoments::QuietMoments(LiveProblem& live)
    : live_(live), hook_([this]() -> std::shared_ptr<void> {
        if (misses_ >= most_misses) return nullptr;
        live_.keep_marks(true);
        try {
          misses_ = await_one() ? 0 : misses_ + 1;
        } catch (const DeviceError&) {
          misses_ = most_misses;  // This may be within a destructor.
        }
        const auto spacing = misses_ == 0 ? live_.space_launches() : nullptr;
        live_.keep_marks(false);
        return spacing;
      }) {
  before_device_wait = &hook_;
}

QuietMoments::~QuietMoments() { before_device_wait = nullptr; }

bool QuietMoments::await_one() {
  const double start = now();
  double last_start = start;
  for (int prompt = 0; now() < start + moment_patience_seconds;) {
    const std::function<void()> wait = live_.take_mark();
    if (!wait) {
      if (now() > last_start + silence_seconds) return false;
      std::this_thread::yield();
      continue;
    }
    wait();
    const double before = std::exchange(last_start, now()), each = last_start - before;
    const auto [left, latest] = live_.marks_left();
    prompt = left == 0 ? prompt + 1 : 0;
    const bool is_short = left == 0 || double(left + 1) * each < short_queue_seconds;
    if (prompt >= prompt_launches || (is_short && now() > latest + burst_gap_seconds)) return true;
  }
  return false;
}

}  // namespace hone::detail
