#pragma once

#include "hone/runtime/launcher.hpp"
#include "hone/tuner/strategy.hpp"

namespace hone {
namespace detail {
struct TunerState;
}

/// The trials that gave no time, by cause.
struct Failures {
  std::int64_t compile = 0, launch = 0, crash = 0, timeout = 0, wrong = 0;
  [[nodiscard]] std::int64_t total() const { return compile + launch + crash + timeout + wrong; }
};

struct TuneProgress {
  /// Reused trials included.
  std::int64_t tried = 0;
  std::int64_t failed = 0;
  /// How many trials there will be, where that is known.
  std::optional<std::int64_t> total;
  std::optional<double> best_time_us;
  std::optional<double> seconds_left;
};

/// What to minimise in place of the time.
struct Objective {
  /// For the saved entry.
  std::string name;
  /// It must be above 0. For a rate, give its inverse. Without it, `name` is that of a metric,
  /// which may have any value. NaN is the worst.
  std::function<double(const Settings& config, double time_us)> cost;
  /// For a metric: whether higher is better.
  bool maximize = false;
};

/// One of `count` disjoint parts of a space, from 0.
struct Shard {
  int index = 0, count = 1;
};

struct TuneOptions {
  /// The most distinct configs to try, failed ones and those taken from the journal included. With
  /// neither a budget nor `seconds`, the strategy decides when to stop.
  std::optional<std::int64_t> budget;
  /// When to stop searching, and to abandon the trials in flight. The final comes after that.
  std::optional<double> seconds;
  /// Return at once if the lookup has an exact match already.
  bool skip_if_tuned = false;
  /// Do not search: verify and time the stored configs again, against the default.
  bool refresh = false;
  std::string strategy = "auto";
  std::uint64_t seed = 0;
  /// The limit on each step of a trial, compiles apart: one verified run, or one timed run (a
  /// batch of them, if they are short). A whole trial may take longer. The final's race, a
  /// reference's run and an audit get 4, 10 and 30 times as long. Host code is not limited.
  double timeout_seconds = 10;
  /// By default cold on a GPU, and warm elsewhere.
  std::optional<CacheState> cache;
  /// Where to save. Empty means the launcher's folder, HONE_CONFIGS or "tuned_configs".
  std::string configs;
  /// Empty means a file in the cache folder that is named for the device and the problem.
  std::string journal;
  /// Search only these values of these parameters. The values may be text.
  std::vector<Parameter> slice;
  /// Results to start from, besides those of similar problems and devices in the tuned configs.
  std::vector<Prior> priors;
  /// The caller's own strategies, which `strategy` may name.
  std::vector<NamedStrategy> strategies;
  std::function<void(const TuneProgress&)> progress;
  /// Asked several times a second. Once it is true, tuning ends with the best so far and no final.
  std::function<bool()> should_stop;
  /// Takes the warnings. If empty, they go to stderr.
  std::function<void(const std::string&)> warn;

  /// If false, outputs are not compared with anything, and the saved entry says so.
  bool verify = true;
  /// In place of the workload's, for every real output.
  std::optional<Tolerance> tolerance;
  /// Parameters that change the answer, for a workload with no reference. Each combination of their
  /// values is then checked against a config of its own: the nearest to the default that runs.
  std::vector<std::string> reference_per;
  std::optional<Objective> objective;
  /// Search only this part of the space, for the journal alone: no final is held, nothing is saved.
  std::optional<Shard> shard;
  /// For a workload with no reference: the config whose outputs are right, in place of the default.
  /// Parameters that it leaves out have their defaults, and its values may be text.
  std::optional<Settings> reference_config;
  /// The limit on compiling one kernel. By default it is the longer of 2 minutes and the timeout,
  /// but a timeout below 10 s limits compiles too.
  std::optional<double> compile_timeout_seconds;

