#pragma once

// What the tuner and hone-worker say to each other. Both ends come from one build, which they check
// by `protocol_version`.

#include "hone/detail/workload_model.hpp"
#include "hone/dsl/error.hpp"
#include "hone/runtime/options.hpp"
#include "runtime/devices/context.hpp"

namespace hone::detail {

inline constexpr std::string_view protocol_version = "hone-worker 2";

enum class Status : std::uint8_t { ok, compile, launch, crash, timeout, wrong };

inline constexpr std::array status_names = {"ok", "compile", "launch", "crash", "timeout", "wrong"};
inline std::string_view to_string(Status status) { return status_names.at(int(status)); }

/// A kernel within a compiled program, which may hold others too.
struct Binary {
  BOOST_HANA_DEFINE_STRUCT(Binary, (std::string, image_id), (std::string, image),
                           (std::string, symbol));
};

struct CompiledPlan {
  BOOST_HANA_DEFINE_STRUCT(CompiledPlan, (PlanData, plan), (std::vector<Binary>, binaries));
};

enum class Task : std::uint8_t {
  /// Compiles `source`. The reply's text is the binary.
  compile,
  /// Takes the inputs of a problem, whose memory comes with the message.
  load,
  /// Runs a plan, and keeps its outputs on the device as the expected ones of a reference.
  reference,
  /// Runs a plan with nothing to compare it with. An `ok` reply's text says what looks amiss.
  probe,
  /// Verifies and times a plan.
  trial,
  /// As `trial`, for a plan that is measured although it has been before.
  control,
  /// As `trial`, and verifies its audit stage too.
  audit,
  /// Verifies plans, and times them in turns.
  race,
  /// Times plans that take no arguments.
  calibrate
};

/// What outputs are compared with, if it is not the outputs of the reference plan with that number.
inline constexpr int no_reference = -1;
inline constexpr int host_reference = -2;

/// How the plans of one problem are run and judged.
struct Rules {
  /// A tolerance is there for each argument. An empty one stands for the default.
  BOOST_HANA_DEFINE_STRUCT(Rules, (CacheState, cache), (double, timeout_seconds),
                           (std::vector<std::optional<Tolerance>>, tolerances));
};

struct Request {
  /// Each plan has its `references` entry. With `forget`, the outputs of earlier references are
  /// freed first.
  BOOST_HANA_DEFINE_STRUCT(Request, (Task, task), (KernelSource, source),
                           (std::vector<Slot>, slots), (Rules, rules),
                           (std::vector<CompiledPlan>, plans), (std::vector<int>, references),
                           (bool, forget), (double, best_us));
};

/// What a trial cost, and when it had the device.
struct Effort {
  double compile_seconds = 0, verify_seconds = 0, measure_seconds = 0;
  /// In seconds since 1970.
  double started = 0, ended = 0;
};

/// A worker's first message is a Reply too, with `protocol_version` as its text. Ahead of each
/// later one it sends an empty message, when it starts on the request, and more as it goes on.
/// `culprit` is the plan that failed in a race, where that is known.
struct Reply {
  BOOST_HANA_DEFINE_STRUCT(Reply, (Status, status), (std::string, text),
                           (std::vector<std::vector<double>>, samples), (Resources, resources),
                           (Effort, effort), (std::optional<std::size_t>, culprit));
};

std::string encode(const Request& request);
std::string encode(const Reply& reply);
Request decode_request(std::string_view bytes);
Reply decode_reply(std::string_view bytes);

inline Reply reply_of(Status status, std::string text) {
  return {status, std::move(text), {}, {}, {}, {}};
}

}  // namespace hone::detail
