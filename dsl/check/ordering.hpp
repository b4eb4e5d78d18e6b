#pragma once

// Which accesses are certain to come before which, whatever order a device runs the threads in.
//
// Launches are in order, and so are a thread's own accesses, and a block's across a barrier. Beyond
// that there is one way: the first thread fences and then does an atomic, and the second sees that
// atomic and then fences. A barrier lets another thread of the block do any of those steps. A
// fence here is one of device scope.

#include <map>
#include <unordered_map>

#include "dsl/check/program.hpp"

namespace hone::checker {

/// Counts the blocks, barriers and fences of a run. Blocks run one by one, so it tells the block.
using Moment = std::uint32_t;

/// One access of one thread.
struct Stamp {
  /// Zero if there was none.
  Moment moment = 0;
  Id node = 0;
  Lane thread = 0;
};

class Ordering {
 public:
  void start_launch();
  void start_block(int threads);
  void barrier();
  void fence(std::span<const Lane> lanes);
  /// The thread sees what the atomics on an element of global memory have left.
  void observe(const void* element, Lane thread);
  /// The thread does an atomic on it.
  void signal(const void* element, Lane thread);

  [[nodiscard]] Moment now() const { return now_; }
  /// The blocks that have started, in all launches.
  [[nodiscard]] std::int64_t blocks() const { return std::ssize(block_starts_); }
  /// Which of them made the access.
  [[nodiscard]] std::int64_t block_of(Stamp stamp) const;

  /// Whether another block of this launch made the access.
  [[nodiscard]] bool foreign(Stamp stamp) const {
    return stamp.moment >= launch_start_ && stamp.moment < block_start_;
  }
  /// Whether the access comes before what the thread does now, fences aside. Of shared memory,
  /// earlier blocks had their own.
  [[nodiscard]] bool plainly_before(Stamp stamp, Lane thread, bool shared) const {
    if (stamp.moment < block_start_) return shared || stamp.moment < launch_start_;
    return stamp.moment < barrier_ || stamp.thread == thread;
  }
  [[nodiscard]] bool before(Stamp stamp, Lane thread, bool shared) const {
    return plainly_before(stamp, thread, shared) || handed_over(stamp, thread);
  }

 private:
  /// For some elements, by their number, how many of the signals there. Sorted.
  using Signals = std::vector<std::pair<int, int>>;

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
  };

  struct Element {
    int number = 0, signals = 0;
    /// Its own signals, and all that their threads had taken in.
    Signals carries;
  };

  /// Of a thread, or of all threads of the block.
  struct Knowledge {
    /// A fence turns what was seen into what is taken in.
    Signals seen, taken_in;
  };

  struct Thread : Knowledge {
    /// Its last fence, and the barrier before that.
    Moment fence = 0, barrier = 0;
  };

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
};

}  // namespace hone::checker
