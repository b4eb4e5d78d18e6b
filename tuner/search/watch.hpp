#pragma once

// A space is walked and sampled deep inside strategies, the user's own among them. This is how
// those loops are stopped from outside.

#include <functional>
#include <optional>

#include "hone/dsl/error.hpp"
#include "support/awake_clock.hpp"

namespace hone::detail {

/// While it lives, the loops over spaces on this thread call `look` now and then. It ends them by
/// throwing. Watches nest.
class Watch {
 public:
  explicit Watch(std::function<void()> look, double seconds_between = 0.02);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// For those loops.
  static void heed();

 private:
  std::function<void()> look_;
  double seconds_between_, due_;
  Watch* outer_;
};

class TimeIsUp : public Error {
 public:
  TimeIsUp()
      : Error(
            "the time was up before the space's valid configs were found: they are very rare. Give "
            "a default that is valid, or more time") {}
};

/// Runs work on a space that comes before a search. Throws TimeIsUp if it takes longer than the
/// search may, and than a second.
template <class Work>
auto within(std::optional<double> seconds, const Work& work) {
  if (!seconds) return work();
  const AwakeClock clock;
  const double end = clock.now() + std::max(*seconds, 1.0);
  const Watch watch([&] {
    if (clock.now() > end) throw TimeIsUp();
  });
  return work();
}

}  // namespace hone::detail