  /// One config's result.
  struct Trial {
    Settings config;
    /// "ok", "compile", "launch", "crash", "timeout" or "wrong".
    std::string status = "ok";
    /// The cause of a failure.
    std::string message;
    Timing timing;
    /// Each timed run. One that is `reused` may lack them.
    std::vector<double> runs_us;
    /// Real numbers, `time_us` first. A failure has none.
    Settings metrics;
    /// What it cost, and when it had the device, in seconds since 1970.
    double compile_seconds = 0, verify_seconds = 0, measure_seconds = 0, started = 0;
    /// It changes with the config's code.
    std::string fingerprint;
    /// Whether it comes from the journal, or from `earlier`.
    bool reused = false;
  };
  /// A number that is derived for each trial that works. It may read the metrics before it, and
  /// those of `observe`. Where one of those has not been taken, the function is called with NaN, a
  /// tiny and a huge number in its place. If that changes the result, the trial lacks this metric.
  struct Metric {
    std::string name;
    std::function<double(const Trial&)> value;
  };

  std::vector<Metric> metrics{};
  /// Is told of each trial, and again of one that a later check finds to fail.
  std::function<void(const Trial&)> on_trial{};
  /// Trials that need not be made again, besides the journal's. One with a fingerprint counts only
  /// while its config has that code. The final verifies the best of them, as it does any.
  std::vector<Trial> earlier{};
  /// The timed runs of each trial, up to 100,000. By default it has as many as it takes to rank it.
  std::optional<int> repeats{};
  /// As in a SearchSetup.
  Settings strategy_options{};
  /// Under an MPI launcher, a call of `tune` or `tune_range` is collective: every rank must make
  /// it. If this is false, the calling rank tunes alone. A Tuner goes by `TunerOptions::mpi`, and
  /// one that has other ranks refuses false.
  bool mpi = true;

  /// Observers, which add metrics: "energy", "counters", "error" and "resources", or the name of
  /// one of CUPTI's metrics. One whose metric is the `objective`, or in `pareto`, needs no mention.
  /// Energy and counters are costly, so they are taken after the search: of the configs that can
  /// still win, which `seconds` covers, and of the finalists.
  std::vector<std::string> observe{};
  /// Take the costly ones of every trial.
  bool observe_every_trial = false;
  /// In place of an objective: two metrics, to find the configs that no other beats in both.
  ///
  /// This front is saved beside the problem's own entry, which stays as it is. So is the winner of
  /// an objective that reads an observer. A launcher uses them only if its `objective` or its
  /// `limits` ask for them.
  std::vector<Objective> pareto{};
};

/// A verified config and its median time.
struct Measured {
  Settings config;
  double time_us = 0;
  /// A robust estimate of one run's standard deviation.
  double spread_us = 0;
  /// As in a trial.
  Settings metrics{};
};

/// Where a tuning's wall-clock seconds went. All but `search` are as a device saw them, and add up
/// to the whole: `compile` is the time that it waited for a compiler, and `idle` any other wait.
/// `search` is the host's time in the strategy and in tracing, which overlaps them.
struct TuneSeconds {
  double setup = 0, search = 0, compile = 0, verify = 0, measure = 0, final = 0, idle = 0;
};

struct TuneResult {
  Measured best;
  /// The best config that serves any size and alignment. Empty if none worked.
  std::optional<Measured> general;
  /// Empty if the default config failed, or was not timed.
  std::optional<Measured> default_config;
  /// Whether the best and the default are the same within noise.
  bool tie = false;
  /// Trials of this run, and trials taken from the journal.
  std::int64_t evaluated = 0, reused = 0;
  Failures failed;
  /// The file of tuned configs. Empty if nothing was saved.
  std::string saved;
  std::string journal;
  bool skipped = false;
  bool stopped = false;
  TuneSeconds seconds;
  /// What the best's outputs were checked against: "host", "plan", "default" (the default config),
  /// "config" (another one) or "none".
  std::string reference;
  /// The config, for "default" and "config".
  std::optional<Settings> reference_config;
  /// The names of the outputs that were compared.
  std::vector<std::string> compared;
  /// The data on which the best was right: "generated" or "given" (the caller's own), and then
  /// "second_run" and "wide" if it passed those checks of the final. Empty if nothing was compared.
  std::vector<std::string> verified_on;
  /// The values of the scalar arguments.
  Settings scalars;
  /// Its id in the journal, which `report --tuning` and `export --tuning` take.
  std::string tuning{};
  /// What was saved beside the problem's own entry. It starts with `best`. With `pareto` it runs
  /// from the best in the first metric to the best in the second.
  std::vector<Measured> front{};
};

struct TunerOptions {
  /// Ids with commas between them, or "all". Empty means the default device, or under MPI the one
  /// that goes with the process's rank on its node.
  std::string devices;
  /// The number of compiling processes. 0 means one for each core that no device needs.
  int jobs = 0;
  /// Whether to work with the other ranks if an MPI launcher has started the program. HONE_MPI=0
  /// turns it off too.
  bool mpi = true;
};

/// Tunes problems on one or more devices. It keeps its worker processes and compiled kernels from
/// one problem to the next. No candidate runs in the caller's process. Use it from one thread at a
/// time. Under MPI every rank must make the same calls: rank 0's arguments count, the other ranks
/// measure for it, and all get the result.
class Tuner {
 public:
  explicit Tuner(const TunerOptions& options = {});
  explicit Tuner(Device device, int jobs = 0);
  Tuner(const Tuner&) = delete;
  Tuner& operator=(const Tuner&) = delete;
  ~Tuner();

