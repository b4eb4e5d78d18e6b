#include "python/native/options.hpp"

#include "python/native/values.hpp"

namespace hone::python {
namespace {

/// Null if there is none.
nb::handle item(nb::handle given, const char* key) {
  nb::handle value;
  read(given, key, value);
  return value;
}

void read_functions(nb::handle given, TuneOptions& options) {
  if (const nb::handle metrics = item(given, "metrics")) {
    for (const auto [name, function] : nb::cast<nb::dict>(metrics)) {
      options.metrics.push_back(
          {nb::cast<std::string>(name), [value = function](const TuneOptions::Trial& trial) {
             const nb::gil_scoped_acquire lock;
             return nb::cast<double>(value(to_dict(trial)));
           }});
    }
  }
  if (const nb::handle on_trial = item(given, "on_trial")) {
    options.on_trial = [on_trial](const TuneOptions::Trial& trial) {
      const nb::gil_scoped_acquire lock;
      on_trial(to_dict(trial));
    };
  }
  if (const nb::handle progress = item(given, "progress")) {
    options.progress = [progress](const TuneProgress& state) {
      const nb::gil_scoped_acquire lock;
      progress(state.tried, state.failed, state.total, state.best_time_us);
    };
  }
}

}  // namespace

TuneOptions tune_options_of(nb::handle given, Interruptible& interruptible) {
  TuneOptions options{.should_stop = [&] { return interruptible.should_stop(); },
                      .warn = keep_warning};
  read(given, "budget", options.budget);
  read(given, "time", options.seconds);
  read(given, "strategy", options.strategy);
  read(given, "strategy_options", options.strategy_options);
  read(given, "seed", options.seed);
  read(given, "timeout", options.timeout_seconds);
  read(given, "configs", options.configs);
  read(given, "journal", options.journal);
  read(given, "verify", options.verify);
  read(given, "repeats", options.repeats);
  if (const nb::handle name = item(given, "objective")) {
    options.objective = Objective{nb::str(name).c_str(), {}};
    read(given, "maximize", options.objective->maximize);
  }
  if (const nb::handle pareto = item(given, "pareto")) {
    for (const auto [name, maximize] : nb::cast<nb::dict>(pareto))
      options.pareto.push_back({nb::cast<std::string>(name), {}, nb::cast<bool>(maximize)});
  }
  read(given, "observe", options.observe);
  read(given, "observe_every_trial", options.observe_every_trial);
  if (const nb::handle slice = item(given, "values")) {
    for (const auto [name, values] : nb::cast<nb::dict>(slice)) {
      Parameter& parameter = options.slice.emplace_back(Parameter{nb::cast<std::string>(name)});
      for (const nb::handle value : values) parameter.values.push_back(setting_of(value));
    }
  }
  if (const nb::handle earlier = item(given, "earlier")) {
    for (const nb::handle trial : earlier) options.earlier.push_back(trial_of(trial));
  }
  read_functions(given, options);
  return options;
}

TunerOptions tuner_options_of(nb::handle given) {
  TunerOptions options{.mpi = false};
  read(given, "devices", options.devices);
  read(given, "jobs", options.jobs);
  return options;
}

LaunchOptions launch_options_of(nb::handle given, LaunchOptions options) {
  options.warn = keep_warning;
  read(given, "configs", options.configs);
  read(given, "strict", options.strict);
  read(given, "verify", options.verify);
  read(given, "record", options.record);
  read(given, "objective", options.objective);
  read(given, "capture", options.capture.folder);
  if (const nb::handle limits = item(given, "limits")) {
    options.limits.clear();
    for (const nb::handle own : limits) {
      LaunchOptions::Limit& limit = options.limits.emplace_back();
      read(own, "metric", limit.metric);
      read(own, "within", limit.within);
      read(own, "at_most", limit.at_most);
    }
  }
  if (const nb::handle config = item(given, "config")) {
    options.pinned = settings_of(config);
    if (options.pinned->empty()) options.pinned.reset();
  }
  return options;
}

}  // namespace hone::python
