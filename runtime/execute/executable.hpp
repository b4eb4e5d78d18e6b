#pragma once

#include "hone/detail/binder.hpp"
#include "runtime/execute/kernels.hpp"

namespace hone::detail {

/// A plan with its kernels loaded and its own buffers allocated. Safe to run from many threads.
class Executable {
 public:
  /// `guard_bytes` more are allocated after each scratch buffer.
  Executable(Context& context, PlanData plan, Functions functions, std::int64_t guard_bytes = 0);
  /// Loads the kernels as production does.
  Executable(Context& context, const PlanData& plan)
      : Executable(context, plan, load_kernels(context, plan)) {}

  [[nodiscard]] const PlanData& plan() const { return plan_; }

  /// Queues "prepare", "main" and "finish". For other sizes than the plan was traced with, a
  /// stream's scratch grows as need be.
  void call(void* stream, RawArguments arguments, FormulaValues numbers = {});
  /// As `call`, with the main stage as a lap of the stopwatch.
  void call_timed(void* stream, RawArguments arguments, Stopwatch& stopwatch);
  /// Queues a stage. Throws UsageError for a name that is neither the plan's nor one of those
  /// three.
  void run(void* stream, std::string_view stage, RawArguments arguments, std::int64_t repeats = 1,
           Stopwatch* stopwatch = nullptr);

  /// The most of each that a kernel of the main stage takes, and the least occupancy.
  [[nodiscard]] Resources resources() const;

  /// Where the plan's own buffer is on that stream.
  Address scratch(void* stream, int slot);

 private:
  /// Indexed by slot. Tables are shared by all streams.
  using Buffers = std::vector<std::shared_ptr<void>>;
  struct Workspace {
    const void* stream = nullptr;
    bool claimed = false;
    /// The graph that holds these buffers, or 0.
    std::uint64_t capture = 0;
    Buffers buffers;
    /// The elements that each has room for.
    std::vector<std::int64_t> room;
  };
  /// What the launches of one call share.
  struct Call {
    void* stream = nullptr;
    RawArguments arguments;
    FormulaValues numbers;
    Stopwatch* stopwatch = nullptr;
    /// Is started and stopped around the main stage.
    Stopwatch* around_main = nullptr;
  };

  /// Gives it new buffers, but for the tables that are given.
  void allocate(Workspace& own, const Buffers& tables, FormulaValues numbers) const;
  Workspace& workspace(void* stream);
  void hand_over(Workspace& own, std::uint64_t capture, FormulaValues numbers) const;
  void grow(Workspace& own, FormulaValues numbers) const;
  void queue(const Call& call, std::span<const Stage* const> stages, std::int64_t repeats);
  void launch(const Call& call, const Launch& launch, const Buffers* buffers) const;
  void launch_as_lap(Call call, const Stage& stage, const Buffers* buffers) const;
  void fill_symbol(void* stream, const Launch& launch, Address from) const;

  Context& context_;
  PlanData plan_;
  Functions functions_;
  std::int64_t guard_bytes_;
  std::vector<const Stage*> call_stages_;
  std::mutex mutex_;
  /// Empty if the plan's own buffers are, which makes a launch cheaper.
  std::vector<Workspace> workspaces_;
  bool has_buffers_ = false;
};

}  // namespace hone::detail
