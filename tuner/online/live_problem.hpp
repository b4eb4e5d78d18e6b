#pragma once

// One problem of a running program: where the program's threads and the tuning thread meet.

#include <atomic>
#include <deque>
#include <mutex>

#include "runtime/execute/executable.hpp"
#include "runtime/launch/arguments.hpp"

namespace hone::detail {

/// A verified config, loaded in the program's process.
struct Contender {
  Contender(Context& context, const PlanData& plan)
      : executable(context, plan), quick_check(plan, context) {}

  Executable executable;
  QuickCheck quick_check;
};

/// The program's threads call `launch` and `choice`, and never wait for more than a few
/// assignments, or for `space_launches`. The rest is for the tuning thread.
class LiveProblem {
 public:
  /// One launch that is to be timed.
  struct Lap {
    std::shared_ptr<Contender> contender;
    Stopwatch* stopwatch = nullptr;
  };
  /// A config that serves the launches whose arguments it suits.
  struct Holder {
    Choice choice;
    std::shared_ptr<Contender> contender;
  };

  LiveProblem(std::string workload, Device on, Settings sizes)
      : device(on), problem(std::move(sizes)), workload_(std::move(workload)) {}

  const Device device;
  const Settings problem;

  /// False if the launch is left to the launcher.
  bool launch(const Stream& stream, RawArguments arguments);
  [[nodiscard]] std::optional<Choice> choice() const;

  /// The next launch copies what it reads to these buffers, and fills in the scalars. They must
  /// last until `end_copy`.
  void ask_for_copy(std::span<const Slot> slots, std::span<RawArgument> copies);
  [[nodiscard]] bool has_copy() const;
  /// Withdraws that request. If a launch has answered it, waits for the copy and returns true.
  bool end_copy();

  /// The next launches take these laps in turn.
  void ask_for_laps(std::vector<Lap> laps);
  /// Whether each has been queued.
  [[nodiscard]] bool has_laps() const;
  /// Withdraws those that are left, and returns once no launch is busy with one.
  void end_laps();

  /// While this is on, each launch leaves a mark ahead of itself.
  void keep_marks(bool is_on);
  /// A function that waits until the oldest marked launch starts. Empty if there is none.
  std::function<void()> take_mark();
  /// How many marks are left, and when the latest was made.
  [[nodiscard]] std::pair<std::size_t, double> marks_left() const;

  /// While the result lives, each launch waits a moment for it to end. Otherwise a burst could
  /// queue ten times that much work, and a driver that waits for it would hold up the next.
  std::shared_ptr<void> space_launches();

  /// The streams that it has been launched on, as far as they are remembered. They may be gone.
  [[nodiscard]] std::vector<void*> streams() const;

  /// The first that suits a launch takes it.
  void hand_to(std::vector<Holder> holders);
  [[nodiscard]] bool is_held_by(const Contender& contender) const;
  /// After this nothing changes, and a launch takes no lock.
  void settle() { is_settled_.store(true, std::memory_order_release); }

 private:
  [[nodiscard]] bool suits(const Contender& contender, RawArguments arguments) const;
  void copy(const Stream& stream, RawArguments arguments);
  bool take_lap(const Stream& stream, RawArguments arguments, std::unique_lock<std::mutex>& lock);

  std::string workload_;
  std::atomic<bool> is_settled_ = false, is_spaced_ = false;
  mutable std::mutex mutex_;
  std::vector<Holder> holders_;
  std::vector<void*> streams_;
  std::span<const Slot> slots_;
  std::span<RawArgument> copies_;
  std::function<void()> wait_for_copy_;
  std::deque<Lap> laps_;
  int laps_in_hand_ = 0;
  bool keeps_marks_ = false;
  std::deque<std::function<void()>> marks_;
  double latest_mark_ = 0;
};

}  // namespace hone::detail
