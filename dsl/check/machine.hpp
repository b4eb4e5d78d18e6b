#pragma once

// Runs a plan on the host: one block after another, and the threads of a block in lockstep.

#include <deque>
#include <set>

#include "dsl/check/ordering.hpp"
#include "hone/dsl/check.hpp"
#include "hone/dsl/error.hpp"

namespace hone::checker {

/// The elements of all of a plan's buffers. Each that is written costs 40 bytes or more.
inline constexpr std::int64_t max_elements = 1 << 23;

/// A problem that takes more memory or time than the checker allows.
class TooLarge : public UsageError {
 public:
  using UsageError::UsageError;
};

/// What to throw for a kernel that has no IR.
UsageError hand_written(std::string_view kernel);

/// Throws TooLarge if the buffers hold more than `max_elements`.
void check_size(const std::vector<detail::Slot>& slots);

class Machine {
 public:
  /// The plan is one that was traced with portable intrinsics, and outlives this. Throws UsageError
  /// if it has a hand-written kernel.
  Machine(const detail::PlanData& plan, DeviceInfo device, std::int64_t max_operations);

  /// Gives an argument its contents.
  void set(int slot, std::span<const std::byte> bytes);
  /// Makes the first argument the very same buffer as the second.
  void alias(int slot, int other) { homes_[slot] = homes_[other]; }
  /// Runs a stage, if the plan has it, up to the end of the first launch that has a bug.
  void run(std::string_view stage);

  [[nodiscard]] std::span<const std::byte> contents(int slot) const;
  /// The first element that was never written, or -1.
  [[nodiscard]] std::int64_t first_undefined(int slot) const;
  /// Adds a finding about an element, at the place of its last write.
  void report_result(int slot, std::int64_t index, const std::string& message);

  std::vector<Finding> findings;

 private:
  /// Accesses that do not conflict with each other: the last, and one that is not before it.
  using Concurrent = std::array<Stamp, 2>;
  struct History {
    Stamp write;
    Concurrent reads;
  };

  /// A buffer, or an array of the running block.
  struct Store {
    std::vector<std::byte> bytes;
    /// For each element. Empty if all are.
    std::vector<std::uint8_t> defined;
    /// For each element, from the first launch that writes there.
    std::vector<History> history;
    std::vector<Concurrent> atomics;
    /// Whether the running kernel writes it, and so can race.
    bool contested = false;
  };

  /// A region of the running kernel.
  struct View {
    Store* store = nullptr;
    const std::string* name = nullptr;
    std::int64_t count = 0;
    int element_bytes = 0;
    detail::Storage storage = detail::Storage::global;
  };

  struct Launched {
    const Ir* ir;
    std::array<std::int64_t, 3> grid;
    /// Among the blocks of all launches.
    std::int64_t first_block;
  };

  /// The threads on the two sides of a branch; or those in a loop, and those that wait for its
  /// next round.
  struct Split {
    Lanes first, second;
  };

  /// Thrown where a launch cannot go on.
  struct Halt {};

  // machine.cpp
  void launch(const detail::Launch& launch);
  void bind_numbers(const detail::Launch& launch);
  void bind_regions(const detail::Launch& launch);
  void run_block(std::int64_t block);
  void count_operations(std::int64_t more);

  // statements.cpp
  void execute(const Body& body, Lanes& active, std::size_t depth);
  void compute(Id id, const Node& node, std::span<const Lane> lanes);
  void branch(const Node& node, Lanes& active, std::size_t depth);
  void loop(Id id, const Node& node, Lanes& active, std::size_t depth);
  void shuffle(Id id, const Node& node, const Lanes& active);
  void require_together(Id id, const Lanes& active, int group);

  // accesses.cpp
  void load(Id id, const Node& node, const Lanes& active);
  void store(Id id, const Node& node, const Lanes& active);
  void atomic(Id id, const Node& node, const Lanes& active);
  void watch_read(const View& view, Stamp own, std::int64_t index, bool coherent);
  void watch_write(const View& view, Stamp own, std::int64_t index, bool same_value);
  void watch_atomic(const View& view, Stamp own, std::int64_t index);
  [[nodiscard]] bool synchronises(const Node& access) const;
  void remember(Concurrent& accesses, Stamp own, bool shared) const;

  // findings.cpp
  [[nodiscard]] Finding locate(Stamp stamp) const;
  /// Null if the node has such a finding already. Otherwise the message so far names the thread.
  Finding* report(Finding::Kind kind, Stamp own, const View* view = nullptr,
                  std::int64_t index = 0);
  void report_address(const View& view, Stamp own, std::int64_t index, int elements);
  void report_undefined(const View& view, Stamp own, std::int64_t index);
  void report_race(const View& view, Stamp own, std::int64_t index, Stamp other);
  void report_divergence(Stamp absent, int present, int of);

  [[nodiscard]] Register at(Id id) { return program_->locate(id, words_.data()); }
  [[nodiscard]] Stamp stamp(Id id, Lane thread) const { return {ordering_.now(), id, thread}; }

  const detail::PlanData& plan_;
  const DeviceInfo device_;
  const DeviceInfo::Features features_ = device_.features();
  const std::int64_t max_operations_;
  std::deque<Program> programs_;
  std::vector<Store> buffers_;
  /// For each slot, its position in `buffers_`.
  std::vector<int> homes_;
  Ordering ordering_;
  std::vector<Launched> launched_;
  std::set<std::pair<Finding::Kind, Id>> reported_;
  std::int64_t operations_ = 0;

  // Of the running launch.
  const Program* program_ = nullptr;
  std::vector<Word> words_;
  std::vector<Store> arrays_;
  std::vector<View> views_;
  std::array<std::vector<Word>, 3> thread_ids_;

  // Of the running block.
  std::array<std::int64_t, 3> block_id_{};
  std::vector<bool> exited_;
  /// By depth of nesting.
  std::vector<Split> splits_;
  Lanes* continuing_ = nullptr;
  /// Whether a variable or memory has changed in this round of the innermost loop.
  bool changed_ = false;
};

/// A flat position as one in three dimensions, the first fastest.
template <class Size>
std::array<std::int64_t, 3> unflatten(std::int64_t flat, const std::array<Size, 3>& sizes) {
  return {flat % sizes[0], flat / sizes[0] % sizes[1], flat / sizes[0] / sizes[1]};
}

}  // namespace hone::checker
