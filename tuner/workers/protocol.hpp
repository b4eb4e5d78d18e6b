#pragma once

// What the tuner and hone-worker say to each other. Both ends come from one build, which they check
// by `protocol_version`, so messages are plain bytes in field order.

#include "hone/detail/workload_model.hpp"
#include "hone/dsl/error.hpp"
#include "hone/runtime/options.hpp"

namespace hone::detail {

inline constexpr std::string_view protocol_version = "hone-worker 1";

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
  /// Runs a plan, and writes its outputs to the shared memory as the expected ones.
  reference,
  /// Takes the expected outputs and the tolerances.
  expect,
  /// Verifies and times a plan.
  trial,
  /// Times plans in turns.
  race
};

struct Request {
  BOOST_HANA_DEFINE_STRUCT(Request, (Task, task), (KernelSource, source),
                           (std::vector<Slot>, slots), (std::vector<Tolerance>, tolerances),
                           (std::vector<CompiledPlan>, plans), (CacheState, cache),
                           (double, best_us));
};

/// A worker's first message is a Reply too, with `protocol_version` as its text. Ahead of each
/// later one it sends an empty message, when it starts on the request.
struct Reply {
  BOOST_HANA_DEFINE_STRUCT(Reply, (Status, status), (std::string, text),
                           (std::vector<std::vector<double>>, samples), (double, verify_seconds),
                           (double, measure_seconds));
};

std::string encode(const Request& request);
std::string encode(const Reply& reply);
Request decode_request(std::string_view bytes);
Reply decode_reply(std::string_view bytes);

inline Reply failure(Status status, std::string text) {
  return {status, std::move(text), {}, 0, 0};
}

}  // namespace hone::detail
