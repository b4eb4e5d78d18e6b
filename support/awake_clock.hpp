#pragma once

#include <memory>

namespace hone::detail {

/// Seconds that leave out the time in which this process was suspended, for deadlines. Clocks that
/// live at the same time agree.
class AwakeClock {
 public:
  AwakeClock();

  [[nodiscard]] double now() const;
  /// Leaves out the next moment too. To be called over and over while a process that this one waits
  /// for is suspended.
  void hold() const;

 private:
  class Ticker;
  std::shared_ptr<Ticker> ticker_;
};

}  // namespace hone::detail
