#pragma once

// Which accesses are certain to come before which, whatever order a device runs the threads in.
//
// Launches are in order, and so are a thread's own accesses, and a block's across a barrier. Beyond
// that there is one way: the first thread fences and then does an atomic, and the second sees that
// atomic and then fences. A barrier lets another thread of the block do any of those steps. A
// fence here is one of device scope.
//
// Where warps run apart, a cluster counts as one block, and clocks take the place of its barrier.

#include <map>
#include <unordered_map>

#include "dsl/check/program.hpp"
#include "dsl/ir/fragments.hpp"

namespace hone::checker {

/// Counts the blocks, barriers and fences of a run. Blocks run one by one, so it tells the block.
using Moment = std::uint32_t;

/// One access of one thread.
struct Stamp {
  /// Zero if there was none.
  Moment moment = 0;
  Id node = 0;
  /// Among those of its cluster.
  Lane thread = 0;
  /// The thread again, unless the access is asynchronous.
  Lane agent = 0;

  bool operator==(const Stamp&) const = default;
};

/// Numbers all that accesses memory in a cluster. The accesses of one agent end in their order.
struct Agents {
  /// The threads come first, in whole warpgroups.
  int threads = 0, barriers = 0;

  [[nodiscard]] Lane copies(int thread) const { return Lane(threads + thread); }
  /// The reads of a thread's stores of boxes.
  [[nodiscard]] Lane stores(int thread) const { return Lane(2 * threads + thread); }
  [[nodiscard]] Lane products(int thread) const {
    return Lane(3 * threads + thread / detail::warpgroup_threads);
  }
  /// What no wait covers: the writes of all stores of boxes.
  [[nodiscard]] Lane unawaited() const { return products(threads); }
  /// The loads of boxes that pay a barrier.
  [[nodiscard]] Lane boxes(int barrier) const { return Lane(unawaited() + 1 + barrier); }
  [[nodiscard]] int count() const { return unawaited() + 1 + barriers; }
};

class Ordering {
  /// For some elements, by their number, how many of the signals there. Sorted.
  using Signals = std::vector<std::pair<int, int>>;

  /// Of a thread, or of all threads of the block.
  struct Knowledge {
    /// A fence turns what was seen into what is taken in.
    Signals seen, taken_in;
  };

 public:
  /// What a thread has learnt from others, or what a barrier hands on.
  struct Clock : Knowledge {
    /// By agent, the moment before which its accesses are over, and the one before which a fence
    /// has followed them. Either is empty while it is all zeros.
    std::vector<Moment> known, fenced;
  };
  /// Threads that have waited together share one.
  using SharedClock = std::shared_ptr<const Clock>;

  void start_launch();
  void start_block(int threads);
  void barrier();
  /// Here and below, lanes count from the thread `first`.
  void fence(std::span<const Lane> lanes, Lane first);
  /// The thread sees what the atomics on an element of global memory have left.
  void observe(const void* element, Lane thread);
  /// The thread does an atomic on it.
  void signal(const void* element, Lane thread);

  // For warps that run apart.
  void start_cluster(Agents agents);
  /// Adds what the threads have done and learnt to the clock.
  void release(Clock& into, std::span<const Lane> lanes, Lane first);
  void acquire(const SharedClock& from, std::span<const Lane> lanes, Lane first);
  /// The threads that an agent works for have waited for its accesses before this moment.
  void finish(Lane agent, Moment before) { finished_[agent] = before; }
  [[nodiscard]] Moment finished(Lane agent) const { return finished_[agent]; }
  [[nodiscard]] const SharedClock& clock(Lane thread) const { return clocks_[thread]; }
  /// Some of these threads. What comes before all of those comes before all of these.
  [[nodiscard]] Lanes representatives(Lane first, int count) const;
  /// Returns a moment that is after all accesses so far.
  Moment tick() { return ++now_; }

  [[nodiscard]] Moment now() const { return now_; }
  /// The blocks that have started, in all launches.
  [[nodiscard]] std::int64_t blocks() const { return std::ssize(block_starts_); }
  /// Which of them made the access.
  [[nodiscard]] std::int64_t block_of(Stamp stamp) const;

  [[nodiscard]] bool in_this_launch(Stamp stamp) const { return stamp.moment >= launch_start_; }
  /// Whether another block of this launch made the access.
  [[nodiscard]] bool foreign(Stamp stamp) const {
    return stamp.moment >= launch_start_ && stamp.moment < block_start_;
  }
  /// Whether the access comes before what the thread does now, fences aside. Of shared memory,
  /// earlier blocks had their own.
  [[nodiscard]] bool plainly_before(Stamp stamp, Lane thread, bool shared) const {
    if (stamp.moment < block_start_) return shared || stamp.moment < launch_start_;
    return stamp.moment < barrier_ || stamp.agent == thread ||
           (!clocks_.empty() && knows(thread, stamp));
  }
  [[nodiscard]] bool before(Stamp stamp, Lane thread, bool shared) const {
    return plainly_before(stamp, thread, shared) || handed_over(stamp, thread);
  }

 private:
  /// The accesses of a block that fences have put ahead of a signal.
  struct Fenced {
    /// Those of all threads before this moment,
    Moment all = 0;
    /// and those of each thread before its own.
    std::shared_ptr<const std::vector<Moment>> each;
  };

  struct Signal {
    int element, position;
    Fenced fenced;
    Lane thread;
    Moment own_fence;
    /// Where warps run apart, the thread's clocks take the place of `fenced`.
    SharedClock at_fence, at_signal;

    [[nodiscard]] bool covers(Stamp stamp) const;
  };

  struct Element {
    int number = 0, signals = 0;
    /// Its own signals, and all that their threads had taken in.
    Signals carries;
  };

  struct Thread : Knowledge {
    /// Its last fence, and the barrier before that.
    Moment fence = 0, barrier = 0;
    SharedClock at_fence;
  };

  [[nodiscard]] bool knows(Lane thread, Stamp stamp) const {
    if (stamp.moment < clocks_[thread]->known[stamp.agent]) return true;
    return stamp.moment < finished_[stamp.agent] &&
           (stamp.thread == thread || stamp.agent == agents_.products(thread));
  }
  /// What other threads have passed on to this one.
  [[nodiscard]] const Knowledge& passed_to(Lane thread) const {
    return clocks_.empty() ? block_ : *clocks_[thread];
  }
  static void join(Clock& into, const Clock& more);

  static void merge(Signals& into, const Signals& more);
  [[nodiscard]] bool handed_over(Stamp stamp, Lane thread) const;

  Moment now_ = 0, launch_start_ = 1, block_start_ = 1, barrier_ = 1;
  std::vector<Moment> block_starts_;

  std::unordered_map<const void*, Element> elements_;
  /// By block.
  std::map<std::int64_t, std::vector<Signal>> signals_;

  std::vector<Thread> threads_;
  Knowledge block_;
  Fenced fenced_;
  /// Whether a thread's state has changed since the block began, and since its last barrier.
  bool used_ = false, unshared_ = false;

  Agents agents_;
  /// By thread. Empty for a block in lockstep.
  std::vector<SharedClock> clocks_;
  std::vector<Moment> finished_;
  /// The next thread most often has the same clock, and so gets the same result.
  struct {
    SharedClock own, from, both;
  } last_join_;
};

}  // namespace hone::checker
