#pragma once

// Finds a workload's bugs on the host, with no device. Link hone::dsl.

#include "hone/dsl/workload.hpp"

namespace hone {

/// Which configs `check` runs, and in which forms.
struct CheckOptions {
  /// Without `sample`, the one config, with defaults for what it leaves out. With `sample`, the
  /// parameters that stay fixed.
  Settings config{};
  /// The number of distinct configs for each device: the default, and then random ones.
  int sample = 0;
  /// Chooses the sample, and the order of blocks and warps where that is not fixed.
  std::uint64_t seed = 0;
  /// What the plan is traced for. If empty, the profiles "h100" and "opencl-1.2", with
  /// "opencl-3.0" in place of the second for a plan that needs a fence.
  std::vector<DeviceInfo> devices{};
  /// The stages to run, in order. If empty, those of a call. Outputs are compared only if these are
  /// "prepare", "main" or "audit", and "finish".
  std::vector<std::string> stages{};
  /// The most operations, summed over all threads, that one config may take.
  std::int64_t max_operations = 2'000'000'000;
  /// Runs the blocks of every kernel in a seeded order, and not in that of the launch. Those of a
  /// kernel with clusters or the instructions of <hone/hardware.hpp> always are.
  bool shuffle_blocks = false;
};

/// A bug, and the first thread that ran into it.
struct Finding {
  enum class Kind {
    out_of_bounds,
    misaligned,
    /// A read of memory that was never written.
    uninitialized,
    race,
    /// A barrier or shuffle that only some threads reach.
    divergence,
    division_by_zero,
    endless_loop,
    /// An output differs from the reference, or a counter is not left at zero.
    wrong_result,
    /// The value that `assume` is given lies outside its bounds.
    false_assumption,
    /// Every warp that has not ended waits.
    deadlock,
    /// A use of memory or sums that an asynchronous operation still owns.
    in_flight,
    /// A `fence_async` or a `begin_products` is left out.
    missing_fence,
    /// A barrier gets more bytes than it expects, or two numbers of threads; or a budget of
    /// registers goes the wrong way.
    wrong_count,
    /// An arrival or a wait that could meet another phase of its barrier.
    wrong_phase
  };

  Kind kind = Kind::wrong_result;
  /// What happened, with the thread and the index.
  std::string message;
  /// The place in your source. For a wrong result it is the last write, if there is one.
  std::string file;
  int line = 0;
  std::string kernel;
  std::array<std::int64_t, 3> block{}, thread{};
  /// The buffer or array, and the element. Empty if the bug is not about memory.
  std::string memory;
  std::int64_t index = 0;
  /// The first config that has it, and the form of its plan.
  Settings config;
  Backend backend = Backend::cuda;
  /// How many of the checked configs have it.
  int configs = 1;
};

/// What `check` found.
struct CheckResult {
  /// One for each kind and line.
  std::vector<Finding> findings;
  /// Configs that were run, summed over the devices.
  int checked = 0;
  /// Sampled configs that were passed over because they exceed a limit of their device.
  int skipped = 0;

  [[nodiscard]] bool ok() const { return findings.empty(); }
};

/// "out_of_bounds" and so on.
std::string_view to_string(Finding::Kind kind);
/// "file:line: kind: message", and the config on a second line.
std::string to_string(const Finding& finding);
/// Every finding, and then a line that counts them.
std::string to_string(const CheckResult& result);

/// Interprets the workload's plan, on all cores. `problem` is laid over the default problem. Throws
/// UsageError for a problem that is too large, with a size that is not, and for a hand-written
/// kernel; TraceError if a config breaks a rule of the DSL.
[[nodiscard]] CheckResult check(const Workload& workload, const Settings& problem,
                                const CheckOptions& options = {});

}  // namespace hone
