#pragma once

// Runs a plan on the host: one block after another, and the threads of a block in lockstep.
// A kernel that runs by warps is handed to a Cluster, which has this run one warp at a time.

#include <deque>
#include <set>
#include <utility>

#include "dsl/check/block_order.hpp"
#include "dsl/check/state.hpp"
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

/// See CheckOptions.
struct Schedule {
  std::uint64_t seed = 0;
  bool shuffle_blocks = false;
};

class Cluster;

class Machine {
 public:
  /// The plan is one that was traced with portable intrinsics, and outlives this. Throws UsageError
  /// if it has a hand-written kernel.
  Machine(const detail::PlanData& plan, DeviceInfo device, std::int64_t max_operations,
          Schedule schedule = {});
  ~Machine();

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
  friend Cluster;

  struct Launched {
    const Ir* ir;
    std::array<std::int64_t, 3> grid;
    /// Among the blocks of all launches.
    std::int64_t first_block;
    BlockOrder order;
    int block_span;
  };

  // machine.cpp
  void launch(const detail::Launch& launch);
  void bind_numbers(const detail::Launch& launch);
  void bind_regions(const detail::Launch& launch);
  void bind_arrays(RunningBlock& block, std::int64_t& words);
  void start_blocks(std::int64_t cluster);
  void count_operations(std::int64_t more);

  // statements.cpp
  /// Runs it until it ends or is suspended.
  void resume(Strand& strand);
  void execute(Frame& frame);
  void compute(Id id, const Node& node, std::span<const Lane> lanes);
  void assume(Id id, const Node& node, std::span<const Lane> lanes);
  void ballot(Id id, const Node& node, const Lanes& active);
  void barrier(Id id, const Node& node, const Lanes& active);
  void end_lifetime(int lifetime);
  void shuffle(Id id, const Node& node, const Lanes& active);
  void require_together(Id id, const Lanes& active, int group, std::string_view name);

  // control.cpp
  Frame& enter(Id owner);
  void enter_branch(Id id, const Node& node, Lanes& active);
  void enter_loop(Id id, const Node& node, const Lanes& active);
  void continue_loop(const Lanes& active);
  void end_body(Frame& frame);
  void end_round(Frame& frame, const Node& loop);
  void start_round(Frame& frame, const Node& loop);
  [[nodiscard]] bool counts_down(const Node& loop);
  /// How often a variable or memory was seen to have changed.
  std::int64_t changes() { return changes_ += std::exchange(changed_, false) ? 1 : 0; }

  // accesses.cpp
  void read(const View& view, Stamp own, std::int64_t index, int elements, void* to);
  void write(const View& view, Stamp own, std::int64_t index, int elements, const void* from);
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
  void report_divergence(Stamp absent, int present, int of, std::string_view group);
  /// For a round that changes nothing, if there is no other reason.
  [[noreturn]] void never_ends(Stamp own, std::string_view reason = {});
  /// "file:line".
  [[nodiscard]] std::string place_of(Id id) const;

  [[nodiscard]] Register at(Id id) { return program_->locate(id, words_); }
  [[nodiscard]] Stamp stamp(Id id, Lane thread) const {
    const Lane in_cluster = first_thread_ + thread;
    return {ordering_.now(), id, in_cluster, in_cluster};
  }

  const detail::PlanData& plan_;
  const DeviceInfo device_;
  const DeviceInfo::Features features_ = device_.features();
  const std::int64_t max_operations_;
  const Schedule schedule_;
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
  std::array<std::vector<Word>, 3> thread_ids_;
  /// Those of one cluster.
  std::vector<RunningBlock> blocks_;
  std::vector<Strand> strands_;
  /// Null unless it runs by warps.
  std::unique_ptr<Cluster> cluster_;

  // Of the running strand.
  Strand* strand_ = nullptr;
  RunningBlock* block_ = nullptr;
  Word* words_ = nullptr;
  Lane first_thread_ = 0;

  /// Whether a variable or memory has changed since the last call of `changes`.
  bool changed_ = false;
  std::int64_t changes_ = 0;
};

/// The function that a user calls for it.
std::string_view name_in_messages(Op op);

/// A flat position as one in three dimensions, the first fastest.
template <class Size>
std::array<std::int64_t, 3> unflatten(std::int64_t flat, const std::array<Size, 3>& sizes) {
  return {flat % sizes[0], flat / sizes[0] % sizes[1], flat / sizes[0] / sizes[1]};
}

}  // namespace hone::checker
