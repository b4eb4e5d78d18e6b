#pragma once

// The memory that the interpreter watches, and where its threads are in a kernel.

#include "dsl/check/ordering.hpp"

namespace hone::checker {

/// Accesses that do not conflict with each other: the last, and one that is not before it.
using Concurrent = std::array<Stamp, 2>;

struct History {
  Stamp write;
  Concurrent reads;
};

/// A buffer, or an array of a running block.
struct Store {
  std::vector<std::byte> bytes;
  /// For each element. Empty if all are.
  std::vector<std::uint8_t> defined;
  /// For each element, from the first launch that writes there.
  std::vector<History> history;
  std::vector<Concurrent> atomics;
  /// Whether the running kernel writes it, and so can race.
  bool contested = false;
  /// By agent, the last access that is asynchronous or comes from another block. A shared array
  /// must outlive them.
  std::map<Lane, Stamp> guests;
};

/// A region of the running kernel.
struct View {
  Store* store = nullptr;
  const std::string* name = nullptr;
  std::int64_t count = 0;
  int element_bytes = 0;
  detail::Storage storage = detail::Storage::global;
};

struct RunningBlock {
  std::array<std::int64_t, 3> id{};
  /// The number of its first thread among those of its cluster.
  Lane first = 0;
  /// Both by region.
  std::vector<Store> arrays;
  std::vector<View> views;
  std::vector<bool> exited;
};

/// A body that is running.
struct Frame {
  /// The branch or loop that it belongs to. The kernel's own has none.
  Id owner = -1;
  Body::const_iterator next, end;
  /// The threads that run it, which a jump makes fewer.
  Lanes* active = nullptr;
  /// The threads on the two sides of a branch; or those in a loop, and those that wait for its next
  /// round.
  Lanes first, second;
  /// The loop's threads and the run's changes when this round began.
  std::size_t began = 0;
  std::int64_t changes = 0;

  void start(const Body& body, Lanes& threads) {
    next = body.begin();
    end = body.end();
    active = &threads;
  }
};

/// Threads that run in lockstep: a whole block, or a warp if the kernel runs by warps.
struct Strand {
  RunningBlock* block = nullptr;
  std::vector<Word> words;
  /// The first `depth` are in use. With none it has ended.
  std::vector<Frame> frames = std::vector<Frame>(detail::max_nesting + 2);
  std::size_t depth = 0;
  bool suspended = false;
};

/// Thrown where a launch cannot go on.
struct Halt {};

}  // namespace hone::checker
