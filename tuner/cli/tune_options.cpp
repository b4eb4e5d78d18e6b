#include "tuner/cli/tune_options.hpp"

#include <fmt/format.h>
#include <cmath>

#include "dsl/describe/value_list.hpp"
#include "runtime/observe/observers.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/cli/recordings.hpp"
#include "tuner/search/search.hpp"
#include "tuner/t1/objective.hpp"

namespace hone::cli {
namespace {

std::vector<Parameter> slice_of(const Invocation& call) {
  std::vector<Parameter> slice;
  for (const auto& [name, value] : parse_settings(detail::join(call.all("fix"), ",")))
    slice.push_back({name, {value}});
  for (const std::string& text : call.all("values")) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw UsageError(fmt::format("--values: expected name=a,b,c, found '{}'", text));
    const auto values = detail::parse_values(text.substr(equals + 1));
    slice.push_back(
        {std::string(detail::trim(text.substr(0, equals))), {values.begin(), values.end()}});
  }
  return slice;
}

std::optional<Shard> shard_of(const Invocation& call) {
  if (!call.has("shard")) return std::nullopt;
  const auto parts = detail::split(call.text("shard"), '/');
  const auto number = [&](std::size_t i) {
    return std::get<std::int64_t>(parse_setting("--shard", parts[i], std::int64_t{}));
  };
  constexpr int most_shards = 1'000'000;
  if (parts.size() != 2 || number(0) < 0 || number(0) >= number(1) || number(1) > most_shards) {
    throw UsageError(
        fmt::format("--shard: expected I/N with I from 0 to N - 1 and N up to {}, found '{}'",
                    most_shards, call.text("shard")));
  }
  return Shard{static_cast<int>(number(0)), static_cast<int>(number(1))};
}

bool is_derived(const TuneOptions& options, const std::string& name) {
  return std::ranges::count(options.metrics, name, &TuneOptions::Metric::name) > 0;
}

/// Turns on the observers that an expression reads. Returns whether it reads any metric but the
/// time.
bool note_reads(const std::string& expression, TuneOptions& options) {
  bool reads_metric = false;
  for (const std::string& name : t1::names_in(expression)) {
    const std::string observer = is_derived(options, name) ? "" : detail::observer_of(name);
    // Kernels have parameters with names such as `registers`.
    if (!observer.empty() && observer != detail::resources_observer)
      options.observe.push_back(observer);
    reads_metric |= is_derived(options, name) || std::ranges::count(options.observe, observer) > 0;
  }
  return reads_metric;
}

void add_metric(const std::string& text, TuneOptions& options) {
  const std::size_t equals = text.find('=');
  const std::string name(detail::trim(text.substr(0, equals)));
  if (equals == std::string::npos || name.empty() || name == "time") {
    throw UsageError(fmt::format(
        "--metric: expected NAME=EXPRESSION, with a name other than time, found '{}'", text));
  }
  detail::reading("--metric " + name, [&] {
    note_reads(text.substr(equals + 1), options);
    options.metrics.push_back(t1::metric(name, text.substr(equals + 1)));
  });
}

/// An expression over metrics becomes one more of them.
Objective objective_of(const std::string& text, bool maximize, TuneOptions& options) {
  if (!is_derived(options, text) && detail::observer_of(text).empty()) {
    if (!note_reads(text, options)) return t1::objective(text, maximize);
    options.metrics.push_back(t1::metric(text, text));
  }
  return {text, {}, maximize};
}

std::vector<std::string> items_in(const Invocation& call, const std::string& option) {
  std::vector<std::string> items;
  for (const std::string& item : detail::split(detail::join(call.all(option), ","), ','))
    items.emplace_back(detail::trim(item));
  return call.has(option) ? items : std::vector<std::string>{};
}

}  // namespace

std::optional<Tolerance> tolerance_of(const Invocation& call) {
  if (!call.has("tolerance")) return std::nullopt;
  const auto parts = detail::split(call.text("tolerance"), ',');
  const auto number = [&](std::size_t i) {
    return i < parts.size() ? std::get<double>(parse_setting("--tolerance", parts[i], 0.0)) : 0;
  };
  if (parts.size() > 2 || !(std::min(number(0), number(1)) >= 0) ||
      !std::isfinite(number(0) + number(1))) {
    throw UsageError(fmt::format(
        "--tolerance: expected ABSOLUTE or ABSOLUTE,RELATIVE, both 0 or more, found '{}'",
        call.text("tolerance")));
  }
  return Tolerance{number(0), number(1)};
}

std::optional<Settings> reference_config_of(const Invocation& call) {
  if (!call.has("reference-config")) return std::nullopt;
  return detail::reading("--reference-config", [&] {
    return parse_settings(detail::join(call.all("reference-config"), ","));
  });
}

std::vector<Objective> pareto_of(const Invocation& call) {
  constexpr std::string_view most = "max:";
  std::vector<Objective> pareto;
  for (const std::string& name : items_in(call, "pareto")) {
    const bool maximize = name.starts_with(most);
    pareto.push_back({name.substr(maximize ? most.size() : 0), {}, maximize});
  }
  return pareto;
}

TuneOptions tune_options(const Invocation& call) {
  TuneOptions options{
      .budget = call.integer("budget", 1),
      .seconds = call.seconds("time"),
      .skip_if_tuned = call.flag("skip-tuned"),
      .refresh = call.flag("refresh"),
      .strategy = detail::find_strategy(call.text("strategy", "auto"), call.strategies).name,
      .seed = static_cast<std::uint64_t>(call.integer("seed", 0).value_or(0)),
      .cache = call.cache(),
      .configs = call.text("configs"),
      .journal = call.text("journal"),
      .slice = slice_of(call),
      .priors = load_priors(call),
      .strategies = call.strategies,
      .should_stop = Interrupts::seen,
      .verify = !call.flag("no-verify"),
      .tolerance = tolerance_of(call),
      .shard = shard_of(call),
      .reference_config = reference_config_of(call)};
  options.timeout_seconds = call.seconds("timeout").value_or(options.timeout_seconds);
  options.compile_timeout_seconds = call.seconds("compile-timeout");
  if (call.has("reference-per"))
    options.reference_per = detail::split(detail::join(call.all("reference-per"), ","), ',');
  for (const std::string& name : items_in(call, "observe")) {
    options.observe.push_back(detail::lower(name));
    detail::reading("--observe", [&] { detail::metrics_of(options.observe.back()); });
  }
  options.observe_every_trial = call.flag("observe-every-trial");
  for (const std::string& text : call.all("metric")) add_metric(text, options);
  options.pareto = pareto_of(call);
  if (call.has("objective")) {
    options.objective = detail::reading("--objective", [&] {
      return objective_of(std::string(detail::trim(call.text("objective"))), call.flag("maximize"),
                          options);
    });
  } else if (call.flag("maximize")) {
    throw UsageError("--maximize needs an --objective");
  }
  return options;
}

}  // namespace hone::cli