  /// Searches, holds the final and saves the winner, on the workload's generated inputs. Throws
  /// UsageError before any trial if the result could not be saved, and Error if no config works.
  /// Each model of device is tuned in turn, and the result is that of this process's first device.
  TuneResult tune(const Workload& workload, const Settings& problem,
                  const TuneOptions& options = {});

  /// For the `tune` functions below. The stream is null for generated inputs.
  TuneResult tune(detail::Binder& binder, const Settings& problem, TuneOptions options,
                  const Stream* stream, detail::RawArguments arguments);

  [[nodiscard]] detail::TunerState& state() const { return *state_; }

 private:
  std::unique_ptr<detail::TunerState> state_;
};

/// Tunes a launcher's problem on generated inputs. The launcher then uses the result.
template <class W, class... Parameters>
TuneResult tune(const detail::TypedLauncher<W, Parameters...>& launcher, Device device,
                const typename W::Problem& problem, const TuneOptions& options = {}) {
  return Tuner(TunerOptions{device.id(), 0, options.mpi})
      .tune(launcher.binder(), detail::to_settings(problem), options, nullptr, {});
}

/// Tunes a launcher's problem on a copy of the caller's own arguments, as they are after the
/// stream's earlier work. The caller's buffers do not change. The launcher then uses the result.
template <class W, class... Parameters>
TuneResult tune(const detail::TypedLauncher<W, Parameters...>& launcher, const Stream& stream,
                const typename W::Problem& problem, const TuneOptions& options,
                detail::launch_t<Parameters>... arguments) {
  return Tuner(TunerOptions{stream.device().id(), 0, options.mpi})
      .tune(launcher.binder(), detail::to_settings(problem), options, &stream,
            detail::raw_arguments<Parameters...>(arguments...));
}

/// Tunes a kernel of <hone/tiles.hpp> for the sizes of its axes, on generated inputs. The kernel
/// then uses the result.
template <class Kernel>
  requires requires(const Kernel& kernel) {
    kernel.definition();
    kernel.binder();
  }
TuneResult tune(const Kernel& kernel, Device device, const Settings& problem,
                const TuneOptions& options = {}) {
  return Tuner(TunerOptions{device.id(), 0, options.mpi})
      .tune(kernel.binder(), problem, options, nullptr, {});
}

}  // namespace hone
