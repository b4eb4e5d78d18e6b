#pragma once

// What the tuner and hone-worker say to each other. Both ends check `protocol_version`.

#include "hone/detail/workload_model.hpp"
#include "hone/dsl/error.hpp"
#include "hone/runtime/options.hpp"
#include "runtime/devices/context.hpp"
#include "runtime/verify/verification.hpp"

namespace hone::detail {

/// It changes with hone's version, and with the layout of the messages and of the plans in them.
const std::string& protocol_version();

enum class Status : std::uint8_t { ok, compile, launch, crash, timeout, wrong };

inline constexpr std::array status_names = {"ok", "compile", "launch", "crash", "timeout", "wrong"};
inline std::string_view to_string(Status status) { return status_names.at(int(status)); }

/// A kernel within a compiled program, which may hold others too.
struct Binary {
  std::string image_id, image, symbol;
};

struct CompiledPlan {
  PlanData plan;
  std::vector<Binary> binaries;
};

enum class Task : std::uint8_t {
  /// Compiles `source`. The reply's text is the binary.
  compile,
  /// Takes the inputs of a problem, whose memory comes with the message.
  load,
  /// Runs a plan, and keeps its outputs on the device as the expected ones of a reference.
  reference,
  /// Runs a plan as a reference, for the survey alone.
  probe,
  /// Verifies a plan, and does not time it.
  verify,
  /// Verifies and times a plan.
  trial,
  /// As `trial`, for a plan that is measured although it has been before.
  control,
  /// As `trial`, and verifies its audit stage too.
  audit,
  /// Verifies plans, and times them in turns.
  race,
  /// Times plans that take no arguments.
  calibrate,
  /// Takes a plan's observers alone. Without a plan, it only tries whether they can be taken.
  observe
};

inline constexpr double usual_compile_seconds = 120;

/// How the plans of one problem are run and judged.
struct Rules {
  CacheState cache{};
  double timeout_seconds = 0;
  /// One for each argument. An empty one stands for the default.
  std::vector<std::optional<Tolerance>> tolerances;
  double compile_timeout_seconds = usual_compile_seconds;
  DataSet data_set = DataSet::usual;
  /// The timed runs of a trial, or 0 for as many as it needs.
  int repeats = 0;
};

struct Request {
  Task task{};
  KernelSource source;
  std::vector<Slot> slots;
  Rules rules;
  std::vector<CompiledPlan> plans;
  /// One for each plan.
  std::vector<int> references;
  /// Whether the outputs of earlier references are freed first.
  bool forget = false;
  double best_us = 0;
  /// All the runs of `verify`, or those that follow a trial's own.
  Runs runs;
  /// The arguments whose contents are sent back after a single plan's last verified run.
  std::vector<int> returned;
  /// For a single plan that passes.
  std::vector<std::string> observers;
};

/// Why an observer has given no metrics.
struct Unobserved {
  std::string observer, cause;
  /// Whether the caller has asked for what is not there.
  bool is_misuse = false;
};

struct Observed {
  Settings metrics;
  std::vector<Unobserved> missing;
};

/// What a trial cost, and when it had the device.
struct Effort {
  double compile_seconds = 0, verify_seconds = 0, measure_seconds = 0;
  /// In seconds since 1970.
  double started = 0, ended = 0;
};

/// A worker's first message is a Reply too, with `protocol_version` as its text. Ahead of each
/// later one it sends an empty message, when it starts on the request, and more as it goes on.
struct Reply {
  Status status = Status::ok;
  std::string text;
  std::vector<std::vector<double>> samples;
  Resources resources;
  Effort effort;
  /// The plan that failed in a race, where that is known.
  std::optional<std::size_t> culprit;
  /// Of the reference that a single plan was compared with, or of a probe.
  Survey survey;
  /// One for each argument, if any was to be returned.
  std::vector<std::string> outputs;
  Observed observed;
};

std::string encode(const Request& request);
std::string encode(const Reply& reply);
Request decode_request(std::string_view bytes);
Reply decode_reply(std::string_view bytes);

inline Reply reply_of(Status status, std::string text) { return {status, std::move(text)}; }

}  // namespace hone::detail
